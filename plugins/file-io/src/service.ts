import { join } from 'node:path';
import type { Files, Guard, Host, Logger, WriteObserver } from '@deskhand/api';
import { append } from './change/append';
import { createDirectory } from './change/folders';
import { remove } from './change/remove';
import { revert } from './change/revert';
import { copy, move } from './change/transfer';
import { updateAll } from './change/update';
import type { Context, Machine } from './context';
import { Disk } from './disk/disk';
import { Mounts } from './disk/mounts';
import { explain } from './errors';
import { LineIndexes } from './lines/line-index';
import { readLines } from './lines/read-lines';
import { Claims } from './lock/claims';
import { Locks } from './lock/locks';
import { resolvePath } from './paths/resolve';
import { list, read, readStart, stat } from './read';
import { decode } from './text/document';

interface MachineDeps {
  readonly host: Host;
  readonly logger: Logger;
  readonly settings: { readonly timeoutSeconds: number };
}

export async function openMachine({ host, logger, settings }: MachineDeps): Promise<Machine> {
  const timeoutMs = settings.timeoutSeconds * 1000;
  const disk = new Disk(new Mounts(timeoutMs));
  const claims = new Claims(disk, join(host.stateDirectory, 'locks'), logger);
  await claims.recoverAbandoned();
  return { disk, locks: new Locks(claims, timeoutMs), lineIndexes: new LineIndexes(), logger };
}

export function createFiles(machine: Machine, guard: Guard, observers: readonly WriteObserver[]): Files {
  const operation =
    <A extends unknown[], R>(run: (context: Context, ...args: A) => Promise<R>) =>
    async (...args: A): Promise<R> => {
      try {
        return await run({ ...machine, observers, policy: await guard.paths() }, ...args);
      } catch (error) {
        throw explain(error);
      }
    };
  const update = operation(updateAll);
  return {
    resolve: operation(resolvePath),
    stat: operation(stat),
    list: operation(list),
    read: operation(read),
    readStart: operation(readStart),
    readLines: operation(readLines),
    decode,
    update: (path, transform, call) => update([{ path, transform }], call),
    updateAll: update,
    append: operation(append),
    createDirectory: operation(createDirectory),
    move: operation(move),
    copy: operation(copy),
    remove: operation(remove),
    revert: operation(revert),
  };
}
