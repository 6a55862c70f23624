import { defineExtensionPoint } from '../tokens';
import type { Call } from '../tools';
import type { Conflict } from './files';
import type { JournalEntry } from './journal';

/** A change that is on record. */
export interface ChangeSummary extends Pick<
  JournalEntry,
  'client' | 'cwd' | 'project' | 'commandId' | 'exitCode' | 'summary' | 'uncovered' | 'undoes' | 'original'
> {
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  readonly tool: string;
  /** `undo` takes another change back; undoing it makes that change again. */
  readonly kind: 'files' | 'command' | 'undo';
  /** For a command's change, the command line. */
  readonly command?: string | undefined;
  /** The real paths that it touched. */
  readonly paths: readonly string[];
  /** What it did to all of them, or `changed` if that differs. Since 1.2. */
  readonly status?: FileDiff['status'] | undefined;
  /** Another program may have made part of this change. Since 1.2. */
  readonly unsure?: boolean | undefined;
  /** One line for a person. */
  readonly description: string;
  /** Why it cannot be undone, if so. */
  readonly lost?: string | undefined;
  /** The call that made it, or for a command the one that reported it. Absent for another connection's change. */
  readonly call?: Call | undefined;
}

/** What one change did to one path. */
export interface FileDiff {
  readonly path: string;
  readonly status: 'added' | 'changed' | 'removed' | 'moved';
  /** Where a moved entry was. */
  readonly from?: string | undefined;
  /** Unified hunks, each from its `@@` line, with no file header. Absent for what is not text of moderate size. */
  readonly diff?: string | undefined;
  /** Why there is no diff, or what it leaves out. */
  readonly note?: string | undefined;
  /** Lines added and removed, if it is text. Since 1.2. */
  readonly counts?: readonly [added: number, removed: number] | undefined;
}

/** What to undo. With neither `id` nor `to`, the latest change, unless that is ambiguous. */
export interface UndoRequest {
  /** One id, or since 1.2 several with commas between them. */
  readonly id?: string | undefined;
  /** This change and all later ones. */
  readonly to?: string | undefined;
  /** All changes later than this one. Since 1.2. */
  readonly after?: string | undefined;
  /** Leaves what lies outside this real folder, and says so. Since 1.2. */
  readonly within?: string | undefined;
  /** Only these files and folders of the change. */
  readonly paths?: readonly string[] | undefined;
  /** Replaces what has changed since, and what may be someone else's, keeping that for a redo. */
  readonly force?: boolean | undefined;
  /** Keeps later edits to the same files, by a three-way merge. Since 1.2. */
  readonly merge?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
}

/** What an undo would do, and what would stop it. Since 1.2. */
export interface UndoCheck {
  readonly changes: number;
  /** The files that it can take back as they are. */
  readonly paths: readonly string[];
  /** Any of these stops the undo, unless `merge` or `force` is given. */
  readonly conflicts: readonly Conflict[];
  /** Git's state has changed since, which stops the undo too. Git's own files are not among `conflicts`. */
  readonly hasGitConflict?: boolean;
  readonly canMerge: boolean;
  /** The paths that it skips unless `force` is given, because another program may have changed them. */
  readonly left: readonly string[];
}

/** A command that a client ran, as the audit log has it. Since 1.2. */
export interface CommandRun extends Pick<
  JournalEntry,
  'time' | 'client' | 'cwd' | 'project' | 'commandId' | 'exitCode'
> {
  readonly command: string;
  readonly signal?: string | undefined;
}

/** What all clients have done besides changing files. Since 1.2. */
export interface Activity {
  /** Oldest first. */
  readonly commands: readonly CommandRun[];
  /** What each client called itself, by its id. */
  readonly clientNames: ReadonlyMap<string, string>;
}

/** Lists, shows and undoes one client's changes. */
export interface ChangeLog {
  /** Whether changes are being recorded at all. */
  readonly enabled: boolean;
  /**
   * This client's changes, newest first. An undone change is replaced by its undo. Since 1.2, `earlier` adds
   * those of other connections that it may see, and `from` leaves out those older than that id.
   */
  list(limit: number, options?: { earlier?: boolean; from?: string | undefined }): Promise<readonly ChangeSummary[]>;
  /** The files of a change, or the combined effect of several as in {@link UndoRequest}. Diffs stop once they total `maxBytes`. */
  diff(id: string, maxBytes: number, path?: string): Promise<readonly FileDiff[]>;
  /** Changes nothing. Throws as `undo` would for anything but a conflict. Since 1.2. */
  check?(request: UndoRequest, call: Call): Promise<UndoCheck>;
  /** Empty unless the client is the command line. Since 1.2. */
  activity?(): Promise<Activity>;
  /** Returns the lines of a reply, or throws a `ToolError`. The guard is asked. */
  undo(request: UndoRequest, call: Call): Promise<readonly string[]>;
}
/** Extension point of {@link ChangeLog}. Use the first; there is none when no plugin keeps changes. */
export const ChangeLogs = defineExtensionPoint<ChangeLog>('deskhand.change-logs');

/** Finds changes that do not go through `Files`, such as those of commands. Since 1.2. */
export interface ChangeSource {
  /** Records any changes that it has not recorded yet. Awaited before changes are listed or undone. */
  flush(): Promise<void>;
  /** Removes its own copies of what these real paths once held. True if it keeps one of their present content. Since 1.2. */
  forget?(paths: readonly string[]): Promise<boolean>;
}
/** Extension point of {@link ChangeSource}. With none, commands cannot be undone. */
export const ChangeSources = defineExtensionPoint<ChangeSource>('deskhand.change-sources');
