import { basename, join, relative } from 'node:path';
import { ToolError, type JournalEntry, type Step } from '@deskhand/api';
import { followMove, ignoring, isInside } from '@deskhand/toolkit';
import { pacer } from '@deskhand/toolkit/disk';
import { HEADROOM, MAX_ENTRIES, timeOf, TOO_NEW, type Journal } from './journal';
import { hashOf } from './store';

/** The share of the journal that goes to the newest entries, whatever their worth. */
const RECENT_SHARE = 0.1;
const DROPPED = '.dropped';

/** What would be lost with a step. Entries of less worth are dropped first. */
const WORTH = {
  /** It may be another program's work, such as a log. */
  noise: 0,
  /** A version that an earlier change made. */
  intermediate: 1,
  /** A version that someone else made between two changes, or may have removed. */
  interleaved: 2,
  /** The first version that the journal has, or the last of a file that a command removed. */
  onlyCopy: 3,
  /** A file tool deleted it, and said that this can be undone. */
  promised: 4,
};

interface Candidate {
  readonly id: string;
  readonly worth: number;
  /** The size of each file that it needs, by name. Entries share content. */
  readonly needs: ReadonlyMap<string, number>;
}

/** Drops the entries that are past the limits, and then the content that nothing refers to. */
export async function prune(journal: Journal): Promise<void> {
  const maxBytes = journal.setup.retention?.maxBytes;
  if (maxBytes !== undefined) {
    const candidates = await weigh(journal);
    const kept = choose(candidates.toReversed(), maxBytes * (1 - HEADROOM));
    for (const { id } of candidates) if (!kept.has(id)) await journal.reduce(id, []);
  }
  await sweep(journal, () => false);
}

/** Oldest first. Entries that have expired are dropped on the way. */
async function weigh(journal: Journal): Promise<Candidate[]> {
  const names = new Set(await journal.disk.names(journal.store.objects));
  const latest = new Map<string, { hash: string | undefined; byCommand: boolean }>();
  const candidates: Candidate[] = [];
  const pace = pacer();
  for (const id of await journal.ids()) {
    await pace();
    if (timeOf(id) < journal.expiry()) await journal.reduce(id, []);
    const entry = await journal.read(id);
    if (!entry) continue;
    const needs = new Map([[id, JSON.stringify(entry).length]]);
    let worth = WORTH.noise;
    for (const step of entry.lost ? [] : entry.steps) {
      const { path, before, after } = step;
      worth = Math.max(worth, worthOf(step, latest.get(path)));
      latest.set(path, { hash: hashOf(after), byCommand: !!entry.command && !before });
      if (before?.kind === 'tree') needs.set(before.kept ?? path, before.size);
      for (const state of [before, after]) {
        const hash = hashOf(state) ?? '';
        if (state && 'size' in state && names.has(hash)) needs.set(hash, state.size);
        if (!names.has(`${hash}.list`)) continue;
        const chunks = (await journal.store.chunksOf(hash)) ?? [];
        for (const [name, size] of chunks) needs.set(name, size);
        needs.set(`${hash}.list`, chunks.length * (hash.length + 8));
      }
    }
    candidates.push({ id, worth, needs });
  }
  return candidates;
}

function worthOf({ before, after, unsure }: Step, earlier?: { hash: string | undefined; byCommand: boolean }): number {
  if (unsure) return after ? WORTH.noise : WORTH.interleaved;
  if (before?.kind === 'tree') return WORTH.promised;
  if (before?.kind !== 'file' || before.tail) return WORTH.intermediate;
  if (!earlier) return WORTH.onlyCopy;
  const asLeft = earlier.hash === before.sha256;
  if (!after) return asLeft && earlier.byCommand ? WORTH.interleaved : WORTH.onlyCopy;
  return asLeft ? WORTH.intermediate : WORTH.interleaved;
}

/** The ids to keep, from candidates that come newest first. */
function choose(candidates: readonly Candidate[], maxBytes: number): Set<string> {
  const [kept, counted] = [new Set<string>(), new Set<string>()];
  let total = 0;
  const take = ({ id, needs }: Candidate, share: number) => {
    let bytes = 0;
    for (const [name, size] of needs) if (!counted.has(name)) bytes += size;
    if (kept.size > 0 && (total + bytes > maxBytes * share || kept.size >= MAX_ENTRIES * share)) return false;
    for (const name of needs.keys()) counted.add(name);
    total += bytes;
    kept.add(id);
    return true;
  };
  for (const candidate of candidates) if (!take(candidate, RECENT_SHARE)) break;
  for (const candidate of candidates.toSorted((a, b) => b.worth - a.worth)) take(candidate, 1);
  return kept;
}

/** Removes every copy of what was at or below a path, under its earlier names too. Returns how many entries had one. */
export async function forget(journal: Journal, path: string): Promise<number> {
  const everyName = new Set([path]);
  let earlier: string[] = [];
  let count = 0;
  for (const id of (await journal.ids()).reverse()) {
    const entry = await journal.read(id);
    if (entry?.lost?.endsWith(TOO_NEW)) throw new ToolError(`Change ${id} ${TOO_NEW}. Forget ${path} with that one.`);
    if (!entry) continue;
    const formerNames = earlierNames(entry, [path, ...earlier]);
    // Stop following a name at the change that freed it: before that, it belonged to another file.
    earlier = earlier.filter((name) => !entry.steps.some((step) => vacates(step, name)));
    const places = [path, ...earlier];
    earlier = [...new Set([...earlier, ...formerNames])];
    for (const name of formerNames) everyName.add(name);
    if (entry.lost) continue;
    const rest = entry.steps.filter((step) => !(hasCopy(step) && places.some((place) => isInside(place, step.path))));
    if (rest.length < entry.steps.length) await journal.reduce(id, rest.every(isNewFolder) ? [] : rest);
    const inKeptFolders = await forgetInKeptFolders(journal, rest, places);
    if (inKeptFolders || rest.length < entry.steps.length) count++;
  }
  await sweep(journal, (other) => [...everyName].some((name) => isInside(name, other)));
  return count;
}

const hasCopy = ({ before, after }: Step) => before?.kind === 'tree' || hashOf(before) || hashOf(after);
const vacates = ({ path, from, after }: Step, name: string) =>
  from ? isInside(from, name) : !after && isInside(path, name);
const isNewFolder = ({ before, after }: Step) => !before && after?.kind === 'directory';

function earlierNames({ steps }: JournalEntry, places: readonly string[]): string[] {
  return steps.flatMap(({ path, from }) => (from ? places.flatMap((place) => followMove(place, path, from)) : []));
}

async function forgetInKeptFolders(journal: Journal, steps: readonly Step[], places: readonly string[]) {
  let found = false;
  for (const { path, before } of steps) {
    if (before?.kind !== 'tree' || !before.kept) continue;
    for (const place of places.filter((one) => isInside(path, one))) {
      // Each name is checked, since a link in the kept folder may lead to a live file.
      let copy: string | undefined = journal.keptPath(before.kept);
      for (const name of relative(path, place).split(/[\\/]/)) {
        copy = copy && (await journal.disk.lstat(copy))?.isDirectory() ? join(copy, name) : undefined;
      }
      if (!copy || !(await journal.disk.lstat(copy))) continue;
      await journal.disk.removeTree(copy);
      found = true;
    }
  }
  return found;
}

/**
 * Removes the content that nothing refers to. Another server may start to use some meanwhile, so it is first renamed,
 * and put back if a second look finds it in use.
 */
async function sweep(journal: Journal, isForgotten: (path: string) => boolean): Promise<void> {
  const { disk, store, folders } = journal;
  const pace = pacer();
  store.rewritePins();
  const stored: [folder: string, name: string][] = [];
  for (const folder of [store.objects, folders.kept]) {
    for (const name of await disk.names(folder)) stored.push([folder, name]);
  }
  const used = await namesInUse(journal, isForgotten);
  const unused = stored.filter(([, name]) => used && !used.has(name));
  if (unused.length === 0) return;
  for (const [folder, name] of unused.filter(([, one]) => !one.endsWith(DROPPED))) {
    await pace();
    await disk.rename(join(folder, name), join(folder, name + DROPPED)).catch(ignoring('ENOENT', 'ENOSPC', 'EPERM'));
  }
  const usedNow = await namesInUse(journal, isForgotten);
  const names = unused.map(([folder, name]) => [folder, name.replace(DROPPED, '')] as const);
  // Lists come first: one that is put back needs its chunks too.
  for (const [folder, name] of names.toSorted(([, a], [, b]) => +b.endsWith('.list') - +a.endsWith('.list'))) {
    await pace();
    const path = join(folder, name);
    if (usedNow && !usedNow.has(name)) await disk.removeTree(path + DROPPED).catch(ignoring('ENOENT'));
    else {
      await disk.rename(path + DROPPED, path).catch(ignoring('ENOENT'));
      for (const [chunk] of (await store.chunksOf(name.replace('.list', ''))) ?? []) usedNow?.add(chunk);
    }
  }
}

/**
 * Content passes from a pin to a pending record to an entry, so they are read in that order. `undefined` if a later
 * version has an entry here, whose needs cannot be known.
 */
async function namesInUse(journal: Journal, isForgotten: (path: string) => boolean) {
  const names = new Set<string>();
  const add = (steps: readonly Step[]) => {
    for (const state of steps.flatMap(({ before, after }) => [before, after])) {
      names.add(hashOf(state) ?? '');
      if (state?.kind === 'tree' && state.kept) names.add(state.kept);
    }
  };
  for await (const pins of journal.store.pins()) {
    for (const [path, hash] of pins) if (!isForgotten(path)) names.add(hash);
  }
  for (const { entry, done, temporaries } of await journal.pending()) {
    // What is deleted on another file system is copied here under a temporary name.
    for (const path of temporaries) names.add(basename(path));
    add(entry?.steps.filter(({ path }) => !(done && isForgotten(path))) ?? []);
  }
  const pace = pacer();
  for (const id of await journal.ids()) {
    await pace();
    const entry = await journal.read(id);
    if (entry?.lost?.endsWith(TOO_NEW)) return undefined;
    if (entry && !entry.lost) add(entry.steps);
  }
  // Listed last, since new content may share chunks with what nothing needs any more.
  const objects = new Set(await journal.disk.names(journal.store.objects));
  const hasList = (hash: string) => objects.has(`${hash}.list`) || objects.has(`${hash}.list${DROPPED}`);
  for (const hash of [...names].filter(hasList)) {
    names.add(`${hash}.list`);
    for (const [chunk] of (await journal.store.chunksOf(hash)) ?? []) names.add(chunk);
  }
  return names;
}
