import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, root } from '../lib/workspace.js';

export const SYSTEMS = ['darwin', 'linux', 'win32'];
/** A bundle is chosen by system and not by processor, so it holds both. */
const PROCESSORS = ['x64', 'arm64'];
/** sharp stays out: it is 19 MB a processor, and images work without it. */
const WITH_BINARIES = ['@vscode/ripgrep', '@lydell/node-pty'];

export function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
}

/** Lays out a server in `folder` that runs on these systems with no install step. */
export function stageServer(folder, systems) {
  const { name, version, type } = readJson(root, 'package.json');
  for (const entry of ['dist', 'config', 'LICENSE'])
    cpSync(join(root, entry), join(folder, entry), { recursive: true });
  const suffixes = systems.flatMap((system) => PROCESSORS.map((processor) => `-${system}-${processor}`));
  const dependencies = WITH_BINARIES.flatMap((library) => {
    const { version: own, optionalDependencies } = readJson(root, 'node_modules', library, 'package.json');
    const builds = Object.entries(optionalDependencies).filter(([build]) =>
      suffixes.some((end) => build.endsWith(end)),
    );
    return [[library, own], ...builds];
  });
  writeJson(join(folder, 'package.json'), { name, version, type, dependencies: Object.fromEntries(dependencies) });
  // Without --force, npm refuses the builds for other systems than this one.
  execSync('npm install --force --ignore-scripts --omit=optional --no-package-lock --no-audit --loglevel=error', {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  // It would name the registry that this machine uses.
  rmSync(join(folder, 'node_modules/.package-lock.json'), { force: true });
}
