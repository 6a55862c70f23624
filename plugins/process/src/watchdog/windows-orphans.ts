import { attempt } from '../attempt';
import { listRelatives, withDescendants, type Relative } from '../platform/windows-tree';
import type { WatchedTree } from './entries';

/** Windows stamps a process with a clock that moves in steps of about 16 ms. */
const CLOCK_STEP_MS = 20;

/** What is left of the trees of a server that ended at `endedAt`. */
export function orphansOf(trees: readonly WatchedTree[], all: readonly Relative[], endedAt: number): number[] {
  const tops = all.filter(({ pid, parent, created }) =>
    trees.some(
      ({ root, since }) => (pid === root || parent === root) && created >= since - CLOCK_STEP_MS && created <= endedAt,
    ),
  );
  return withDescendants(tops, all);
}

/** Windows ends a killed server's own children, after which `taskkill /T` can no longer find theirs. */
export async function endWindowsOrphans(trees: readonly WatchedTree[]): Promise<void> {
  const live = trees.filter(({ rootExited }) => !rootExited);
  if (live.length === 0) return;
  const endedAt = Date.now();
  for (const pid of orphansOf(live, await listRelatives(), endedAt)) attempt(() => process.kill(pid));
}
