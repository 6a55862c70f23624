// npm run release -- [--out FOLDER] [--systems darwin,linux,win32]: writes every release file, and publishes nothing.
import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { packExtension } from '@anthropic-ai/mcpb/cli';
import { readJson, root } from '../lib/workspace.js';
import { claudeMarketplace, claudePlugin, desktopManifest, geminiExtension, registryEntry } from './manifests.js';
import { stageServer, SYSTEMS, writeJson } from './stage.js';
import { versionFaults } from './versions.js';

const { name, version } = readJson(root, 'package.json');
const { values } = parseArgs({
  options: {
    out: { type: 'string', default: join(root, 'release', version) },
    systems: { type: 'string', default: SYSTEMS.join() },
  },
});
const out = resolve(values.out);
const systems = values.systems.split(',');
const faults = [
  ...versionFaults(root),
  ...systems
    .filter((system) => !SYSTEMS.includes(system))
    .map((system) => `${system} is not one of ${SYSTEMS.join()}.`),
  ...(existsSync(out) && readdirSync(out).length > 0 ? [`${out} is not empty. Remove it, or give another --out.`] : []),
];
if (faults.length > 0) {
  console.error(faults.join('\n'));
  process.exit(1);
}

function packTarballs() {
  const pack = `npm pack --ignore-scripts --loglevel=error --pack-destination "${out}"`;
  execSync(`${pack} --include-workspace-root --workspace plugins`, {
    cwd: root,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

async function packDesktopBundle(system) {
  const folder = join(out, system);
  stageServer(folder, [system]);
  writeJson(join(folder, 'manifest.json'), desktopManifest(system));
  const outputPath = join(out, `${name}-${version}-${system}.mcpb`);
  // Packing validates the manifest.
  if (!(await packExtension({ extensionPath: folder, outputPath, silent: true }))) {
    throw new Error(`The bundle for ${system} was refused. See: npx mcpb validate ${folder}`);
  }
  rmSync(folder, { recursive: true });
}

function layOutClientPlugins() {
  const [claude, gemini] = [join(out, 'claude-code-plugin'), join(out, 'gemini-extension')];
  stageServer(claude, systems);
  cpSync(claude, gemini, { recursive: true });
  writeJson(join(claude, '.claude-plugin/plugin.json'), claudePlugin);
  writeJson(join(claude, '.claude-plugin/marketplace.json'), claudeMarketplace);
  writeJson(join(gemini, 'gemini-extension.json'), geminiExtension);
}

mkdirSync(out, { recursive: true });
packTarballs();
for (const system of systems) await packDesktopBundle(system);
layOutClientPlugins();
writeJson(join(out, 'server.json'), registryEntry);
console.log([`Wrote to ${out}:`, ...readdirSync(out)].join('\n  '));
