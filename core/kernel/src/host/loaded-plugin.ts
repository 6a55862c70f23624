import type { Plugin } from '@deskhand/api';

/** The plugins of this distribution, as the build lists them. */
export type ShippedPlugins = Readonly<
  Record<string, { readonly provides: readonly string[]; load(): Promise<{ default: unknown }> }>
>;

export interface LoadedPlugin {
  readonly plugin: Plugin;
  /** `shipped`, or the file that it was loaded from. */
  readonly source: string;
  /** The folder of its package, or its file if it has none. */
  readonly place?: string | undefined;
  /** `true`: any fault leaves it out. `false`: any fault stops the start. Unset: a crash leaves it out. */
  readonly optional: boolean | undefined;
}

/** Something wrong with one plugin. `crashed` means that its own code threw or hung. */
export class PluginFault extends Error {
  constructor(
    name: string,
    problem: string,
    readonly crashed = false,
  ) {
    super(`Plugin "${name}" ${problem}`);
  }
}
