// `deskhand undo --forget`: removes the copies of a path, and says which ones stay.
import { lstat, readFile } from 'node:fs/promises';
import { absolutePath, ToolError, type ChangeSource, type Journal, type Step } from '@deskhand/api';
import { followMove, isInside, listSome, plural } from '@deskhand/toolkit';
import { sha256 } from '@deskhand/toolkit/disk';
import { inert } from '../audit/record';
import { MAX_BYTES } from '../diff/text';
import { realForms } from '../terminal';

const MAX_NAMES = 10;
const PRESENT_COPY =
  'A running server keeps a copy of its present content, for undo. If that must go too, change or delete it and run this again.';

export async function forget(journal: Journal, sources: readonly ChangeSource[], given: string): Promise<string> {
  if (given.trim() === '') throw new ToolError('--forget takes a path. Nothing was removed.');
  const paths = await realForms(given);
  const isForgotten = (path: string) => paths.some((place) => isInside(place, path));
  const movedTo = ({ path, from }: Step) => (from ? paths.flatMap((place) => followMove(place, from, path)) : []);
  const hashes = await collect(journal, (step) => (isForgotten(step.path) ? hashesOf(step) : []));
  for (const path of paths) for (const hash of await presentHash(path)) hashes.add(hash);
  let count = 0;
  for (const path of paths) count += await journal.forget(path);
  // Another name has a history of its own, which only the person may give up.
  const names = await collect(journal, (step) =>
    hashesOf(step).some((hash) => hashes.has(hash)) ? [step.path] : movedTo(step),
  );
  const others = [...names].filter((path) => !isForgotten(path)).map(inert);
  const stays = (await Promise.all(sources.map(async (source) => source.forget?.(paths)))).includes(true);
  const name = inert(absolutePath(given));
  const lines = [
    count > 0 ? `Removed the copies of ${name} from ${plural(count, 'change')}.` : `No change has a copy of ${name}.`,
    others.length > 0 &&
      `Its content has also been at ${listSome(others, MAX_NAMES)}. Any copies from there stay until you forget that too.`,
    stays && PRESENT_COPY,
  ];
  return lines.filter(Boolean).join('\n');
}

async function collect(journal: Journal, pick: (step: Step) => string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for await (const { steps } of journal.entries()) for (const item of steps.flatMap(pick)) found.add(item);
  return found;
}

/** All empty files are alike, so they are left out. */
const hashesOf = ({ before, after }: Step) =>
  [before, after].flatMap((state) => (state && 'sha256' in state && state.size > 0 && state.sha256) || []);

/** A copy of a file can be on record although the file itself never changed. */
async function presentHash(path: string): Promise<string[]> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_BYTES) return [];
  return readFile(path).then(
    (bytes) => [sha256(bytes)],
    () => [],
  );
}
