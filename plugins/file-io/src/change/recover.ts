import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import type { JournalEntry, Recovery, Step } from '@deskhand/api';
import { errorMessage, hasCode, ignoring } from '@deskhand/toolkit';
import { listPaths } from '../errors';
import type { Journal, Progress } from '../journal/journal';
import { isSameContent, stillHolds } from '../journal/outside-changes';
import { WRITEBACK_MS } from '../journal/store';
import { Applier, sequence } from './apply';
import { completedPart, isStillKept, rollBack } from './roll-back';
import { removeTemporaries } from './transaction';
import { UndoPlan } from './undo-plan';

/** A recovery and its main path. A client is told of it only if the limits let it read that path. */
export type Recovered = Recovery & { readonly path: string };
export type Verdict = { readonly outcome: Recovery['outcome']; readonly text: string };
type Abandoned = Progress & { readonly name: string; readonly mtimeMs: number };

export const MADE: Verdict = { outcome: 'made', text: 'The change was made in full.' };

/** Completes the record of a dead server's change, or rolls the change back. Returns what to report, if anything. */
export async function recover(journal: Journal, abandoned: Abandoned): Promise<Recovered | undefined> {
  const { entry, name } = abandoned;
  // Only one server can win this rename. An owner that was merely suspended finds its record gone, and stops.
  const pending = journal.newRecord();
  const isOurs = journal.disk.rename(join(journal.folders.pending, name), pending.path).then(() => true);
  if (!(await isOurs.catch(ignoring('ENOENT')))) return undefined;
  const applier = new Applier(journal, pending);
  pending.temporaries.push(...abandoned.temporaries);
  const recovered = entry && (await settle(applier, entry, abandoned));
  await removeTemporaries(applier);
  await pending.remove();
  return recovered;
}

async function settle(applier: Applier, entry: JournalEntry, { at = 0, done, rest, mtimeMs }: Abandoned) {
  const { journal } = applier;
  const steps = sequence(entry.steps, entry.id);
  const isListed = !!(await journal.read(entry.id));
  // After a power cut the record may lack its last lines, and a finished change may not have reached the disk.
  const rebooted = await mayBeUnflushed(journal, steps, mtimeMs);
  const nothingMoved = rebooted && (await sourcesRemain(journal, entry.steps));
  const made = rebooted ? !nothingMoved && (await looksMade(applier, entry.steps)) : done || isListed;
  if (made && done) return undefined;
  const begun = rebooted ? steps.filter(({ from }) => !(from && nothingMoved)) : steps.slice(0, at + 1);
  const verdict = made ? MADE : await takeBack(applier, begun, rebooted ? 0 : at);
  if (verdict.outcome === 'not-made') await journal.reduce(entry.id, []);
  else if (!isListed && journal.enabled) await journal.add(entry);
  const undone = entry.undoes?.at(-1);
  if (made && undone && rest) await journal.reduce(undone, rest);
  const main = entry.steps.filter(({ after }) => after?.kind !== 'directory');
  return describe({ ...entry, path: (main[0] ?? entry.steps.at(-1))?.path ?? '', count: main.length }, verdict);
}

/** True after a reboot, unless a later change to these paths shows that the system ran on and flushed them itself. */
async function mayBeUnflushed({ disk }: Journal, steps: readonly Step[], recordedAt: number): Promise<boolean> {
  const bootedAt = Date.now() - uptime() * 1000;
  if (bootedAt <= recordedAt) return false;
  const found = await disk.lstatAll(steps.flatMap(({ path }) => [path, dirname(path)]));
  return !found.some((stats) => stats && stats.mtimeMs > recordedAt + WRITEBACK_MS && stats.mtimeMs < bootedAt);
}

/** Names cannot show whether a move was made if its destination was taken, as in a swap. Content can. */
async function sourcesRemain({ disk }: Journal, steps: readonly Step[]): Promise<boolean> {
  for (const { from, after } of steps) if (from && after && !(await stillHolds(disk, from, after))) return false;
  return steps.some(({ from }) => from);
}

/** False if a step is missing or half made. A file that has changed again since counts as made. */
async function looksMade(applier: Applier, steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) {
    if (await isStillKept(applier.journal, step)) return false;
    if (step.after?.kind !== 'file') continue;
    // Without both versions, a torn write cannot be told from a later change.
    const isReadable = step.before?.kind !== 'file' || (await applier.contentOf(step.before).catch(() => undefined));
    if (!isReadable) return false;
    const found = await completedPart(applier, step);
    if (!isSameContent(found?.after, step.after)) return false;
  }
  const plan = new UndoPlan(applier.journal, { force: true, rollingBack: true });
  await plan.takeBack(steps).catch(() => {});
  return !plan.hasUnmadeStep;
}

export async function takeBack(applier: Applier, steps: readonly Step[], interrupted: number): Promise<Verdict> {
  try {
    const spared = await rollBack(applier, steps, interrupted);
    if (spared.length > 0) {
      return { outcome: 'partial', text: `It was taken back, except in what has changed since: ${listPaths(spared)}.` };
    }
    return { outcome: 'not-made', text: 'None of that change remains; make it again if it is wanted.' };
  } catch (error) {
    if (hasCode(error, 'ETIMEDOUT')) throw error;
    applier.record.temporaries.length = 0;
    const advice = 'Look at its files; .deskhand-*.tmp beside them may hold what is missing.';
    return { outcome: 'partial', text: `Taking it back failed: ${errorMessage(error)} ${advice}` };
  }
}

export function describe(
  change: { id: string; tool: string; path: string; count: number },
  verdict: Verdict,
): Recovered {
  const { id, tool, path, count } = change;
  const paths = count > 1 ? `${path} and ${count - 1} more` : path;
  const message = `An earlier server was killed during ${tool} on ${paths}. ${verdict.text}`;
  return { id, tool, outcome: verdict.outcome, message, path };
}
