import { dirname, join } from 'node:path';
import {
  errorMessage,
  ToolError,
  type Call,
  type Change,
  type ChangeResult,
  type ChangeStep,
  type ChangeWatch,
  type ResolvedPath,
} from '@deskhand/api';
import type { Context } from '../context';
import type { Disk } from '../disk/disk';
import { explain } from '../errors';
import type { Claim } from '../lock/claim';

/**
 * Runs `work` with the paths locked. It first prepares out of sight, then announces its steps, then makes them,
 * saying for each how to take it back should a later one fail.
 */
export async function transact(
  context: Context,
  paths: readonly ResolvedPath[],
  call: Call,
  work: (transaction: Transaction) => Promise<void>,
): Promise<ChangeResult> {
  let transaction: Transaction | undefined;
  try {
    const notes = await context.locks.hold(await lockKeys(context.disk, paths), call.signal, (claim) => {
      transaction = new Transaction(context, claim, call);
      return transaction.run(work);
    });
    return { paths, notes: [...new Set([...paths.flatMap((path) => path.note ?? []), ...notes])] };
  } finally {
    await transaction?.settle();
  }
}

/** A file with several names is locked by its inode too. */
async function lockKeys(disk: Disk, paths: readonly ResolvedPath[]): Promise<string[]> {
  const keys = new Set<string>();
  for (const { real } of paths) {
    const stats = await disk.lstat(real);
    keys.add(real);
    if (stats?.isFile() && stats.nlink > 1) keys.add(`inode:${stats.dev}:${stats.ino}`);
  }
  return [...keys];
}

export class Transaction {
  readonly disk: Disk;
  readonly notes: string[] = [];
  /** Folders to remove at the end if they are empty, outermost first: one list for each outcome. */
  readonly spareFolders = { onFailure: [] as string[], onSuccess: [] as string[] };
  private readonly watches: ChangeWatch[] = [];
  private readonly rollbacks: (() => Promise<unknown>)[] = [];
  private readonly temporaries: string[] = [];
  private made = false;

  constructor(
    readonly context: Context,
    readonly claim: Claim,
    readonly call: Call,
  ) {
    this.disk = context.disk;
  }

  /** A free name in the folder of `path`. Whatever is there is removed at the end, even after a `kill -9`. */
  async temporaryBeside(path: string): Promise<string> {
    const temporary = join(dirname(path), `.deskhand-${this.claim.uniqueName()}.tmp`);
    await this.claim.note({ temporary });
    this.temporaries.push(temporary);
    return temporary;
  }

  /** Shows the steps to the observers. It is the last point at which the call can be cancelled. */
  async announce(steps: readonly ChangeStep[], flags: Partial<Pick<Change, 'permanent' | 'reverting'>> = {}) {
    const change = { steps, call: this.call, permanent: false, reverting: false, ...flags };
    for (const observer of this.context.observers) {
      const watch = await observer(change);
      if (watch) this.watches.push(watch);
    }
    this.call.signal.throwIfAborted();
    const notes = this.watches.flatMap((watch) => watch.note ?? []);
    this.notes.push(...notes);
    return { keepAt: this.watches.find((watch) => watch.keepAt)?.keepAt, notes };
  }

  onFailure(rollback: () => Promise<unknown>): void {
    this.rollbacks.push(rollback);
  }

  /** For before a step that cannot be taken back: what has been done so far then stays, whatever follows. */
  passPointOfNoReturn(): void {
    this.rollbacks.length = 0;
    this.made = true;
  }

  async run(work: (transaction: Transaction) => Promise<void>): Promise<string[]> {
    try {
      await work(this);
      this.made = true;
      return this.notes;
    } catch (error) {
      throw await this.rollBack(error);
    } finally {
      await this.removeTemporaries();
      const spare = this.made ? this.spareFolders.onSuccess : this.spareFolders.onFailure;
      for (const folder of spare.toReversed()) await this.disk.rmdir(folder).catch(() => {});
    }
  }

  async settle(): Promise<void> {
    for (const watch of this.watches) {
      try {
        await watch.settled?.(this.made);
      } catch (error) {
        this.context.logger.error(`A write observer failed: ${errorMessage(error)}`);
      }
    }
  }

  private async rollBack(cause: unknown): Promise<unknown> {
    try {
      for (const rollback of this.rollbacks.reverse()) await rollback();
      if (!this.made) return cause;
      return new ToolError(`${errorMessage(explain(cause))}\nThe change was made in part.`, { code: 'PARTIAL', cause });
    } catch (error) {
      // What was set aside may now be the only copy, so both the observers' and our own stay.
      this.made = true;
      const aside = this.temporaries.splice(0);
      const where = aside.length > 0 ? ` Anything that is missing is at: ${aside.join(', ')}` : '';
      const [first, second] = [cause, error].map((own) => errorMessage(explain(own)));
      const message = `${first}\nThe change was made in part, because taking it back failed too: ${second}${where}`;
      return new ToolError(message, { code: 'PARTIAL', cause });
    }
  }

  private async removeTemporaries(): Promise<void> {
    for (const temporary of this.temporaries) {
      await this.disk.removeTree(temporary).catch((error: unknown) => {
        this.notes.push(`The temporary ${temporary} could not be removed: ${errorMessage(error)}`);
      });
    }
  }
}
