// The part of the `Journal` service that deals with changes which did not go through `Files`, such as a command's.
import { dirname } from 'node:path';
import type { Call, EntryState, JournalEntry, Maker, Step } from '@deskhand/api';
import { ignoring } from '@deskhand/toolkit';
import { OpenFile, type Disk } from '@deskhand/toolkit/disk';
import { tailState } from '../change/apply';
import { fingerprintTree, readTree } from '../change/tree';
import type { Journal } from './journal';
import type { Lease } from './store';

/** How long copies last that nothing refers to yet. */
const LEASE_MS = 600_000;

async function withLease<T>({ store }: Journal, work: (lease: Lease) => Promise<T>): Promise<T> {
  const lease: Lease = [];
  return work(lease).finally(() => setTimeout(() => store.release(lease), LEASE_MS).unref());
}

export const put = (journal: Journal, path: string, bytes: Uint8Array) =>
  withLease(journal, (lease) => journal.store.put(lease, path, bytes));

export async function keep(journal: Journal, path: string, fd: number) {
  const file = new OpenFile(fd, journal.disk.mounts.of(path));
  const { size } = await file.stat();
  return withLease(journal, (lease) => journal.store.putFile(lease, path, file, size));
}

export async function record(journal: Journal, change: Maker & Pick<JournalEntry, 'steps'>, call?: Call) {
  // Removals come first, innermost first; then the rest, outermost first.
  const byPath = change.steps.toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
  const steps = [...byPath.filter(({ after }) => !after).reverse(), ...byPath.filter(({ after }) => after)];
  const entry = await journal.add(journal.newEntry({ ...change, steps, lost: journal.tooBig(steps) }, call));
  if (!entry.lost) journal.store.releaseRecorded(steps);
  await journal.retire(undefined, [], entry.lost ? undefined : entry);
  return entry;
}

export async function madeBy(journal: Journal, steps: readonly Step[], since: number) {
  if (steps.length === 0) return [];
  const underWay = new Set((await journal.pending()).flatMap(({ entry, done }) => (!done && entry?.id) || []));
  // The latest step at each path. One that moved, copied or deleted a tree stands for all that is inside it too.
  const latest = new Map<string, { entry: JournalEntry; after: EntryState | undefined; isTree: boolean }>();
  for await (const entry of journal.entries({ since, pending: true })) {
    const left = entry.steps.flatMap(({ from }): Step[] =>
      from ? [{ path: from, before: { kind: 'tree', size: 0 } }] : [],
    );
    for (const { path, before, after } of [...entry.steps.toReversed(), ...left]) {
      if (!latest.has(path)) latest.set(path, { entry, after, isTree: (after ?? before)?.kind === 'tree' });
    }
  }
  const verified = new Map<string, Promise<boolean>>();
  const makers: (JournalEntry | undefined)[] = [];
  for (const { path, after } of steps) {
    let [place, found] = [path, latest.get(path)];
    for (let inner = path; dirname(inner) !== inner; inner = dirname(inner)) {
      const outer = latest.get(dirname(inner));
      if (outer?.isTree && (!found || outer.entry.id > found.entry.id)) [place, found] = [dirname(inner), outer];
    }
    const left = found?.after;
    const needsLook = left?.kind === 'tree' || (left?.kind === 'file' && left.tail);
    if (needsLook && !verified.has(place)) verified.set(place, stillHolds(journal.disk, place, left));
    const isSame = needsLook ? await verified.get(place) : isSameContent(left, after);
    makers.push(found && (isSame || underWay.has(found.entry.id)) ? found.entry : undefined);
  }
  return makers;
}

export function isSameContent(a: EntryState | undefined, b: EntryState | undefined): boolean {
  if (a?.kind === 'file')
    return b?.kind === 'file' && (a.sha256 && b.sha256 ? a.sha256 === b.sha256 : a.size === b.size);
  return a?.kind === 'link' ? b?.kind === 'link' && a.target === b.target : a?.kind === b?.kind;
}

/** Checks a tree or an append against the disk. Their states have no hash of a whole file to compare. */
export async function stillHolds(disk: Disk, path: string, state: EntryState): Promise<boolean> {
  if (state.kind === 'tree') {
    const tree = await readTree({ disk }, path).catch(() => undefined);
    return !!tree && (await fingerprintTree({ disk }, tree)) === state.fingerprint;
  }
  if (state.kind !== 'file' || !state.tail) return false;
  const { offset, check } = state.tail;
  const now = disk.using(path, 'read', async (file) =>
    tailState(file, offset, await file.read(offset, state.size + 1)),
  );
  return (await now.catch(ignoring('ENOENT', 'EISDIR', 'ELOOP', 'EACCES')))?.tail?.check === check;
}
