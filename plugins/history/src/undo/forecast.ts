// Simulates a series of undos before any is made. The dry run and the real run both use it, so they agree.
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isToolError, realPath } from '@deskhand/api';
import type { Call, Conflict, EntryState, FileState, Step, UndoRequest } from '@deskhand/api';
import { fingerprintOf, hasCode, pathsOf } from '@deskhand/toolkit';
import { sha256 } from '@deskhand/toolkit/disk';
import { inert } from '../audit/record';
import { rebase, wholeContent } from '../diff/net';
import { MAX_BYTES, mergeFiles } from '../diff/text';
import { checkGit } from './git';
import { ancestorsOf, hasOnlyFolders, PathSet, type Task } from './steps';
import type { Viewer } from './visible';

/** A folder up to this size, and `MAX_BYTES`, has a fingerprint that depends only on content, not on times. */
const MAX_FOLDER_ENTRIES = 2000;

export interface Forecast {
  /** With merged content in their steps, if that was asked for. */
  readonly tasks: readonly Task[];
  /** Each with the id of the change that it blocks. */
  readonly conflicts: readonly (Conflict & { readonly id: string })[];
  /** The later work in git that is behind some of them, in words, by path. */
  readonly gitCauses: ReadonlyMap<string, string>;
  readonly canMerge: boolean;
  readonly merged: ReadonlySet<string>;
  readonly unmergeable: ReadonlySet<string>;
  /** Those of `unmergeable` for which no merge could be tried, since a version is missing or too large. */
  readonly uncompared: ReadonlySet<string>;
  readonly notes: readonly string[];
}

/** What a path will hold. `state` is absent if nothing will be there. */
interface Predicted {
  readonly state: EntryState | undefined;
  read(): Promise<Uint8Array | undefined>;
  /** Its path on the real disk, if it is there now. */
  readonly place?: string | undefined;
}
const ABSENT: Predicted = { state: undefined, read: async () => undefined };

const stateOf = (bytes: Uint8Array): FileState => ({ kind: 'file', size: bytes.length, sha256: sha256(bytes) });
const holding = (bytes: Uint8Array): Predicted => ({ state: stateOf(bytes), read: async () => bytes });

export async function forecast(
  asked: readonly Task[],
  viewer: Viewer,
  request: UndoRequest,
  call: Call,
): Promise<Forecast> {
  const disk = new SimulatedDisk(viewer);
  const tasks: Task[] = [];
  const conflicts = new Map<string, Conflict & { id: string }>();
  const [merged, unmergeable, notes] = [new Set<string>(), new Set<string>(), [] as string[]];
  const gitCauses = new Map<string, string>();
  for (const task of asked.filter(({ chosen }) => chosen.length > 0)) {
    const { steps, causes } = await checkGit(task, viewer, disk, request.force);
    for (const [path, cause] of causes) gitCauses.set(path, cause);
    const dependent = disk.dependents(steps);
    const direct = steps.filter((step) => !dependent.has(step));
    const found = await conflictsNow(task, direct, viewer, request, call);
    notes.push(...found.notes);
    const blocking = new Map<string, Conflict>([...causes.keys()].map((path) => [path, { path }]));
    for (const conflict of [...found.conflicts, ...(await disk.conflictsOf([...dependent]))])
      blocking.set(conflict.path, conflict);
    for (const [path, conflict] of blocking)
      if (!conflicts.has(path)) conflicts.set(path, { ...conflict, id: task.entry.id });

    const chosen: Step[] = [];
    for (const step of steps) {
      const conflict = blocking.get(step.path);
      const mayMerge = conflict && !conflict.how && !request.force && (request.merge || unmergeable.size === 0);
      const kept = mayMerge ? await disk.mergedStep(step) : undefined;
      if (kept) merged.add(step.path);
      if (kept) blocking.delete(step.path);
      // What a moved folder will hold cannot be foreseen, and moving it back loses nothing.
      const movedBack = !conflict && step.from && dependent.has(step) ? await disk.mergedStep(step) : undefined;
      chosen.push(kept ?? movedBack ?? step);
    }
    for (const path of blocking.keys()) unmergeable.add(path);
    disk.undo(chosen);
    tasks.push({ ...task, chosen });
  }
  const canMerge = conflicts.size > 0 && unmergeable.size === 0;
  for (const path of request.force ? [] : disk.unchecked)
    notes.push(inert(`${path} is too large to check now. The undo stops there if it has changed.`));
  return {
    tasks,
    conflicts: [...conflicts.values()],
    gitCauses,
    canMerge,
    merged,
    unmergeable,
    uncompared: disk.uncompared,
    notes,
  };
}

async function conflictsNow(
  { entry, rest }: Task,
  steps: readonly Step[],
  { files }: Viewer,
  { force }: UndoRequest,
  call: Call,
) {
  const options = { dryRun: true, undoes: { entry, rest } };
  try {
    return await files.rewind(steps, { ...options, force: true }, call);
  } catch (error) {
    // It fails even with force. Without force the run may stop earlier, at a conflict, which is then the error to give.
    if (force || !isToolError(error)) throw error;
    throw await files.rewind(steps, options, call).then(
      () => error,
      (first: unknown) => (hasCode(first, 'CHANGED') ? first : error),
    );
  }
}

/** The disk as it will be once the undos so far have been made. */
export class SimulatedDisk {
  /** Copied folders whose fingerprint could not be worked out. */
  readonly unchecked: string[] = [];
  readonly uncompared = new Set<string>();
  private readonly touched = new PathSet();
  private readonly undos: {
    /** Its steps, by the path that they give content to. */
    restored: Map<string, Step>;
    /** The last parts of those paths, by folder. */
    children: Map<string, string[]>;
    /** The paths that its moves vacate. */
    vacated: Set<string>;
  }[] = [];

  constructor(private readonly viewer: Viewer) {}

  undo(steps: readonly Step[]): void {
    this.touched.add(pathsOf(steps));
    // Of several steps on one path, the first is taken back last.
    const restored = new Map(steps.toReversed().map((step) => [step.from ?? step.path, step]));
    const children = new Map([...restored.keys()].map((path) => [dirname(path), [] as string[]]));
    for (const path of restored.keys()) children.get(dirname(path))?.push(basename(path));
    const vacated = new Set(steps.flatMap(({ path, from }) => (from ? path : [])));
    this.undos.push({ restored, children, vacated });
  }

  /** The steps that overlap an earlier undo, and so cannot be checked on the real disk, with those that overlap them. */
  dependents(steps: readonly Step[]): Set<Step> {
    const touching = (paths: PathSet) => steps.filter((step) => paths.overlapsStep(step));
    const found = new Set(touching(this.touched));
    for (let size = 0; size < found.size;) {
      size = found.size;
      const known = [...found].filter((step) => step.from || !hasOnlyFolders(step));
      const moves = known.some(({ from }) => from) ? steps.filter(({ from }) => from) : [];
      for (const step of touching(new PathSet().add(pathsOf([...known, ...moves])))) found.add(step);
    }
    return found;
  }

  async conflictsOf(steps: readonly Step[]): Promise<Conflict[]> {
    const conflicts: Conflict[] = [];
    const arrived = new Set(steps.flatMap(({ path, after }) => (after ? path : [])));
    const left = new Set(steps.flatMap(({ path, from }) => (from ? path : [])));
    for (const step of steps) {
      const { path, from, before, after } = step;
      const now = step.volatile || (!after && arrived.has(path)) ? undefined : await this.at(path);
      if (from && !left.has(from) && !arrived.has(from) && (await this.at(from))?.state && now?.state)
        conflicts.push({ path: from, how: 'exists again' });
      if (!from && after?.kind === 'tree' && now?.state?.kind === 'directory') {
        const fingerprint = after.fingerprint && after.size <= MAX_BYTES ? await this.fingerprint(path) : undefined;
        if (!fingerprint) this.unchecked.push(path);
        else if (fingerprint !== after.fingerprint) conflicts.push({ path });
      }
      if (!now || (from && now.state) || (await holds(now, after)) || (!from && (await holds(now, before)))) continue;
      conflicts.push({ path, how: now.state ? (after ? undefined : 'exists again') : 'is gone' });
    }
    return conflicts;
  }

  /** Whether the step's path will already be as it was before the step. */
  async isReversed({ path, from, before, after }: Step): Promise<boolean> {
    const now = await this.at(path);
    if (!now) return false;
    if (from) return !now.state && !!(await this.at(from))?.state;
    return (await holds(now, before)) && !(await holds(now, after));
  }

  /** The step, rewritten to keep later edits to its file. `undefined` if they conflict, or it is `uncompared`. */
  async mergedStep(step: Step): Promise<Step | undefined> {
    const { journal, files } = this.viewer;
    const { path, from, before, after } = step;
    const now = step.git ? undefined : await this.at(path);
    if (!now?.state) return undefined;
    const { state } = now;
    if (from) return { ...step, after: state.kind === 'file' ? { kind: 'file', size: state.size, sha256: '' } : state };
    const ours = await now.read();
    if (state.kind !== 'file' || before?.kind !== 'file' || after?.kind !== 'file') return undefined;
    const [base, theirs] = [
      await wholeContent(this.viewer, after, ours),
      await wholeContent(this.viewer, before, ours),
    ];
    if (!ours || !base || !theirs) return void this.uncompared.add(path);
    const bytes = await mergeFiles(files, base, ours, theirs);
    if (!bytes) return undefined;
    const withContent = (own: FileState, to: FileState) => ({
      ...own,
      tail: undefined,
      size: to.size,
      sha256: to.sha256,
    });
    const merged = await journal.put(path, bytes);
    return { ...step, before: withContent(before, merged), after: withContent(after, stateOf(ours)) };
  }

  /** The names that a folder may hold. Some of them may be gone by then. */
  async namesIn(folder: string): Promise<string[]> {
    const names = new Set<string>();
    const { state, place } = (await this.at(folder, this.undos.length, names)) ?? {};
    for (const name of place && state?.kind === 'directory' ? await fs.promises.readdir(place) : []) names.add(name);
    return [...names];
  }

  /** The fingerprint that a folder will have. `undefined` if it cannot be known. */
  private async fingerprint(root: string): Promise<string | undefined> {
    const entries: [name: string, kind: string, detail: string][] = [];
    const visit = async (name: string): Promise<boolean> => {
      const now = await this.at(join(root, name));
      if (!now?.state) return !!now;
      const { state } = now;
      const detail = state.kind === 'link' ? state.target : state.kind === 'directory' ? '' : state.sha256 || undefined;
      if (detail === undefined || entries.push([name, state.kind, detail]) > MAX_FOLDER_ENTRIES) return false;
      if (state.kind !== 'directory') return true;
      const names = await this.namesIn(join(root, name));
      for (const own of names.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))))
        if (!(await visit(name ? `${name}/${own}` : own))) return false;
      return true;
    };
    return (await visit('').catch(() => false)) ? fingerprintOf(entries) : undefined;
  }

  /** A path after the first `count` undos, if that can be known. Names that they touch in it are added to `names`. */
  async at(wanted: string, count = this.undos.length, names?: Set<string>): Promise<Predicted | undefined> {
    let places = [wanted, ...ancestorsOf(wanted)];
    for (let index = count - 1; index >= 0; index--) {
      const [path = wanted] = places;
      const { restored, vacated, children } = this.undos[index] as (typeof this.undos)[number];
      const isWhole = ({ from, before, after }: Step) => from ?? (before ?? after)?.kind === 'tree';
      const step = restored.get(path) ?? places.flatMap((own) => restored.get(own) ?? []).find(isWhole);
      for (const name of names ? (children.get(path) ?? []) : []) names?.add(name);
      if (step?.before?.kind === 'directory' && step.after?.kind === 'directory') continue;
      if (step?.from) {
        const was = rebase(path, step.from, step.path);
        places = [was, ...ancestorsOf(was)];
      } else if (step) return this.restoredBy(step, path, index);
      else if (places.some((own) => vacated.has(own))) return ABSENT;
    }
    const [path = wanted] = places;
    // Paths on record are real, so what a link on the way leads to is not at this path.
    const folder = await realPath(dirname(path)).catch(() => '');
    if (folder.toLowerCase() !== dirname(path).toLowerCase()) return ABSENT;
    return onDisk(path, () => this.viewer.files.read(path, MAX_BYTES));
  }

  private async restoredBy({ path: top, before }: Step, path: string, index: number): Promise<Predicted | undefined> {
    const { journal } = this.viewer;
    if (!before) return ABSENT;
    if (before.kind === 'tree') {
      const kept = await journal.keptAt(before);
      return kept ? onDisk(rebase(path, top, kept), (own) => fs.promises.readFile(own)) : undefined;
    }
    if (before.kind !== 'file' || !before.tail) return { state: before, read: () => journal.read(before, MAX_BYTES) };
    const longer = await (await this.at(path, index))?.read();
    const bytes = longer && (await wholeContent(this.viewer, before, longer));
    return bytes && holding(bytes);
  }
}

async function onDisk(path: string, read: (path: string) => Promise<Uint8Array>): Promise<Predicted | undefined> {
  const stats = await fs.promises.lstat(path).catch(() => undefined);
  if (!stats) return ABSENT;
  if (stats.isDirectory()) return { ...ABSENT, state: { kind: 'directory' }, place: path };
  if (stats.isSymbolicLink()) return { ...ABSENT, state: { kind: 'link', target: await fs.promises.readlink(path) } };
  const bytes = stats.isFile() && stats.size <= MAX_BYTES ? await read(path).catch(() => undefined) : undefined;
  const place = stats.isFile() ? path : undefined;
  return bytes
    ? { ...holding(bytes), place }
    : { ...ABSENT, state: { kind: 'file', size: stats.size, sha256: '' }, place };
}

async function holds(now: Predicted, wanted: EntryState | undefined): Promise<boolean> {
  const { state } = now;
  if (!state || !wanted) return state === wanted;
  if (wanted.kind === 'directory') return state.kind === 'directory';
  if (wanted.kind === 'link') return state.kind === 'link' && state.target === wanted.target;
  if (state.kind !== 'file') return wanted.kind === 'tree';
  if (wanted.kind === 'tree' && wanted.fingerprint && state.sha256)
    return fingerprintOf([['', 'file', state.sha256]]) === wanted.fingerprint;
  const offset = (wanted.kind === 'file' && wanted.tail?.offset) || 0;
  if (state.size < offset) return false;
  const end = offset > 0 ? (await now.read())?.subarray(offset) : undefined;
  const hash = offset > 0 ? end && sha256(end) : state.sha256;
  if (hash && wanted.sha256) return hash === wanted.sha256;
  // A change from an earlier release has a size of 0 where it did not record one. The undo itself checks that file.
  const isSizeUnknown = wanted.size === 0 && (wanted.kind === 'tree' || !!wanted.sha256 || !!wanted.tail);
  return isSizeUnknown || state.size === offset + wanted.size;
}
