import { isAbsolute } from 'node:path';
import type { ConfigStore } from '../config/store';
import { StartError } from '../start-error';

const EXACT_VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

/** One item of `plugins` or `extraPlugins`. */
export interface Entry {
  /** A shipped plugin's name, a package's name or a path. */
  readonly specifier: string;
  /** The only version that may load. */
  readonly pin?: string | undefined;
  readonly optional?: boolean | undefined;
  readonly allowScripts?: boolean | undefined;
  /** The config file that names it, unless a flag, a variable or the defaults do. */
  readonly file?: string | undefined;
  /** The policy names it. Such a plugin may be what guards or audits, so no user can drop or replace it. */
  readonly mandatory?: boolean | undefined;
}

export const isPath = (specifier: string) => /^[.~]/.test(specifier) || isAbsolute(specifier);

/** Of two entries for one plugin, the one with the higher number decides what runs. */
export const authorityOf = ({ mandatory, pin }: Entry) => (mandatory ? 2 : pin ? 1 : 0);

/** The plugins that the config names, each once. */
export function pluginEntries(store: ConfigStore): Entry[] {
  const chosen = new Map<string, Entry>();
  for (const key of ['plugins', 'extraPlugins'] as const) {
    for (const item of store.settings[key]) {
      const layer = store.layerOf(key, item);
      const { name, ...options } = typeof item === 'string' ? { name: item } : item;
      const where = () => layer?.locate(key) ?? key;
      const entry = { ...splitPin(name, where), ...options, file: layer?.file, mandatory: layer?.role === 'policy' };
      const earlier = chosen.get(entry.specifier);
      const lead = earlier ? authorityOf(entry) - authorityOf(earlier) : 1;
      if (lead === 0 && earlier?.pin && entry.pin && earlier.pin !== entry.pin) {
        const other = `${earlier.pin} by ${earlier.file ?? 'another entry'}`;
        throw new StartError(`${where()}: ${name} is also pinned, at ${other}. Remove one of the two.`);
      }
      if (lead > 0 || (lead === 0 && entry.pin && !earlier?.pin)) chosen.set(entry.specifier, entry);
    }
  }
  return [...chosen.values()];
}

function splitPin(name: string, where: () => string): Pick<Entry, 'specifier' | 'pin'> {
  const [, specifier, pin] = (!isPath(name) && /^(@?[^@]+)@(.*)$/.exec(name)) || [];
  if (specifier === undefined || pin === undefined) return { specifier: name };
  if (EXACT_VERSION.test(pin)) return { specifier, pin };
  throw new StartError(`${where()}: "${name}" must name an exact version, as in "${specifier}@1.2.3".`);
}
