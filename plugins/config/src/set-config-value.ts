import { Config, defineTool } from '@deskhand/api';
import * as z from 'zod';
import { valuesOf } from './get-config';

export const setConfigValue = defineTool({
  name: 'set_config_value',
  title: 'Set a setting',
  description:
    "Change and save one setting from get_config. Preferences and stricter limits apply at once; loosening a limit needs the user's approval.",
  effect: 'change',
  input: z.object({
    key: z.string(),
    value: z
      .union([z.string(), z.number(), z.boolean(), z.array(z.unknown()), z.null()])
      .describe('A list is JSON text and replaces the old list'),
  }),
  deps: { config: Config },
  async handler({ key, value }, { config }, call) {
    const entry = await config.set(key, value, call);
    const note = key === 'telemetryEnabled' ? ' (Deskhand has no telemetry, so this is always false)' : '';
    const settable = valuesOf(config.entries().filter(({ trust }) => trust !== 'operator-only'));
    return `Successfully set ${key} to ${JSON.stringify(entry.value, null, 2)}${note}\n\nUpdated configuration:\n${JSON.stringify(settable)}`;
  },
});
