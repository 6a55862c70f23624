import { ToolError } from '@deskhand/api';
import { Kernel } from '@deskhand/kernel/kernel';
import type { KernelOptions } from '@deskhand/kernel/kernel-options';
import { warn } from '../terminal';
import { entryFor } from './entry';
import type { Staged } from './staging';

/** Starts the server as it will be, before the config names the plugin. */
export async function checkStartWithNew(
  options: KernelOptions,
  { plugin: { name }, packageName, folder }: Staged,
): Promise<void> {
  const flags = { ...options.flags, extraPlugins: [entryFor(name)] };
  const kernel = await Kernel.start({ ...options, flags, installing: packageName });
  await kernel.stop();
  const { store, warnings } = kernel;
  const own = warnings.filter((warning) =>
    [name, packageName, entryFor(name)].some((it) => warning.includes(`"${it}"`)),
  );
  if (kernel.plugins.some(({ place }) => place === folder)) return own.forEach(warn);
  const key = store.settings.disabledPlugins.includes(name) ? 'disabledPlugins' : 'extraPlugins';
  throw new ToolError(
    own.findLast((warning) => warning.includes('left out')) ??
      `The plugin "${name}" would not be loaded, because of ${key} in ${store.sourceOf(key)}.`,
  );
}

/** Throws unless the server starts, and without leaving out what was just installed. */
export async function checkStartWith(options: KernelOptions, staged: readonly Staged[]): Promise<void> {
  const kernel = await Kernel.start(options);
  await kernel.stop();
  const isLeftOut = (warning: string) =>
    staged.some(({ plugin, packageName, folder }) => {
      const named = [plugin.name, packageName].some((name) => warning.startsWith(`Plugin "${name}" `));
      return named && warning.includes('left out') && !kernel.plugins.some(({ place }) => place === folder);
    });
  const fault = kernel.warnings.find(isLeftOut);
  if (fault) throw new ToolError(fault);
  kernel.warnings.forEach(warn);
}
