import type { ConfigEntry, Settings } from '@deskhand/api';
import { StartError } from '../start-error';
import { isRecord } from '../util/json-schema';
import { closestName, didYouMean } from '../util/suggest';
import { KERNEL_SETTINGS, type KernelSettings, type SettingRules } from './kernel-settings';
import { objectLayer, type Layer } from './layers';
import type { Locations } from './locations';
import { mergeSetting, projectMaySet, type Merged } from './merge';

export const CONFIG_STORE = 'kernel.config-store';

/** The settings in force. Files are read once, so a running server never widens its limits because one changed. */
export class ConfigStore {
  /** Grows with each change, so that what is derived from settings can be cached. */
  revision = 0;
  readonly settings: KernelSettings;
  private readonly definitions = new Map<string, SettingRules>();
  private readonly merged = new Map<string, Merged>();

  constructor(
    readonly locations: Locations,
    readonly layers: readonly Layer[],
  ) {
    this.settings = this.define('', KERNEL_SETTINGS) as KernelSettings;
  }

  /** Adds a plugin's settings and returns its live view of them. */
  register({ namespace, definitions }: Settings): object {
    return this.define(`${namespace}.`, definitions);
  }

  definition(key: string): SettingRules | undefined {
    return this.definitions.get(key);
  }

  keys(): string[] {
    return [...this.definitions.keys()];
  }

  entry(key: string): ConfigEntry {
    const { value, from } = this.mergedOf(key);
    const source = from.map(({ layer }) => layer.name).join(', then ') || 'the defaults';
    return { key, value, source, trust: this.definitions.get(key)?.trust ?? 'operator-only' };
  }

  /** The layer that put `item` in a list. */
  layerOf(key: string, item: unknown): Layer | undefined {
    const wanted = JSON.stringify(item);
    const holds = (list: unknown) => Array.isArray(list) && list.some((own) => JSON.stringify(own) === wanted);
    return this.mergedOf(key).from.find(({ value }) => holds(value))?.layer;
  }

  /** For a refusal: where the setting, or one item of it, was set. */
  sourceOf(key: string, item?: unknown): string {
    return item === undefined ? this.entry(key).source : (this.layerOf(key, item)?.name ?? 'the defaults');
  }

  /** What the setting would become if `value` were set now. */
  preview(key: string, setting: SettingRules, value: unknown): Merged {
    const live = objectLayer('a change in this session', { [key]: value });
    // The change replaces what the user's file said, even in a list that accumulates.
    const kept = this.layers.filter((layer) => layer.file !== this.locations.userFile);
    const operators = kept.filter((layer) => layer.role === 'operator');
    return mergeSetting(key, setting, [...operators, live, ...kept.filter((layer) => layer.role !== 'operator')]);
  }

  apply(key: string, setting: SettingRules, value: unknown): void {
    this.merged.set(key, this.preview(key, setting, value));
    this.revision++;
  }

  /**
   * Throws at a key that nothing defines, since a misspelt limit would otherwise not hold. Returns warnings.
   * `idlePlugins` are known plugins that are not loaded, whose settings are left alone.
   */
  checkKeys(idlePlugins: readonly string[]): string[] {
    const warnings: string[] = [];
    const namespaces = new Set(this.keys().flatMap((key) => (key.includes('.') ? key.split('.', 1) : [])));
    for (const layer of this.layers) {
      for (const key of layer.keys) {
        const setting = this.definitions.get(key);
        const [namespace = ''] = key.split('.');
        if (setting) {
          if (layer.role === 'project' && !projectMaySet(setting)) {
            warnings.push(`${layer.locate(key)}: "${key}" is ignored, because a project's file cannot set it.`);
          } else if (layer.role !== 'operator' && [layer.get(key)].flat().some((item) => setting.grants?.(item))) {
            warnings.push(`${layer.locate(key)}: what "${key}" allows is ignored, because this file can only tighten.`);
          }
        } else if (idlePlugins.includes(namespace) || (namespaces.has(key) && isRecord(layer.get(key)))) {
          continue;
        } else if (key.includes('.') && !closestName(namespace, namespaces) && !this.definitions.has(namespace)) {
          warnings.push(`${layer.locate(key)}: "${key}" is ignored, because no plugin "${namespace}" has settings.`);
        } else {
          const hint = didYouMean(key, this.keys()) || ' Remove it; "deskhand config show" lists the settings.';
          throw new StartError(`${layer.locate(key)}: unknown setting "${key}".${hint}`);
        }
      }
    }
    return warnings;
  }

  private define(prefix: string, definitions: Readonly<Record<string, SettingRules>>): object {
    // Merge first, so that a bad value leaves nothing half registered.
    const merged = Object.entries(definitions).map(
      ([name, setting]) => [name, setting, mergeSetting(prefix + name, setting, this.layers)] as const,
    );
    const view = {};
    for (const [name, setting, value] of merged) {
      const key = prefix + name;
      this.definitions.set(key, setting);
      this.merged.set(key, value);
      Object.defineProperty(view, name, { enumerable: true, get: () => this.mergedOf(key).value });
    }
    return view;
  }

  private mergedOf(key: string): Merged {
    return this.merged.get(key) ?? { value: undefined, from: [] };
  }
}
