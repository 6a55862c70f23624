import { dirname, isAbsolute } from 'node:path';
import type { FileState, Step } from '@deskhand/api';
import { hasCode } from '@deskhand/toolkit';
import type { Disk } from '@deskhand/toolkit/disk';
import { flush } from '../journal/flush';
import type { Journal } from '../journal/journal';
import { stateOf } from '../journal/store';
import { MAX_UPDATE_BYTES } from '../read';
import { tailState, type Applier } from './apply';
import { originalEnding } from './move-tree';
import { fingerprintTree, isSameEntry, readTree } from './tree';
import { UndoPlan } from './undo-plan';

/**
 * Takes back the steps of an unfinished change, after a failure or a kill. Those from index `interrupted` on may be
 * half made. Returns the paths that stay as they are, having changed since.
 */
export async function rollBack(applier: Applier, steps: readonly Step[], interrupted: number): Promise<string[]> {
  const { disk, journal, record } = applier;
  const spared: string[] = [];
  for (const [at, planned] of [...steps.entries()].reverse()) {
    if (spared.length === 0) await record.note({ at });
    try {
      const isHalfMade = (await restoreOriginal(applier, planned)) || at >= interrupted;
      const step = isHalfMade ? await completedPart(applier, planned) : planned;
      if (!step) continue;
      if (step.after?.kind === 'directory') {
        for (const path of record.temporaries) if (dirname(path) === step.path) await disk.removeTree(path);
      }
      const plan = await new UndoPlan(journal, { rollingBack: true }).takeBack([step]);
      for (const back of plan.steps) await applier.apply(back);
    } catch (error) {
      if (!hasCode(error, 'CHANGED')) throw error;
      spared.push(planned.path);
      // What the step put under a temporary name may be the only copy now.
      const kept = planned.before?.kind === 'tree' ? planned.before.kept : undefined;
      if (kept && isAbsolute(kept)) spared.push(...record.temporaries.splice(record.temporaries.indexOf(kept), 1));
    }
  }
  await applier.finish();
  await flush(disk, applier.written);
  return spared;
}

/** From where to where a step moves a whole entry, if it does. */
function moveOf(journal: Journal, { path, before, after, from }: Step): [from: string, to: string] | undefined {
  if (from) return [from, path];
  if (before?.kind === 'tree' && before.kept) return [path, journal.keptPath(before.kept)];
  return after?.kind === 'tree' && after.kept ? [journal.keptPath(after.kept), path] : undefined;
}

/** Gives the original of a move between file systems its name back. Copying it back could need space that is not there. */
async function restoreOriginal({ disk, journal, record }: Applier, step: Step): Promise<boolean> {
  const [from, to] = moveOf(journal, step) ?? [];
  const hidden = from && record.temporaries.find((temporary) => temporary.endsWith(originalEnding(from)));
  if (!hidden || !to || (await disk.lstat(from)) || !(await haveSameContent(disk, hidden, to))) return false;
  await disk.rename(hidden, from);
  return true;
}

/** Whether a tree that the step puts in place is still where it was kept. Nothing else ever takes that name. */
export async function isStillKept(journal: Journal, { after }: Step): Promise<boolean> {
  return after?.kind === 'tree' && !!after.kept && !!(await journal.disk.lstat(journal.keptPath(after.kept)));
}

/** What an interrupted step really did, as a step. `undefined` if it is known to have done nothing. */
export async function completedPart(applier: Applier, step: Step): Promise<Step | undefined> {
  const { disk, journal } = applier;
  const { path, before, after } = step;
  const move = moveOf(journal, step);
  if (move) return (await dropDuplicate(applier, ...move)) || (await isStillKept(journal, step)) ? undefined : step;
  const stats = await disk.lstat(path);
  // One kind of entry was removed, and the other not yet made.
  if (!stats && before && after && (before.kind !== after.kind || before.kind === 'link')) return { path, before };
  if (!stats?.isFile() || after?.kind !== 'file') return step;
  const offset = after.tail?.offset ?? 0;
  if (stats.size < offset || Math.max(stats.size - offset, after.size) > 2 * MAX_UPDATE_BYTES) return step;
  const wanted = await applier.contentOf(after).catch(() => undefined);
  return disk.using(path, 'read', async (file) => {
    const now = await file.read(offset, stats.size - offset);
    if (before?.kind === 'file' && !after.tail) return tornWrite(applier, step, before, now, wanted);
    if (!wanted || now.length > wanted.length || !isMixture(now, new Uint8Array(), wanted)) return step;
    return { ...step, after: after.tail ? await tailState(file, offset, now) : stateOf(now) };
  });
}

/** A write in place sets the size and then fills in the bytes. Another program may have appended since. */
async function tornWrite(applier: Applier, step: Step, before: FileState, now: Buffer, wanted?: Uint8Array) {
  const old = await applier.contentOf(before).catch(() => undefined);
  if (!old || !wanted) return step;
  const startsWith = (bytes: Uint8Array) => Buffer.compare(now.subarray(0, bytes.length), bytes) === 0;
  const isTorn = (length: number) => now.length >= length && isMixture(now.subarray(0, length), old, wanted);
  if (startsWith(old) && !(wanted.length > old.length && isTorn(wanted.length))) return undefined;
  // A torn file has its old size after a power cut, or if taking the write back was itself interrupted.
  const hasOldSize = now.length === old.length && isTorn(old.length);
  if (!hasOldSize && (startsWith(wanted) || !isTorn(wanted.length))) return step;
  const length = hasOldSize ? old.length : wanted.length;
  const restored = now.length > length ? Buffer.concat([old, now.subarray(length)]) : old;
  const { mode } = before;
  return { ...step, before: { ...applier.remember(restored), mode }, after: { ...stateOf(now), mode } };
}

/** A file that was extended reads as zeros until it is written. */
function isMixture(now: Uint8Array, a: Uint8Array, b: Uint8Array): boolean {
  for (let at = 0; at < now.length; at++) {
    const byte = now[at];
    if (byte !== (a[at] ?? 0) && byte !== (b[at] ?? 0)) return false;
  }
  return true;
}

/** Returns true if a move's source is still there. One between file systems may have made its copy already. */
async function dropDuplicate({ disk }: Applier, from: string, to: string): Promise<boolean> {
  if (!(await disk.lstat(from)) || (await isSameEntry(disk, from, to))) return false;
  if (!(await disk.lstat(to))) return true;
  if (!(await haveSameContent(disk, from, to))) return false;
  await disk.removeTree(to);
  return true;
}

async function haveSameContent(disk: Disk, a: string, b: string): Promise<boolean> {
  const [one, other] = [await readTree({ disk }, a), await readTree({ disk }, b)];
  return !!one && !!other && (await fingerprintTree({ disk }, one)) === (await fingerprintTree({ disk }, other));
}
