import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '@deskhand/api';
import type { Claim } from './claim';
import { overlap, type Claims } from './claims';

const MAX_POLL_MS = 25;

interface Waiter {
  readonly keys: readonly string[];
  readonly done: Promise<void>;
}

/** Keeps changes to the same files apart. A key is a real path, which covers all that is inside it, or an inode. */
export class Locks {
  private readonly queue = new Set<Waiter>();

  constructor(
    private readonly claims: Claims,
    private readonly timeoutMs: number,
  ) {}

  /** Takes all keys at once, so that there is no order to deadlock on. In one server, the first to ask goes first. */
  async hold<T>(keys: readonly string[], signal: AbortSignal, work: (claim: Claim) => Promise<T>): Promise<T> {
    const earlier = [...this.queue].filter((other) => overlap(keys, other.keys));
    let leave = () => {};
    const waiter = { keys, done: new Promise<void>((resolve) => (leave = resolve)) };
    this.queue.add(waiter);
    const claim = this.claims.create(keys);
    try {
      for (const other of earlier.reverse()) await other.done;
      await this.acquire(claim, signal);
      return await work(claim);
    } finally {
      await claim.withdraw();
      this.queue.delete(waiter);
      leave();
    }
  }

  /**
   * Publishes the claim, then looks for rivals; of two servers that do so at once, at least one sees the other.
   * The younger claim steps back while it waits, so the oldest always gets through.
   */
  private async acquire(claim: Claim, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + this.timeoutMs;
    for (let pause = 1; ; pause = Math.min(pause * 2, MAX_POLL_MS)) {
      signal.throwIfAborted();
      const rivals = await this.claims.publish(claim);
      if (rivals.length === 0) return;
      if (rivals.some((name) => name < claim.name)) await claim.withdraw();
      if (performance.now() > deadline) {
        const message = `EBUSY: another Deskhand server is still changing ${claim.keys[0]}. Try again later.`;
        throw new ToolError(message, { code: 'EBUSY' });
      }
      await sleep(pause);
    }
  }
}
