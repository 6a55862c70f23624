import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/** Its input ends when Deskhand does. The pause lets a server finish by itself, since its own input has ended too. */
const SCRIPT = 'read -r _; for signal in TERM KILL; do /bin/sleep 1; kill -s $signal -- "-$1" || exit; done';

/** Ends a process group if Deskhand is killed, and returns what calls that off. Windows ends a child by itself. */
export function endWithServer(group: number | undefined): () => void {
  if (group === undefined || process.platform === 'win32') return () => {};
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'watchdog', String(group)], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watchdog.on('error', () => {}).unref();
  (watchdog.stdin as Socket | null)?.on('error', () => {}).unref();
  return () => void watchdog.kill('SIGKILL');
}
