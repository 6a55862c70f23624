import type { Logger, PathPolicy, WriteObserver } from '@deskhand/api';
import type { Disk } from './disk/disk';
import type { LineIndexes } from './lines/line-index';
import type { Locks } from './lock/locks';

/** What all clients share. */
export interface Machine {
  readonly disk: Disk;
  readonly locks: Locks;
  readonly lineIndexes: LineIndexes;
  readonly logger: Logger;
}

/** What one operation of one client works with. */
export interface Context extends Machine {
  readonly policy: PathPolicy;
  readonly observers: readonly WriteObserver[];
}
