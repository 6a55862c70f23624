import {
  ChangeLogs,
  Client,
  CommandWatchers,
  contribute,
  defineToken,
  Middlewares,
  provide,
  type Call,
  type WatchedCommand,
} from '@deskhand/api';
import { META_KEY, type Subject } from './contract';
import { PageOf } from './pages';

/** How far back a page looks for a change. */
export const MAX_CHANGES = 200;

/** Which command each call is about. */
export interface Commands {
  readonly byCall: WeakMap<Call, WatchedCommand>;
  /** Calls with a Process page that have yet to answer. */
  readonly unanswered: Set<Call>;
}
export const Commands = defineToken<Commands>('ui.commands', 'client');

/** Tells each page what its call did, in the result's `_meta`. */
export const subjectProviders = [
  provide(Commands, { create: () => ({ byCall: new WeakMap(), unanswered: new Set<Call>() }) }),

  contribute(CommandWatchers, {
    deps: { commands: Commands },
    create({ commands }) {
      const note = (command: WatchedCommand, call: Call) => {
        commands.byCall.set(call, command);
        return [];
      };
      return { before: (command, call) => void note(command, call), report: note };
    },
  }),

  contribute(Middlewares, {
    deps: { pageOf: PageOf, commands: Commands, logs: ChangeLogs, client: Client },
    create:
      ({ pageOf, commands, logs: [log], client }) =>
      async ({ tool, effect, call }, next) => {
        const page = pageOf(tool);
        if (!page) return next();
        if (page === 'process') commands.unanswered.add(call);
        const result = await next().finally(() => commands.unanswered.delete(call));
        // The change has been made, so trouble with its record must not fail the call.
        const recent =
          page === 'changes' && effect !== 'read' ? ((await log?.list(20).catch(() => [])) ?? []) : undefined;
        const subject: Subject = {
          connection: client.id,
          pid: commands.byCall.get(call)?.pid,
          changeIds: recent?.filter((change) => change.call === call).map(({ id }) => id),
        };
        return { ...result, _meta: { ...result._meta, [META_KEY]: subject } };
      },
  }),
];
