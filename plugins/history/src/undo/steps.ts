// Small facts about a change and its steps.
import { dirname } from 'node:path';
import type { ChangeSummary, FileDiff, JournalEntry, Step } from '@deskhand/api';

/** One change, with the steps to take back and the `rest`, which stay on record. */
export interface Task {
  readonly entry: JournalEntry;
  readonly chosen: readonly Step[];
  /** The SQLite databases among the files that were asked for. */
  readonly databases: readonly string[];
  readonly rest: readonly Step[];
  /** Those of `rest` that were asked for, but may not be the agent's work. */
  readonly left: readonly Step[];
  /** Those of `rest` that were asked for, but lie outside the project or beyond the agent's limits. */
  readonly elsewhere: readonly Step[];
  /** Those of `rest` that were asked for, but that a later change has already reversed. */
  readonly superseded?: readonly Step[];
}

export const kindOf = ({ undoes = [], command }: JournalEntry): ChangeSummary['kind'] =>
  undoes.length % 2 === 1 ? 'undo' : command === undefined ? 'files' : 'command';

/** Whether every step may be someone else's work. */
export const isOthers = ({ steps }: JournalEntry) => steps.length > 0 && steps.every(({ unsure }) => unsure);

/** Whether the sandbox made it, by reverting a forbidden write. Undoing it redoes that write, so that needs its id. */
export const isBlockedWrite = (entry: JournalEntry) => !!entry.userOnly && kindOf(entry) === 'files';

export const statusOf = ({ before, after, from }: Step): FileDiff['status'] =>
  from ? 'moved' : !before ? 'added' : after ? 'changed' : 'removed';

/** Whether the step creates or removes an empty folder. */
export const isFolderStep = ({ before, after }: Step) => !(before && after) && (before ?? after)?.kind === 'directory';

/** Whether the step's path holds nothing but a folder, before and after. A change of its mode counts too. */
export const hasOnlyFolders = ({ before, after }: Step) =>
  [before, after].every((state) => !state || state.kind === 'directory');

/** The steps worth naming: not git's own files, and created or removed folders only if there is nothing else. */
export function mainSteps(steps: readonly Step[]): readonly Step[] {
  const files = steps.filter(({ git }) => !git);
  const main = files.filter((step) => !isFolderStep(step));
  return main.length > 0 ? main : files;
}

/** A set of paths, for finding the steps of another change that overlap them. */
export class PathSet {
  private readonly paths = new Set<string>();
  private readonly folders = new Set<string>();

  add(paths: readonly string[]): this {
    for (const path of paths) {
      this.paths.add(path);
      for (const folder of ancestorsOf(path)) this.folders.add(folder);
    }
    return this;
  }

  /** Whether one of them lies inside this folder. */
  hasInside(folder: string): boolean {
    return this.folders.has(folder);
  }

  /** Whether one of them is this path, or contains it. */
  covers(path: string): boolean {
    return [path, ...ancestorsOf(path)].some((own) => this.paths.has(own));
  }

  /** Whether one of them is this path, or is inside it, or contains it. */
  overlaps(path: string): boolean {
    return this.hasInside(path) || this.covers(path);
  }

  overlapsStep({ path, from }: Step): boolean {
    return this.overlaps(path) || (!!from && this.overlaps(from));
  }
}

export const ancestorsOf = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
