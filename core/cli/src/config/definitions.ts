import * as z from 'zod';
import { ToolError, type Plugin } from '@deskhand/api';
import { KERNEL_SETTINGS, type SettingRules } from '@deskhand/kernel/config/kernel-settings';
import type { Layer } from '@deskhand/kernel/config/layers';
import { loadLayers } from '@deskhand/kernel/config/load-layers';
import { ConfigStore } from '@deskhand/kernel/config/store';
import { PluginSet } from '@deskhand/kernel/host/plugin-set';
import { locationsOf, type KernelOptions } from '@deskhand/kernel/kernel-options';
import { didYouMean } from '@deskhand/kernel/util/suggest';

/** A key of the file rather than a setting, but people set it in the same way. */
const EXTENDS: SettingRules = { schema: z.array(z.string().min(1)), default: [], paths: true, description: '' };

export function unknownSetting(key: string, known: Iterable<string>): ToolError {
  const hint = didYouMean(key, known) || ' "deskhand config show" lists them.';
  return new ToolError(`There is no setting "${key}".${hint}`);
}

/** Does without a running kernel, since the bad value that is being repaired would stop one. */
export async function findDefinition(options: KernelOptions, key: string): Promise<SettingRules> {
  const known = new Map<string, SettingRules>([...Object.entries(KERNEL_SETTINGS), ['extends', EXTENDS]]);
  const learn = (plugins: readonly Plugin[]) => {
    for (const { name, settings } of plugins) {
      for (const [own, setting] of Object.entries(settings?.definitions ?? {})) known.set(`${name}.${own}`, setting);
    }
  };
  if (!known.has(key)) {
    learn(await shippedPlugins(options));
    learn(await configuredPlugins(options).catch((error: unknown) => (known.has(key) ? [] : Promise.reject(error))));
  }
  const setting = known.get(key);
  if (!setting) throw unknownSetting(key, known.keys());
  return setting;
}

function shippedPlugins({ shipped }: KernelOptions): Promise<Plugin[]> {
  return Promise.all(Object.values(shipped).map(async (entry) => (await entry.load()).default as Plugin));
}

async function configuredPlugins(options: KernelOptions): Promise<Plugin[]> {
  const locations = locationsOf(options);
  const pluginListsOnly = (layer: Layer): Layer => ({
    ...layer,
    get: (key) => (key === 'plugins' || key === 'extraPlugins' ? layer.get(key) : undefined),
  });
  const layers = await loadLayers({ ...options, locations });
  const set = new PluginSet(new ConfigStore(locations, layers.map(pluginListsOnly)), options.shipped);
  await set.load([]);
  return set.plugins;
}
