import { setTimeout as sleep } from 'node:timers/promises';
import { isToolError } from '@deskhand/api';
import type { Channel } from '../channel/channel';
import { platform } from '../platform';

export const GRACE_MS = 1000;
export const KILL_DEADLINE_MS = 500;

/** Interactive shells ignore SIGTERM, but leave when their input goes away. */
export const hangUp = (channel: Channel, pids: readonly number[]) =>
  channel.screen ? send(pids, 'SIGHUP') : channel.endInput();

/** A process that has just ended, or that became another user's, is no reason to spare the others. */
export async function send(pids: readonly number[], signal: NodeJS.Signals): Promise<void> {
  for (const pid of pids) {
    try {
      const sending = platform.signal(pid, signal);
      if (sending) await sending;
    } catch (error) {
      if (isToolError(error)) throw error;
    }
  }
}

export async function waitUntil(condition: () => boolean | Promise<boolean>, deadlineMs: number): Promise<boolean> {
  const deadline = performance.now() + deadlineMs;
  for (let pause = 1; !(await condition()); pause = Math.min(pause * 2, 25)) {
    if (performance.now() > deadline) return false;
    await sleep(pause);
  }
  return true;
}

/** Ends one process that is no part of a session. Throws if it cannot be signalled. */
export async function endProcess(pid: number): Promise<boolean> {
  const ended = () => !platform.isAlive(pid);
  await platform.signal(pid, 'SIGTERM');
  if (await waitUntil(ended, GRACE_MS)) return true;
  await send([pid], 'SIGKILL');
  return waitUntil(ended, KILL_DEADLINE_MS);
}
