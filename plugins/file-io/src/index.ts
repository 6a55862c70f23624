import { definePlugin, defineToken, Files, Guard, Host, Logger, provide, WriteObservers } from '@deskhand/api';
import { version } from '../package.json';
import type { Machine } from './context';
import { settings } from './settings';

/** Nothing but this file is loaded until a file is first used. */
const LazyMachine = defineToken<Once<Machine>>('file-io.machine', 'server');

interface Once<T> {
  (): Promise<T>;
  loaded?: Promise<T>;
}

function once<T>(load: () => Promise<T>): Once<T> {
  const get: Once<T> = () => (get.loaded ??= load());
  return get;
}

function deferred(load: () => Promise<Files>): Files {
  return {
    resolve: async (...args) => (await load()).resolve(...args),
    stat: async (...args) => (await load()).stat(...args),
    list: async (...args) => (await load()).list(...args),
    read: async (...args) => (await load()).read(...args),
    readStart: async (...args) => (await load()).readStart(...args),
    readLines: async (...args) => (await load()).readLines(...args),
    decode: async (...args) => (await load()).decode(...args),
    update: async (...args) => (await load()).update(...args),
    updateAll: async (...args) => (await load()).updateAll(...args),
    append: async (...args) => (await load()).append(...args),
    createDirectory: async (...args) => (await load()).createDirectory(...args),
    move: async (...args) => (await load()).move(...args),
    copy: async (...args) => (await load()).copy(...args),
    remove: async (...args) => (await load()).remove(...args),
    revert: async (...args) => (await load()).revert(...args),
  };
}

export default definePlugin({
  name: 'file-io',
  version,
  apiVersion: '1.1',
  settings,
  provides: [
    provide(LazyMachine, {
      deps: { host: Host, logger: Logger, settings },
      create: (deps) => once(async () => (await import('./service')).openMachine(deps)),
      dispose: async (machine) => (await machine.loaded)?.disk.mounts.releaseAtExit(),
    }),
    provide(Files, {
      deps: { machine: LazyMachine, guard: Guard, observers: WriteObservers },
      create: ({ machine, guard, observers }) =>
        deferred(once(async () => (await import('./service')).createFiles(await machine(), guard, observers))),
    }),
  ],
});
