import type { Plugin } from '@deskhand/api';
import type { Layer } from '@deskhand/kernel/config/layers';
import { loadLayers } from '@deskhand/kernel/config/load-layers';
import { ConfigStore } from '@deskhand/kernel/config/store';
import { isPath, pluginEntries, type Entry } from '@deskhand/kernel/host/plugin-entries';
import { locationsOf, type KernelOptions } from '@deskhand/kernel/kernel-options';

export function shippedPlugins({ shipped }: KernelOptions): Promise<Plugin[]> {
  return Promise.all(Object.values(shipped).map(async (entry) => (await entry.load()).default as Plugin));
}

/** The config's lists of plugins and nothing else, so that a bad value elsewhere does not get in the way. */
export async function pluginLists(options: KernelOptions): Promise<ConfigStore> {
  const locations = locationsOf(options);
  const listsOnly = (layer: Layer): Layer => ({
    ...layer,
    get: (key) => (key === 'plugins' || key === 'extraPlugins' ? layer.get(key) : undefined),
  });
  return new ConfigStore(locations, (await loadLayers({ ...options, locations })).map(listsOnly));
}

/** The entries that name a package, and not a path or a shipped plugin. */
export async function namedPackages(options: KernelOptions): Promise<Entry[]> {
  const entries = pluginEntries(await pluginLists(options));
  return entries.filter(({ specifier }) => !isPath(specifier) && !Object.hasOwn(options.shipped, specifier));
}

/** Options under which one file is the whole config. */
export function onlyFile(options: KernelOptions, file: string): KernelOptions {
  const locations = { ...locationsOf(options), userFile: file, userFiles: [file], projectFiles: [], policyFiles: [] };
  return { shipped: options.shipped, env: {}, flags: {}, locations };
}
