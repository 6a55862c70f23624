import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Waits for the server's end, then kills each process with the tag among its arguments. One of those is the first
 * process of each sandbox, which takes all the others with it. The later rounds catch one that was just forking.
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
