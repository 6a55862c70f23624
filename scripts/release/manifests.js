// What each client and the registry is told about Deskhand. Every fact comes from package.json or the config schema.
import { readJson, root } from '../lib/workspace.js';

const { name, version, description, license, engines, mcpName } = readJson(root, 'package.json');
const title = 'Deskhand';
const author = { name: title };
const presets = readJson(root, 'config/schema.json').properties.preset.enum;
const ENTRY = 'dist/deskhand.js';

const FOLDERS = 'The folders that the agent may work in.';
const PRESET = `One of ${presets.join(', ')}.`;

/** Claude Desktop's bundle. The format has no list to choose from, so the preset is typed. */
export const desktopManifest = (system) => ({
  manifest_version: '0.3',
  name,
  display_name: title,
  version,
  description,
  author,
  license,
  server: {
    type: 'node',
    entry_point: ENTRY,
    mcp_config: {
      command: 'node',
      args: [`\${__dirname}/${ENTRY}`, '--preset', '${user_config.preset}', '--allow', '${user_config.folders}'],
    },
  },
  tools_generated: true,
  compatibility: { platforms: [system], runtimes: { node: engines.node } },
  user_config: {
    folders: { type: 'directory', title: 'Folders', description: FOLDERS, multiple: true, required: true },
    preset: {
      type: 'string',
      title: 'Preset',
      description:
        system === 'win32'
          ? `${PRESET} Windows has no sandbox: the folders bind the file tools, and with workspace each command needs your approval. Where the app cannot ask, choose no-shell or full.`
          : `${PRESET} With workspace, commands run in a sandbox and can write only in those folders.`,
      default: 'workspace',
      required: true,
    },
  },
});

const started = (entry) => ({ [name]: { command: 'node', args: [entry] } });

export const claudePlugin = {
  name,
  version,
  description,
  author,
  license,
  mcpServers: started(`\${CLAUDE_PLUGIN_ROOT}/${ENTRY}`),
};

export const claudeMarketplace = {
  name,
  owner: author,
  metadata: { description },
  plugins: [{ name, source: './', description }],
};

export const geminiExtension = {
  name,
  version,
  description,
  mcpServers: started(`\${extensionPath}/${ENTRY}`.replaceAll('/', '${/}')),
};

export const registryEntry = {
  $schema: 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json',
  name: mcpName,
  title,
  description,
  version,
  packages: [
    {
      registryType: 'npm',
      identifier: name,
      version,
      transport: { type: 'stdio' },
      packageArguments: [
        { type: 'named', name: '--preset', description: PRESET, choices: presets },
        { type: 'named', name: '--allow', description: FOLDERS, format: 'filepath', isRepeated: true },
      ],
    },
  ],
};
