import { readFileSync } from 'node:fs';

export const pidOf = (reply) => Number(/PID (-?\d+)/.exec(reply)[1]);

/** On Linux, a zombie does not count. */
export function isAlive(pid) {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0);
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
