import { CommonSettings, defineToken, Host, Launcher, Logger, provide } from '@deskhand/api';
import type * as handlers from './handlers';
import type { Machine } from './session/machine';
import type { Sessions } from './session/sessions';
import { ProcessSettings } from './settings';

type Handlers = typeof handlers;
type Handler<K extends keyof Handlers> = (sessions: Sessions, args: unknown, call: unknown) => ReturnType<Handlers[K]>;

/** One client's way to the handlers, which are loaded on first use. */
interface Processes {
  run<K extends keyof Handlers>(
    handler: K,
    args: Parameters<Handlers[K]>[1],
    call: Parameters<Handlers[K]>[2],
  ): Promise<Awaited<ReturnType<Handlers[K]>>>;
  used(): boolean;
  close(): Promise<void>;
}
export const Processes = defineToken<Processes>('process.processes', 'client');

const SharedMachine = defineToken<Lazy<Machine>>('process.machine', 'server');

class Lazy<T> {
  started: Promise<T> | undefined;
  constructor(private readonly create: () => Promise<T>) {}

  get(): Promise<T> {
    return (this.started ??= this.create());
  }
}

const code = new Lazy(() => import('./handlers'));

export const services = [
  provide(SharedMachine, {
    deps: { host: Host, settings: ProcessSettings, logger: Logger },
    create: (deps) => new Lazy(async () => new (await import('./session/machine')).Machine(deps)),
    dispose: async (machine) => (await machine.started)?.close(),
  }),
  provide(Processes, {
    deps: { machine: SharedMachine, launcher: Launcher, common: CommonSettings },
    create({ machine, launcher, common }): Processes {
      const sessions = new Lazy(async () => {
        const { Sessions } = await import('./session/sessions');
        return new Sessions(await machine.get(), launcher, common);
      });
      return {
        async run(name, args, call): Promise<Awaited<ReturnType<Handlers[typeof name]>>> {
          const handler = (await code.get())[name] as Handler<typeof name>;
          return await handler(await sessions.get(), args, call);
        },
        used: () => sessions.started !== undefined,
        close: async () => (await sessions.started)?.close(),
      };
    },
    dispose: (processes) => processes.close(),
  }),
];
