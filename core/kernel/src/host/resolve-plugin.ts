import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { moduleResolve } from 'import-meta-resolve';
import { absolutePath } from '@deskhand/api';
import { addedPlugins } from './added-plugins';

/** The module that a package name, folder or file stands for, seen from `base`, and the place that holds its code. */
export function resolvePlugin(specifier: string, base: string): { file: string; place: string } {
  const isPath = /^[.~]/.test(specifier) || isAbsolute(specifier);
  const path = isPath ? realpathSync(absolutePath(specifier, base)) : importFrom(base, specifier);
  if (statSync(path).isDirectory()) return { file: entryOf(path), place: path };
  return { file: path, place: isPath ? path : packageFolderOf(path) };
}

/** Also finds a package that "plugin add" installed, so that a team's file can name what each member adds. */
export function findPlugin(specifier: string, base: string, userFile: string): ReturnType<typeof resolvePlugin> {
  const added = addedPlugins(userFile).find(({ packageName }) => packageName === specifier);
  return resolvePlugin(added?.folder ?? specifier, base);
}

/** A module's default export. CommonJS compiled from an ES module nests it. */
export async function importPlugin(file: string): Promise<unknown> {
  const module = (await import(pathToFileURL(file).href)) as { default?: { default?: unknown } };
  return module.default?.default ?? module.default;
}

function importFrom(folder: string, specifier: string): string {
  const parent = pathToFileURL(join(folder, 'package.json'));
  return fileURLToPath(moduleResolve(specifier, parent, new Set(['node', 'import'])));
}

function entryOf(folder: string): string {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<string, string>;
  return manifest.exports && manifest.name
    ? importFrom(folder, manifest.name)
    : join(folder, manifest.main ?? 'index.js');
}

function packageFolderOf(path: string): string {
  const folder = dirname(path);
  return folder === path || existsSync(join(folder, 'package.json')) ? folder : packageFolderOf(folder);
}
