// Keeps what a command is known to destroy, and says what could not be kept.
import { basename, dirname } from 'node:path';
import { ignoreRulesAt, ignoreTest, type IgnoreRules } from '@deskhand/toolkit';
import { isFile, pacer } from '@deskhand/toolkit/disk';
import { inGitFolder, isObject } from './git/repository';
import type { Copies } from './copies';
import type { Reason } from './describe';
import type { Projects } from './projects';
import type { Limits } from './settings';
import { SMALL_BYTES, type Entry, type Snapshot } from './snapshot';
import { destroys, type Target } from './targets';

/** Up to this many files are kept even though git has them, since git may hold other line ends. */
const FEW_FILES = 2000;
/** Disk space for the records of a command, beside the content that they name. */
const RECORD_BYTES = 100_000;

interface File {
  readonly path: string;
  readonly entry: Entry;
  readonly snapshot: Snapshot;
  readonly target: Target;
}

export interface Resources {
  readonly projects: Projects;
  readonly copies: Copies;
  readonly limits: Limits;
  /** The most that one change in the journal can hold. */
  readonly maxBytes: number;
}

/** `owner` holds the hard links. */
type Options = Resources & { readonly owner: object; readonly signal: AbortSignal };
export type Pair = readonly [Target, Snapshot];

/** Returns what would be lost, with the reason for each path. */
export async function keepTargets(targets: readonly Pair[], resources: Options) {
  const lost = new Map<string, Reason>();
  const files = new Map<string, File>();
  for (const [target, snapshot] of targets) {
    const { optional } = target;
    for (const file of await filesOf(target, snapshot)) {
      const { skipped } = file.entry;
      if (skipped && skipped !== 'regenerable' && destroys(target) && !optional) lost.set(file.path, skipped as Reason);
      const earlier = files.get(file.path)?.target;
      if (!skipped) files.set(file.path, earlier ? { ...file, target: merged(earlier, target) } : file);
    }
  }
  // A file may be stored twice for a moment: as a working copy, and in the journal.
  const freeBytes = files.size > 0 ? Math.max(0, (await resources.copies.freeBytes()) - RECORD_BYTES) / 2 : 0;
  const pace = pacer(resources.signal);
  let total = 0;
  // Small files first, so that one huge file does not cost the rest their place.
  for (const file of [...files.values()].sort((a, b) => a.entry.size - b.entry.size)) {
    const { path, entry, snapshot, target } = file;
    if (!isFile(entry)) continue;
    await pace();
    const isNeeded = destroys(target) && !target.optional && entry.size > 0;
    if (isNeeded) total += entry.size;
    // What is not in the journal can still be had from git.
    const fits = total <= Math.min(resources.maxBytes, freeBytes) || typeof entry.data === 'string';
    if (isNeeded && !fits) lost.set(path, total > resources.maxBytes ? 'journal' : 'full');
    else if (!snapshot.places.mayCopy(path)) {
      if (isNeeded) lost.set(path, 'denied');
    } else if (!(await keep(file, files.size <= FEW_FILES, resources)) && isNeeded) lost.set(path, 'failed');
  }
  const paths = new Set([...files.keys(), ...targets.map(([{ path }]) => path)]);
  for (const { access } of new Set(targets.map(([, own]) => own))) await access.check(paths);
  return lost;
}

/** Two effects on one file. Writing and then removing counts as overwriting, since a hard link would not keep it. */
function merged(a: Target, b: Target): Target {
  const effects = new Set([a.effect, b.effect]);
  const isWrittenTo = effects.has('overwrite') || effects.has('change');
  const effect =
    !destroys(a) && !destroys(b) ? (isWrittenTo ? 'change' : 'move') : isWrittenTo ? 'overwrite' : 'remove';
  return { ...a, effect, optional: [a, b].filter(destroys).every(({ optional }) => optional) };
}

async function keep({ path, entry, snapshot, target }: File, areFew: boolean, { owner, maxBytes, limits }: Options) {
  const isInGit = typeof entry.data === 'string';
  if (target.effect === 'overwrite' && isObject(path)) return snapshot.copy(path, entry, false);
  if (typeof entry.data === 'object' || (isInGit && !areFew)) return true;
  // The line may go on to write to a file under its new name, which a hard link would not survive.
  const takesName = target.effect === 'remove' || (target.effect === 'move' && !(areFew && entry.size <= SMALL_BYTES));
  if (takesName && !isObject(path) && (await snapshot.link(owner, path, entry))) return true;
  const fits = entry.size <= (destroys(target) ? maxBytes : limits.maxFileBytes);
  return (fits && (await snapshot.copy(path, entry))) || isInGit;
}

/** The entries that a target affects. A folder that only might change is left out: it is copied within the budget. */
async function filesOf(target: Target, snapshot: Snapshot): Promise<File[]> {
  const { only, effect, recursive } = target;
  const files: File[] = [];
  snapshot.tree.walk(target.path, (path, entry) => {
    if (!isFile(entry) && (!recursive || effect === 'change')) return false;
    // Git leaves its own folder alone, and can give back a file that is as its index says.
    if (only && (typeof entry.data === 'string' || inGitFolder(path))) return false;
    return void files.push({ path, entry, snapshot, target });
  });
  if (!only) return files;
  const options = { policy: snapshot.places.policy, gitOnly: true };
  const isIgnored = ignoreTest('/', options);
  const rules = new Map<string, Promise<IgnoreRules>>();
  const rulesOf = (folder: string): Promise<IgnoreRules> => {
    const fromParent = async () => (await rulesOf(dirname(folder))).enter(basename(folder));
    const own =
      rules.get(folder) ?? (folder.length <= target.path.length ? ignoreRulesAt(folder, options) : fromParent());
    rules.set(folder, own);
    return own;
  };
  const chosen: File[] = [];
  for (const file of files.filter(({ entry }) => !entry.children)) {
    const isTracked = (await rulesOf(dirname(file.path))).tracks(basename(file.path));
    if (isTracked !== (only === 'tracked')) continue;
    if (only !== 'unignored' || !(await isIgnored(file.path, !isFile(file.entry)))) chosen.push(file);
  }
  return chosen;
}
