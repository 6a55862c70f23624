import type { Settings } from '@deskhand/api';
import type { SettingRules } from './setting-rules';

/** A plugin's settings under the keys that users write, with their former keys spelt out in the same way. */
export function keyedSettings({ namespace, definitions }: Settings) {
  return Object.entries(definitions).map(([name, setting]) => {
    const keyOf = (own: string) => (setting.topLevel ? own : `${namespace}.${own}`);
    const rules: SettingRules = { ...setting, formerly: setting.formerly?.map(keyOf) ?? [] };
    return { name, key: keyOf(name), rules };
  });
}

/** The key under which a layer or file holds a setting: its own, or else a former one. */
export function keyInUse(source: { get(key: string): unknown }, key: string, formerly: readonly string[] = []): string {
  return [key, ...formerly].find((own) => source.get(own) !== undefined) ?? key;
}
