import { dirname } from 'node:path';
import { errorMessage, Launcher, withDeadline, type Plugin, type Tool } from '@deskhand/api';
import type { KernelSettings, PluginEntry } from '../config/kernel-settings';
import type { ConfigStore } from '../config/store';
import { StartError } from '../start-error';
import { didYouMean } from '../util/suggest';
import { checkShape } from './check-shape';
import { findWiringFault, missingServices, usesService } from './dependencies';
import { PluginFault, type LoadedPlugin, type ShippedPlugins } from './loaded-plugin';

export const START_DEADLINE_MS = 5000;
const PLUGIN_LISTS = ['plugins', 'extraPlugins'] as const;

/** Decides which plugins run: loads those named, adds the providers that they need, and weeds out the faulty. */
export class PluginSet {
  loaded: LoadedPlugin[] = [];
  readonly warnings: string[] = [];
  /** Every tool that a loaded plugin has, served or not. */
  readonly knownTools: string[] = [];
  private readonly tried = new Set<string>();

  constructor(
    private readonly store: ConfigStore,
    private readonly shipped: ShippedPlugins,
  ) {}

  get plugins(): Plugin[] {
    return this.loaded.map(({ plugin }) => plugin);
  }

  /** The shipped plugins that neither run nor are replaced. */
  get off(): ShippedPlugins {
    const running = this.plugins.map(({ name }) => name);
    return Object.fromEntries(Object.entries(this.shipped).filter(([name]) => !running.includes(name)));
  }

  async load(given: readonly Plugin[]): Promise<void> {
    const entries = PLUGIN_LISTS.flatMap((key) =>
      this.store.settings[key].map((entry) => ({ key, entry, ...spelledOut(entry) })),
    ).filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index);
    const isShipped = ({ name }: { name: string }) => Object.hasOwn(this.shipped, name);

    // Outside plugins come first, because one may replace a shipped plugin, which is then never imported.
    const outside = await Promise.all([
      ...entries
        .filter((entry) => !isShipped(entry))
        .map(({ key, entry, name, optional }) => {
          const base = dirname(this.store.layerOf(key, entry)?.file ?? this.store.locations.userFile);
          return this.admit(name, optional, () => this.importOutside(name, base));
        }),
      ...given.map((plugin) => this.admit(plugin.name, false, async () => ({ exported: plugin, source: 'given' }))),
    ]);
    const replaced = outside.flat().map(({ plugin }) => plugin.name);
    const own = entries.filter((entry) => isShipped(entry) && !replaced.includes(entry.name));
    const shipped = await Promise.all(own.map(({ name, optional }) => this.admitShipped(name, optional)));
    // Two entries, such as a package's name and its folder, may lead to one module.
    const distinct = outside
      .flat()
      .filter(({ source, place }, index, all) => !place || all.findIndex((other) => other.source === source) === index);
    this.loaded = [...shipped.flat(), ...distinct];
    await this.addDefaultProviders();
    this.checkWiring();
  }

  /** Leaves a plugin out, or stops the start. */
  reject(culprit: Pick<LoadedPlugin, 'optional'>, fault: Error): void {
    const crashed = fault instanceof PluginFault && fault.crashed;
    if (!(culprit.optional ?? crashed)) throw new StartError(fault.message);
    this.warnings.push(`${fault.message} It was left out.`);
    this.loaded = this.loaded.filter((loaded) => loaded !== culprit);
  }

  checkWiring(): void {
    // Last first, so that a cycle through a shipped plugin is laid at the door of the plugin that closed it.
    for (const loaded of this.loaded.toReversed()) {
      const fault = findWiringFault(loaded.plugin, this.plugins);
      if (!fault) continue;
      this.reject(loaded, fault);
      return this.checkWiring();
    }
  }

  private async addDefaultProviders(): Promise<void> {
    const missing = this.plugins.flatMap((plugin) => missingServices(plugin, this.plugins));
    const providers = Object.entries(this.shipped).filter(
      ([name, { provides }]) => !this.tried.has(name) && provides.some((id) => missing.includes(id)),
    );
    if (providers.length === 0) return;
    this.loaded.unshift(...(await Promise.all(providers.map(([name]) => this.admitShipped(name, false)))).flat());
    await this.addDefaultProviders();
  }

  private admitShipped(name: string, optional = false): Promise<LoadedPlugin[]> {
    return this.admit(name, optional, async () => ({
      exported: (await this.shipped[name]?.load())?.default,
      source: 'shipped',
    }));
  }

  private async admit(
    name: string,
    optional: boolean | undefined,
    load: () => Promise<Imported>,
  ): Promise<LoadedPlugin[]> {
    const { settings } = this.store;
    this.tried.add(name);
    const mandatory = this.isNamedByPolicy(name);
    if (settings.disabledPlugins.includes(name) && !mandatory) return [];
    optional ??= mandatory ? false : undefined;
    try {
      const late = () => new Error(`it took more than ${START_DEADLINE_MS / 1000} s`);
      const { exported, ...origin } = await withDeadline(load(), START_DEADLINE_MS, late);
      const plugin = checkShape(name, exported);
      this.tried.add(plugin.name);
      const disabled = [name, plugin.name].some((own) => settings.disabledPlugins.includes(own));
      if (disabled && !mandatory) return [];
      this.knownTools.push(...(plugin.tools ?? []).map((tool) => tool.name));
      const tools = (plugin.tools ?? []).filter((tool) => !disabled && isServed(tool, plugin, settings));
      return [{ ...origin, optional, plugin: { ...plugin, tools } }];
    } catch (error) {
      const crash = () => new PluginFault(name, `failed to load: ${errorMessage(error)}. Fix or remove it.`, true);
      this.reject({ optional }, error instanceof PluginFault ? error : crash());
      return [];
    }
  }

  /** Such a plugin may be what guards or audits, so no user can do without it. */
  private isNamedByPolicy(name: string): boolean {
    return PLUGIN_LISTS.some((key) =>
      this.store.settings[key].some(
        (entry) => spelledOut(entry).name === name && this.store.layerOf(key, entry)?.role === 'policy',
      ),
    );
  }

  private async importOutside(specifier: string, base: string): Promise<Imported> {
    const { findPlugin, importPlugin } = await import('./resolve-plugin');
    let found: ReturnType<typeof findPlugin>;
    try {
      found = findPlugin(specifier, base, this.store.locations.userFile);
    } catch {
      const hint = didYouMean(specifier, Object.keys(this.shipped));
      const cure = hint || ' Install it with "deskhand plugin add", or remove it from the config.';
      throw new PluginFault(specifier, `was not found, looking from ${base}.${cure}`);
    }
    return { exported: await importPlugin(found.file), source: found.file, place: found.place };
  }

  /** Plugins that were named or are shipped, but do not run. Their settings are not misspellings. */
  idleNames(): string[] {
    const running = this.plugins.map(({ name }) => name);
    return [...Object.keys(this.shipped), ...this.tried].filter((name) => !running.includes(name));
  }
}

interface Imported extends Pick<LoadedPlugin, 'source' | 'place'> {
  readonly exported: unknown;
}

function spelledOut(entry: PluginEntry): { name: string; optional?: boolean | undefined } {
  return typeof entry === 'string' ? { name: entry } : entry;
}

function isServed(tool: Tool, plugin: Plugin, { disabledTools, readOnly, allowShell }: KernelSettings): boolean {
  if (disabledTools.includes(tool.name) || (!allowShell && tool.effect === 'run')) return false;
  return !readOnly || (['read', 'fetch', 'session'].includes(tool.effect) && !usesService(tool, Launcher, [plugin]));
}
