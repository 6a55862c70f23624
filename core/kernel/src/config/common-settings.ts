import type { CommonSettings } from '@deskhand/api';
import type { ConfigStore } from './store';

/** The shared settings, as properties that always give the current values. */
export function commonSettings(store: ConfigStore): CommonSettings {
  return Object.create(Object.prototype, {
    // It belongs to a plugin, but API 1.0 promised it here, whichever plugins run.
    fileWriteLineLimit: {
      enumerable: true,
      get() {
        const key = 'fileWriteLineLimit';
        const written = () => store.layers.map((layer) => layer.get(key)).findLast((value) => value !== undefined);
        return Number(store.entry(key).value ?? written() ?? 50);
      },
    },
    ...Object.getOwnPropertyDescriptors(store.settings),
  }) as CommonSettings;
}
