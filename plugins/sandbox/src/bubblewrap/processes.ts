import { spawn, type ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { attempt, isAlive, processStat } from '@deskhand/toolkit';
import type { Processes } from '../mechanism';

/**
 * Waits for the server's end, then kills each process with the tag among its arguments. That includes each
 * sandbox's PID 1, whose end kills the rest. The later rounds catch a process that was just forking.
 */
const SCRIPT = `read _
for round in 1 2 3; do
  for file in $(grep -lsxzF -f /dev/stdin /proc/[0-9]*/cmdline <<END
$TAG
END
  ); do
    pid=\${file#/proc/}
    kill -9 "\${pid%/*}"
  done
done`;
const TAG = `DESKHAND_SANDBOX_${process.pid}_${Math.random().toString(36).slice(2)}`;

let launches = 0;
let reaper: ChildProcess | undefined;

/** Arguments for bubblewrap that make the sandbox end with the server, even if that is killed. */
export function endingWithServer(): string[] {
  if (!reaper) {
    const forget = () => (reaper = undefined);
    reaper = spawn('/bin/sh', ['-c', SCRIPT], {
      cwd: '/',
      env: { TAG, PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    reaper.on('error', forget).on('exit', forget).unref();
    (reaper.stdin as Socket | null)?.unref();
  }
  return ['--unsetenv', TAG];
}

const childrenOf = (pid: number) =>
  readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean).map(Number),
  );

/** A path to the file system of the sandbox that was spawned as `pid`. Its PID 1 forks only once the mounts are made. */
export function rootOf(pid: number): string | undefined {
  const first = attempt(() => childrenOf(pid).find((child) => childrenOf(child).length > 0));
  return first === undefined ? undefined : `/proc/${first}/root`;
}

/** Finds one launch's processes: bubblewrap's own by a tag among their arguments, and the rest by descent. */
export class TaggedProcesses implements Processes {
  readonly arguments = ['--unsetenv', `${TAG}_${++launches}`];
  private roots: number[] = [];

  list(): number[] {
    const pids = new Set(this.findRoots());
    const all = attempt(() => {
      for (const pid of pids) for (const child of childrenOf(pid)) pids.add(child);
      return [...pids];
    });
    return all ?? [];
  }

  /** The sandbox's PID 1 stays in the spawned process's group, and the kernel kills all the others when it ends. */
  haveEnded(pid: number): boolean {
    if (!isAlive(-pid)) return true;
    if (processStat(pid)?.ended === false) return false;
    // That first process may be exiting, or be a zombie, so its children decide.
    const roots = this.findRoots(pid);
    return roots.every((root) => attempt(() => childrenOf(root))?.length === 0);
  }

  private findRoots(group?: number): number[] {
    const isTagged = (pid: number) =>
      (group === undefined || processStat(pid)?.group === group) &&
      attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'latin1'))?.includes(`\0${this.arguments[1]}\0`);
    this.roots = this.roots.filter(isTagged);
    if (this.roots.length === 0)
      this.roots = readdirSync('/proc')
        .map(Number)
        .filter((pid) => pid > 0 && isTagged(pid));
    return this.roots;
  }
}
