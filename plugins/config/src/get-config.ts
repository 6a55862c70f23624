import { homedir, release } from 'node:os';
import { Client, CommonSettings, Config, defineTool, HealthChecks, Host, type ConfigEntry } from '@deskhand/api';
import * as z from 'zod';
import { availableShells } from './shells';

export const getConfig = defineTool({
  name: 'get_config',
  title: 'Get configuration',
  description: 'Show the settings, the limits in force, the loaded plugins and facts about this machine.',
  effect: 'read',
  input: z.object({}),
  deps: { config: Config, common: CommonSettings, host: Host, client: Client, checks: HealthChecks },
  async handler(_args, { config, common, host, client, checks }) {
    const entries = config.entries();
    const settable = entries.filter(({ trust }) => trust !== 'operator-only');
    const findings = await Promise.all(
      checks.filter((check) => check.tellAgent).map(async (check) => `${check.name}: ${(await check.run()).detail}`),
    );
    const everywhere = entries.some(({ key, value }) => key === 'allowedDirectories' && (value as []).length === 0);
    const shown = {
      ...valuesOf(entries.filter((entry) => settable.includes(entry) || entry.source !== 'the defaults')),
      version: host.version,
      plugins: Object.fromEntries(host.plugins.map(({ name, version }) => [name, version])),
      currentClient: client.info() && { name: client.info()?.name, version: client.info()?.version },
      featureFlags: {},
      systemInfo: describeSystem(),
      // Inside the JSON, so that a script can still parse everything after the first line.
      notes: [
        ...(everywhere ? ['allowedDirectories is empty, which means everywhere: every folder is allowed.'] : []),
        ...findings,
        ...host.warnings,
      ],
    };
    return {
      content: [{ type: 'text', text: `Current configuration:\n${JSON.stringify(shown, null, 2)}` }],
      structuredContent: {
        config: shown,
        uiHints: { availableShells: availableShells(common.defaultShell) },
        entries: settable.map(({ key, value }) => ({ key, value, valueType: valueType(value), editable: true })),
      },
    };
  },
});

export function valuesOf(entries: readonly ConfigEntry[]): Record<string, unknown> {
  return Object.fromEntries(entries.map(({ key, value }) => [key, value]));
}

function valueType(value: unknown): string {
  return typeof value === 'object' ? 'array' : typeof value;
}

function describeSystem() {
  const { platform, arch, version: node } = process;
  return { platform, arch, release: release(), node, home: homedir(), workingDirectory: process.cwd() };
}
