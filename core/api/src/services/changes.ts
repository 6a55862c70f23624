import { defineExtensionPoint } from '../tokens';
import type { Call } from '../tools';

/**
 * One part of a change. Paths are real paths. A `fingerprint` is opaque text that stands for what the step leaves at
 * `path`; it may be stored, and `Files.revert` reads it in every later version.
 *
 * - `mkdir`: makes an empty folder.
 * - `create`: makes a file, or a copy of a file or folder.
 * - `rewrite`: replaces the bytes of a file.
 * - `append`: adds to a file that had `previousSize` bytes.
 * - `move`: brings a file, folder or link to `path`.
 * - `delete`: takes away a file, folder or link of `size` bytes in all. A change has at most one.
 */
export type ChangeStep = { readonly path: string } & (
  | { readonly kind: 'mkdir' }
  | { readonly kind: 'create'; readonly fingerprint: string }
  | { readonly kind: 'rewrite'; readonly fingerprint: string; readonly previous: Uint8Array }
  | { readonly kind: 'append'; readonly fingerprint: string; readonly previousSize: number }
  | { readonly kind: 'move'; readonly fingerprint: string; readonly from: string }
  | { readonly kind: 'delete'; readonly size: number }
);

/** A change that `Files` is about to make: all of its steps, in order, or none. */
export interface Change {
  readonly steps: readonly ChangeStep[];
  readonly call: Call;
  /** The caller wants no copy kept of what is deleted. */
  readonly permanent: boolean;
  /** The steps are being taken back by `Files.revert`, not made. */
  readonly reverting: boolean;
}

/** What an observer wants from one change. */
export interface ChangeWatch {
  /** A free path in an existing folder. What the `delete` step takes away is moved there, which makes it undoable. */
  readonly keepAt?: string | undefined;
  /** A line for the reply. */
  readonly note?: string | undefined;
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
