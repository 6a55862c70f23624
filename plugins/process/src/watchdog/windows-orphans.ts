import { attempt } from '../attempt';
import { runSystemProgram } from '../platform/windows';
import type { WatchedTree } from './entries';

/** Windows stamps a process with a clock that moves in steps of about 16 ms. */
const CLOCK_STEP_MS = 20;
const LIST_PARENTS = `Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { @{
  pid = $_.ProcessId; parent = $_.ParentProcessId
  created = ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds()
} } | ConvertTo-Json -Compress`;

interface Listed {
  readonly pid: number;
  /** Kept after the parent has ended, when the number may be another process's. */
  readonly parent: number;
  readonly created: number;
}

/** What is left of the trees of a server that ended at `endedAt`. A child is never older than its parent. */
export function orphansOf(trees: readonly WatchedTree[], all: readonly Listed[], endedAt: number): number[] {
  const found = new Set(
    all.filter(({ pid, parent, created }) =>
      trees.some(
        ({ root, since }) =>
          (pid === root || parent === root) && created >= since - CLOCK_STEP_MS && created <= endedAt,
      ),
    ),
  );
  for (const { pid, created } of found) {
    for (const child of all) if (child.parent === pid && child.created >= created) found.add(child);
  }
  return [...found].map(({ pid }) => pid);
}

/** Windows ends a killed server's own children, after which `taskkill /T` can no longer find theirs. */
export async function endWindowsOrphans(trees: readonly WatchedTree[]): Promise<void> {
  const live = trees.filter(({ rootExited }) => !rootExited);
  if (live.length === 0) return;
  const endedAt = Date.now();
  const args = ['-NoProfile', '-Command', LIST_PARENTS];
  const { stdout } = await runSystemProgram('WindowsPowerShell\\v1.0\\powershell.exe', args);
  for (const pid of orphansOf(live, JSON.parse(stdout) as Listed[], endedAt)) attempt(() => process.kill(pid));
}
