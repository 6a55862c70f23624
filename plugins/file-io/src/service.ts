import { basename, join } from 'node:path';
import { ToolError, type Audit, type Client, type Files, type Guard, type Host, type Logger } from '@deskhand/api';
import type { Journal as JournalService, RecoveryObserver, WriteObserver } from '@deskhand/api';
import { errorMessage } from '@deskhand/toolkit';
import { Disk } from '@deskhand/toolkit/disk';
import { ALL_PATHS, Locks, RECOVERY } from './change/locks';
import type { Recovered } from './change/recover';
import { append, createDirectory, updateAll } from './change/write';
import type { Context, SharedState } from './context';
import { explain, NotFound } from './errors';
import { Journal, timeOf, type JournalSetup } from './journal/journal';
import type { OldLockLine } from './journal/migrate';
import { Owner } from './journal/owner';
import { LineIndexes } from './lines/line-index';
import { readLines } from './lines/read-lines';
import { resolvePath } from './paths/resolve';
import { list, read, readStart, stat } from './read';
import { SeenFiles } from './seen';
import type { FileSettings } from './settings';
import { decode } from './text/document';

interface ServerDeps {
  readonly host: Host;
  readonly logger: Logger;
  readonly audit: Audit;
  readonly settings: FileSettings;
  readonly setup: JournalSetup;
}

interface ClientDeps {
  readonly client: Client;
  readonly guard: Guard;
  readonly observers: readonly WriteObserver[];
  readonly recoveryObservers: readonly RecoveryObserver[];
}

export interface RecoverableState extends SharedState {
  /** Clears up after servers that were killed. It never fails. */
  recover(): Promise<void>;
  /** Recoveries that no client has been told of. */
  readonly recoveries: Recovered[];
}

export async function openSharedState({ host, logger, audit, settings, setup }: ServerDeps): Promise<RecoverableState> {
  const timeoutMs = settings.timeoutSeconds * 1000;
  const disk = new Disk(timeoutMs);
  const owner = new Owner(disk);
  const prune = async (own: Journal) => (await import('./journal/prune')).prune(own);
  const journal = new Journal(disk, owner, join(host.stateDirectory, 'journal'), setup, logger, prune);
  const locks = new Locks(disk, owner, join(host.stateDirectory, 'locks'), { timeoutMs, logger, recover });
  const oldJournal = join(host.stateDirectory, 'undo');
  const recoveries: Recovered[] = [];

  const findAbandoned = async () => ({
    // Locks are listed first, so that each dead one that is removed has had its record dealt with.
    deadLocks: (await locks.others()).filter(({ abandoned }) => abandoned),
    records: (await journal.pending()).filter(({ name, mtimeMs }) => owner.isAbandoned(name, mtimeMs)),
  });
  const report = (recovery: Recovered | undefined) => {
    if (!recovery) return;
    const { path, tool, outcome, message } = recovery;
    logger.warn(message);
    audit.note('recovery', path, { tool, outcome, message });
    recoveries.push(recovery);
  };
  const warn = (error: unknown) => logger.warn(`Cannot clear up after an earlier server: ${errorMessage(error)}`);
  const clearUp = async () => {
    const { deadLocks, records } = await findAbandoned();
    // A record that cannot be dealt with must not keep its lock, which would stop every later change.
    for (const record of records) await (await import('./change/recover')).recover(journal, record).then(report, warn);
    for (const { path, records: lines } of deadLocks) {
      const { recoverOldLock } = lines.length > 0 ? await import('./journal/migrate') : {};
      await recoverOldLock?.(journal, lines as OldLockLine[], oldJournal).then(report, warn);
      await disk.unlink(path).catch(warn);
    }
  };
  async function recover(): Promise<void> {
    try {
      if (Object.values(await findAbandoned()).some(({ length }) => length > 0)) await locks.hold([RECOVERY], clearUp);
    } catch (error) {
      warn(error);
    }
  }

  await recover();
  try {
    const migrate = async () => (await import('./journal/migrate')).migrateJournal(journal, oldJournal);
    if (await disk.lstat(oldJournal)) await locks.hold([ALL_PATHS], migrate);
  } catch (error) {
    logger.warn(`The undo journal of an earlier version cannot be read yet: ${errorMessage(error)}`);
  }
  return { disk, locks, journal, lineIndexes: new LineIndexes(), logger, settings, recoveries, recover };
}

/** The methods of the `Journal` service that need the disk. */
export function createJournal({ journal }: SharedState): Omit<JournalService, 'retention' | 'idsOf'> {
  const outside = () => import('./journal/outside-changes');
  return {
    keep: async (...args) => (await outside()).keep(journal, ...args),
    put: async (...args) => (await outside()).put(journal, ...args),
    record: async (...args) => (await outside()).record(journal, ...args),
    madeBy: async (...args) => (await outside()).madeBy(journal, ...args),
    read: (...args) => journal.contentOf(...args),
    keptAt: async ({ kept }) => kept && journal.keptPath(basename(kept)),
    entries: (filter) => journal.entries(filter),
    timeOf: async (id) => timeOf(id),
    callOf: async (id) => journal.callOf(id),
    forget: (path) => journal.exclusively(async () => (await import('./journal/prune')).forget(journal, path)),
    prune: () => journal.prune(),
  };
}

export function createFiles(shared: RecoverableState, deps: ClientDeps): Files {
  const { guard, observers } = deps;
  const seen = new SeenFiles();
  const operation =
    <A extends unknown[], R>(run: (context: Context, ...args: A) => Promise<R>, alsoWritable?: readonly string[]) =>
    async (...args: A): Promise<R> => {
      const policy = await guard.paths({ alsoWritable });
      const context = { client: deps.client.id, observers, seen, policy, ...shared };
      try {
        return await run(context, ...args);
      } catch (error) {
        throw error instanceof NotFound ? await withNearNames(context, error) : explain(error);
      }
    };
  const update = operation(updateAll);
  const entries = () => import('./change/move-copy-delete');
  return {
    resolve: operation(resolvePath),
    stat: operation(stat),
    list: operation(list),
    read: operation(read),
    readStart: operation(readStart),
    readLines: operation(readLines),
    decode,
    update: (path, transform, call, options) => update([{ path, transform }], call, options),
    updateAll: (updates, call) => update(updates, call),
    append: operation(append),
    createDirectory: operation(createDirectory),
    move: async (...args) => operation((await entries()).move)(...args),
    moveAll: async (...args) => operation((await entries()).moveAll)(...args),
    copy: async (...args) => operation((await entries()).copy)(...args),
    remove: async (...args) => operation((await entries()).remove)(...args),
    async rewind(steps, options, call) {
      const { alsoWritable, userOnly } = options.undoes?.entry ?? {};
      const opened = userOnly && deps.client.transport !== 'cli' ? [] : alsoWritable;
      return operation((await import('./change/rewind')).rewind, opened)(steps, options, call);
    },
    recover: () => reportRecoveries(shared, deps),
  };
}

async function withNearNames(context: Context, error: NotFound): Promise<ToolError> {
  const { nearNames } = await import('./paths/near-names');
  const names = await nearNames(context, error.path).catch(() => []);
  if (names.length === 0) return error;
  return new ToolError(`${error.message}\nDid you mean ${names.join(' or ')}?`, { code: 'ENOENT' });
}

async function reportRecoveries(shared: RecoverableState, { guard, recoveryObservers }: ClientDeps): Promise<string[]> {
  await shared.recover();
  const lines: string[] = [];
  for (const recovery of shared.recoveries.splice(0)) {
    for (const observer of recoveryObservers) {
      try {
        await observer(recovery);
      } catch (error) {
        shared.logger.error(`A recovery observer failed: ${errorMessage(error)}`);
      }
    }
    if ((await guard.paths()).allows(recovery.path, 'read')) lines.push(recovery.message);
  }
  return lines;
}
