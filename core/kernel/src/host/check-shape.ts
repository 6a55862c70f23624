import { API_VERSION, type Plugin, type Tool } from '@deskhand/api';
import { isRecord } from '../util/json-schema';
import { PluginFault } from './loaded-plugin';

const EFFECTS = ['read', 'fetch', 'session', 'create', 'change', 'run'];
const MAX_DESCRIPTION = 2048;

/** Checks what a module exported, since a third party's code has not been through our compiler. */
export function checkShape(specifier: string, exported: unknown): Plugin {
  if (!isRecord(exported) || typeof exported.name !== 'string' || typeof exported.version !== 'string') {
    throw new PluginFault(specifier, 'is not a plugin. Its default export must be definePlugin({ name, version, … }).');
  }
  const plugin = exported as unknown as Plugin;
  const problem = findProblem(plugin);
  if (problem) throw new PluginFault(plugin.name, problem);
  return plugin;
}

function findProblem(plugin: Plugin): string | undefined {
  if (!/^[a-z][a-z0-9-]*$/.test(plugin.name)) return 'must have a name of lower-case letters, digits and "-".';
  const [major, minor = 0] = API_VERSION.split('.').map(Number);
  const needed = /^(\d+)\.(\d+)$/.exec(plugin.apiVersion);
  if (!needed) return `must state the API version that it needs, as in apiVersion: "${API_VERSION}".`;
  if (Number(needed[1]) !== major || Number(needed[2]) > minor) {
    const cure = Number(needed[1]) < Number(major) ? 'Upgrade the plugin.' : 'Upgrade Deskhand.';
    return `needs plugin API ${plugin.apiVersion}, but this Deskhand has ${API_VERSION}. ${cure}`;
  }
  if (plugin.settings && plugin.settings.namespace !== plugin.name) {
    return `must pass its own name to defineSettings, not "${plugin.settings.namespace}".`;
  }
  for (const [key, setting] of Object.entries(plugin.settings?.definitions ?? {})) {
    if (setting.trust === 'tighten-only' && !setting.stricter)
      return `must give its setting "${key}" a "stricter" direction.`;
  }
  for (const tool of plugin.tools ?? []) {
    const problem = findToolProblem(tool);
    if (problem) return `has a tool "${tool.name}" that needs ${problem}.`;
  }
  return undefined;
}

function findToolProblem(tool: Partial<Tool>): string | undefined {
  if (!/^[\w-]{1,64}$/.test(tool.name ?? '')) return 'a name of at most 64 letters, digits, "_" and "-"';
  if (!tool.description || tool.description.length > MAX_DESCRIPTION) {
    return `a description of at most ${MAX_DESCRIPTION} characters`;
  }
  if (!EFFECTS.includes(tool.effect ?? '')) return `an effect, one of ${EFFECTS.join(', ')}`;
  if (!tool.input?.['~standard']?.jsonSchema)
    return 'an input schema that can give JSON Schema, as zod 4.2 and later do';
  return typeof tool.handler === 'function' ? undefined : 'a handler';
}
