import type { Stats } from 'node:fs';
import type { EntryState } from '@deskhand/api';

/** Two writes this close together can leave the same time stamp. */
const TICK_MS = { fine: 20, wholeSeconds: 2000 };

/** Why an entry is not looked at. */
export type Skipped = 'ignored' | 'denied' | 'count';
/** Why there is no copy of an entry that is looked at. */
export type Gap = 'size' | 'total' | 'unreadable' | 'late';

type Stamp = Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs' | 'mode'>;

/** A file, link or folder of a project, as it last was. */
export interface Entry {
  readonly path: string;
  readonly skipped?: Skipped;
  stamp?: Stamp;
  /** It was so new when it was read that a later write may not show in its stamp. */
  recent?: boolean;
  /** When a file with one name was made, where the system can be trusted to say. */
  born?: number | undefined;
  state?: EntryState | undefined;
  gap?: Gap | undefined;
  /** What it takes of the project's allowance. */
  bytes?: number;
  children?: Map<string, Entry>;
}

/** One of the two is always there. */
export interface Difference {
  readonly path: string;
  readonly before?: Entry | undefined;
  readonly after?: Entry | undefined;
}

export const stampOf = ({ ino, size, mtimeMs, ctimeMs, mode }: Stats): Stamp => ({ ino, size, mtimeMs, ctimeMs, mode });

export const sameStamp = (a: Stamp | undefined, b: Stamp | undefined | null) =>
  !!a &&
  !!b &&
  a.ctimeMs === b.ctimeMs &&
  a.mtimeMs === b.mtimeMs &&
  a.size === b.size &&
  a.ino === b.ino &&
  a.mode === b.mode;

export const isRecent = ({ ctimeMs }: Stamp) =>
  Date.now() - ctimeMs < TICK_MS[ctimeMs % 1000 ? 'fine' : 'wholeSeconds'];

export function* allOf(entry: Entry | undefined): Generator<Entry> {
  if (!entry) return;
  yield entry;
  for (const child of entry.children?.values() ?? []) yield* allOf(child);
}
