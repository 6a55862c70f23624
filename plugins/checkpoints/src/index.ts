import { dirname } from 'node:path';
import {
  Audit,
  ChangeSources,
  Client,
  CommandWatchers,
  contribute,
  definePlugin,
  defineToken,
  Guard,
  Host,
  Instructions,
  Journal,
  Logger,
  provide,
  WriteObservers,
  type Call,
  type CommandPlan,
  type Resolved,
  type WatchedCommand,
} from '@deskhand/api';
import { errorMessage, lazy, pathsOf, type Lazy } from '@deskhand/toolkit';
import { version } from '../package.json';
import type { ClientState } from './run';
import { settings } from './settings';
import type { Watcher } from './watcher';

/** Reading a project ahead waits this long, so that it does not slow a client's first calls. */
const WARM_UP_DELAY_MS = 1000;

const SharedWatcher = defineToken<Lazy<Watcher>>('checkpoints.watcher', 'server');
const connectionDeps = {
  watcher: SharedWatcher,
  journal: Journal,
  logger: Logger,
  client: Client,
  guard: Guard,
  audit: Audit,
};
const Connection = defineToken<ReturnType<typeof connect>>('checkpoints.connection', 'client');

const onlyReads = ({ reach }: CommandPlan) =>
  reach?.folders.length === 0 && reach.paths.length + reach.unknown.length === 0;

/** One client's use of the watcher, which is loaded only when there is something to watch. */
function connect({ watcher, journal, logger, client, guard, audit }: Resolved<typeof connectionDeps>) {
  const { id, transport } = client;
  const state: ClientState = { id, transport, guard, audit, messages: [], sentNotes: new Set(), projects: new Set() };
  const isOn = () => journal.retention?.enabled ?? false;
  const known = new WeakSet<WatchedCommand>();
  let touched: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  const warmUp = async () => {
    timer = undefined;
    await (await watcher()).warmUp(state, touched ?? (await guard.paths()).allowed?.[0] ?? process.cwd());
  };
  return {
    isOn,
    /** Schedules reading the project of a folder, by default the one in which commands start. */
    touch(folder?: string) {
      if (!isOn() || client.transport === 'cli' || (folder !== undefined && folder === touched)) return;
      touched = folder;
      const failed = (error: unknown) => logger.warn(`Checkpoints: ${errorMessage(error)}`);
      timer ??= setTimeout(() => void warmUp().catch(failed), WARM_UP_DELAY_MS).unref();
    },
    async before(command: WatchedCommand, call: Call, plan: CommandPlan = {}) {
      known.add(command);
      if (isOn() && !onlyReads(plan)) await (await watcher()).before(state, command, call, plan);
    },
    async report(command: WatchedCommand, call: Call) {
      // A job that an earlier server started is followed from now on.
      const isAdopted = !known.has(command) && command.running && isOn();
      known.add(command);
      if (isAdopted) await (await watcher()).before(state, command, call, {});
      return (await watcher.started)?.report(state, command, call) ?? [];
    },
    flush: async () => (isOn() ? (await watcher()).flush(state) : undefined),
    forget: async (paths: readonly string[]) => (await watcher()).forget(state, paths),
    aroundFileChange: async (paths: readonly string[]) => (await watcher.started)?.aroundFileChange(paths),
    async close() {
      clearTimeout(timer);
      await (await watcher.started)?.disconnect(state);
    },
  };
}

export default definePlugin({
  name: 'checkpoints',
  version,
  apiVersion: '1.2',
  settings,
  provides: [
    provide(SharedWatcher, {
      deps: { journal: Journal, host: Host, logger: Logger, limits: settings },
      create: (deps) => lazy(async () => new (await import('./watcher')).Watcher(deps)),
      dispose: async (watcher) => (await watcher.started)?.close(),
    }),
    provide(Connection, { deps: connectionDeps, create: connect, dispose: (connection) => connection.close() }),
    contribute(CommandWatchers, { deps: { connection: Connection }, create: ({ connection }) => connection }),
    contribute(ChangeSources, { deps: { connection: Connection }, create: ({ connection }) => connection }),
    contribute(WriteObservers, {
      deps: { connection: Connection },
      create:
        ({ connection }) =>
        async ({ steps, permanent }) => {
          const paths = pathsOf(steps);
          connection.touch(paths[0] && dirname(paths[0]));
          const end = await connection.aroundFileChange(paths);
          return {
            async settled(made) {
              await end?.();
              if (made && permanent) await connection.forget(paths);
            },
          };
        },
    }),
    contribute(Instructions, {
      deps: { connection: Connection },
      // A client asks for these as it connects.
      create({ connection }) {
        connection.touch();
        const text =
          "Undo covers a command's project or folder, git state and the paths it names; not remotes or services.";
        return { text: connection.isOn() ? text : '', tools: ['undo_change', 'start_process'] };
      },
    }),
  ],
});
