import { defineExtensionPoint } from '../tokens';
import type { Call } from '../tools';

/** What a path holds. A file's `sha256` is in hex. */
export type EntryState =
  | { readonly kind: 'file'; readonly mode: number; readonly sha256: string }
  | { readonly kind: 'link'; readonly target: string }
  | { readonly kind: 'directory'; readonly mode: number };

/**
 * One part of a change. Paths are real paths. A `fingerprint` is opaque text that stands for what the step leaves at
 * `path`; it may be stored, and `Files.revert` reads it in every later version.
 *
 * - `mkdir`: makes an empty folder.
 * - `create`: makes a file, or a copy of a file or folder.
 * - `rewrite`: replaces the bytes of a file.
 * - `append`: adds to a file that had `previousSize` bytes.
 * - `move`: brings a file, folder or link to `path`.
 * - `delete`: takes away a file, folder or link of `size` bytes in all. Where a change has several, each has a
 *   `keptAs`: its name in a folder at `keepAt`.
 *
 * Two more occur only in an undo, and in what a command did:
 *
 * - `replace`: turns one entry into another; an absent state is a free path. `previous` has a former file's bytes.
 * - `truncate`: cuts `previous` off the end of a file, leaving `size` bytes.
 */
export type ChangeStep = { readonly path: string } & (
  | { readonly kind: 'mkdir' }
  | { readonly kind: 'create'; readonly fingerprint: string }
  | { readonly kind: 'rewrite'; readonly fingerprint: string; readonly previous: Uint8Array }
  | { readonly kind: 'append'; readonly fingerprint: string; readonly previousSize: number }
  | { readonly kind: 'move'; readonly fingerprint: string; readonly from: string }
  | { readonly kind: 'delete'; readonly size: number; readonly keptAs?: string }
  | {
      readonly kind: 'replace';
      readonly before?: EntryState | undefined;
      readonly after?: EntryState | undefined;
      readonly previous: Uint8Array;
    }
  | { readonly kind: 'truncate'; readonly fingerprint: string; readonly size: number; readonly previous: Uint8Array }
);

/** A change that `Files` is about to make: all of its steps, in order, or none. */
export interface Change {
  readonly steps: readonly ChangeStep[];
  readonly call: Call;
  /** The caller wants no copy kept of what is deleted. */
  readonly permanent: boolean;
  /** The steps are being taken back by `Files.revert`, not made. */
  readonly reverting: boolean;
  /** While reverting, the steps that this takes. Reverting those makes the change again. */
  readonly reversal?: readonly ChangeStep[] | undefined;
  /** Names the change in a {@link Recovery}. */
  readonly id?: string | undefined;
}

/** What an observer wants from one change. */
export interface ChangeWatch {
  /** A free path in an existing folder. What the `delete` step takes away is moved there, which makes it undoable. */
  readonly keepAt?: string | undefined;
  /** A line for the reply. */
  readonly note?: string | undefined;
  /** How the agent can take the change back, for a reply that warns about it. */
  readonly undoAdvice?: string | undefined;
  /** Runs once the change has been made or given up, and its locks are released. What it throws is logged. */
  settled?(made: boolean): void | Promise<void>;
}

/**
 * Sees each change after the guard has passed it and before any file is changed. Throw a `ToolError` to refuse it.
 * The paths are locked meanwhile, so change them only from `settled`.
 */
export type WriteObserver = (change: Change) => ChangeWatch | undefined | Promise<ChangeWatch | undefined>;
/** Extension point of {@link WriteObserver}. */
export const WriteObservers = defineExtensionPoint<WriteObserver>('deskhand.write-observers', { essential: true });

/** What became of a change whose server was killed. */
export interface Recovery {
  /** The `id` of the {@link Change}. */
  readonly id: string;
  readonly tool: string;
  /** `partial`: it was taken back, except for paths that have changed since. */
  readonly outcome: 'made' | 'not-made' | 'partial';
  /** What the agent is told. */
  readonly message: string;
}

/** Hears of each recovery once, in whichever server made it. What it throws is logged. */
export type RecoveryObserver = (recovery: Recovery) => void | Promise<void>;
/** Extension point of {@link RecoveryObserver}. */
export const RecoveryObservers = defineExtensionPoint<RecoveryObserver>('deskhand.recovery-observers');
