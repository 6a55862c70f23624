import { join } from 'node:path';
import { Client, contribute, defineToken, Host, Logger, provide, WriteObservers } from '@deskhand/api';
import { settings } from '../settings';
import type { ChangeList } from './change-list';
import type { Journal } from './journal';

/** Loaded when the first file is changed. */
class Lazy<T> {
  loaded: Promise<T> | undefined;

  constructor(private readonly load: () => Promise<T>) {}

  get(): Promise<T> {
    return (this.loaded ??= this.load());
  }
}

const JournalToken = defineToken<Lazy<Journal>>('history.journal', 'server');
export const ChangeListToken = defineToken<Lazy<ChangeList>>('history.changes', 'client');

export const undoProviders = [
  provide(JournalToken, {
    deps: { host: Host, limits: settings, logger: Logger },
    create: ({ host, limits, logger }) =>
      new Lazy(async () => new (await import('./journal')).Journal(join(host.stateDirectory, 'undo'), limits, logger)),
    dispose: async (journal) => (await journal.loaded)?.idle(),
  }),
  provide(ChangeListToken, {
    deps: { journal: JournalToken, client: Client },
    create: ({ journal, client }) =>
      new Lazy(
        async () => new (await import('./change-list')).ChangeList(await journal.get(), client.transport === 'cli'),
      ),
  }),
  contribute(WriteObservers, {
    deps: { changes: ChangeListToken, limits: settings },
    create:
      ({ changes, limits }) =>
      async (change) =>
        limits.undo && !change.reverting ? (await changes.get()).record(change) : undefined,
  }),
];
