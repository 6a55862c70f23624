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

/** Linux only. */
export const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);

/** A shell command that waits until the test creates a file. */
export const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
