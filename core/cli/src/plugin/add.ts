import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { absolutePath, errorMessage, ToolError, withDeadline, type Plugin } from '@deskhand/api';
import { saveSetting } from '@deskhand/kernel/config/save';
import { addedPlugins, pluginsFolder } from '@deskhand/kernel/host/added-plugins';
import { checkShape } from '@deskhand/kernel/host/check-shape';
import { PluginFault } from '@deskhand/kernel/host/loaded-plugin';
import { START_DEADLINE_MS } from '@deskhand/kernel/host/plugin-set';
import { importPlugin } from '@deskhand/kernel/host/resolve-plugin';
import { Kernel } from '@deskhand/kernel/kernel';
import { locationsOf, type KernelOptions } from '@deskhand/kernel/kernel-options';
import type { CliContext } from '../context';
import { RESTART_NOTE } from '../terminal';
import { entryFor, nameOfEntry } from './entry';
import { installInto } from './install';

const SCRATCH_PREFIX = '.install-';
const ABANDONED_AFTER_MS = 3_600_000;

export async function addPlugin(context: CliContext, given: string): Promise<void> {
  const { options } = context;
  const spec = npmSpec(options, given);
  const { userFile } = locationsOf(options);
  const plugin = await install(options, spec).catch((error: unknown) => {
    throw new ToolError(`${errorMessage(error)}\nNothing was added.`);
  });

  const entry = entryFor(plugin.name);
  await saveSetting(userFile, 'extraPlugins', (stored) => {
    const entries: unknown[] = [stored ?? []].flat();
    return entries.some((own) => nameOfEntry(own) === entry) ? entries : [...entries, entry];
  }).catch((error: unknown) => {
    throw new ToolError(`The plugin is installed, but "${entry}" is not yet in extraPlugins: ${errorMessage(error)}`);
  });
  const replaces = Object.hasOwn(options.shipped, plugin.name) ? ', in place of the shipped one' : '';
  context.print(`Added the plugin "${plugin.name}" ${plugin.version}${replaces}. ${RESTART_NOTE}`);
  context.print(`  Tools: ${plugin.tools?.map(({ name }) => name).join(', ') || 'none that this config serves'}`);
  context.print(`  Installed in: ${join(pluginsFolder(userFile), plugin.name)}`);
}

function npmSpec({ shipped }: KernelOptions, given: string): string {
  const path = absolutePath(given);
  const stats = given === '' ? undefined : statSync(path, { throwIfNoEntry: false });
  const isTarball = /\.(tgz|tar|tar\.gz)$/.test(given);
  if (stats?.isDirectory() ? existsSync(join(path, 'package.json')) : stats && isTarball) return path;
  if (/^[.~]|^$/.test(given) || isAbsolute(given) || (isTarball && !given.includes('://'))) {
    const cure = stats?.isFile() ? 'To load a single module, list it in extraPlugins.' : 'Check the path.';
    throw new ToolError(`${path} is not a tarball or a folder with a package.json. ${cure}`);
  }
  if (/^deskhand(@|$)/.test(given)) throw new ToolError('That is Deskhand itself, not a plugin.');
  if (Object.hasOwn(shipped, given)) {
    throw new ToolError(
      `"${given}" ships with Deskhand. The settings "plugins" and "disabledPlugins" turn it on and off.`,
    );
  }
  return given;
}

/** Puts the plugin in its folder, or leaves everything as it was, an earlier version included. */
async function install(options: KernelOptions, spec: string): Promise<Plugin> {
  const { userFile } = locationsOf(options);
  mkdirSync(pluginsFolder(userFile), { recursive: true, mode: 0o700 });
  const parent = realpathSync(pluginsFolder(userFile));
  removeAbandoned(parent);
  const scratch = mkdtempSync(join(parent, SCRATCH_PREFIX));
  const [staged, previous] = [join(scratch, 'new'), join(scratch, 'old')];
  try {
    mkdirSync(staged);
    const { packageName, file } = await installInto(staged, spec);
    const name = await nameOfPlugin(packageName, file);
    const folder = join(parent, name);
    if (existsSync(folder)) {
      checkSamePackage(userFile, name, packageName);
      renameSync(folder, previous);
    }
    try {
      renameSync(staged, folder);
      return await trialStart(options, name, folder);
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      if (existsSync(previous)) renameSync(previous, folder);
      throw error;
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** What an interrupted install left. */
function removeAbandoned(parent: string): void {
  for (const name of readdirSync(parent).filter((own) => own.startsWith(SCRATCH_PREFIX))) {
    const { mtimeMs = Date.now() } = statSync(join(parent, name), { throwIfNoEntry: false }) ?? {};
    if (Date.now() - mtimeMs > ABANDONED_AFTER_MS) rmSync(join(parent, name), { recursive: true, force: true });
  }
}

async function nameOfPlugin(packageName: string, file: string): Promise<string> {
  const late = () => new Error(`it took more than ${START_DEADLINE_MS / 1000} s`);
  const exported = await withDeadline(importPlugin(file), START_DEADLINE_MS, late).catch((error: unknown) => {
    throw new PluginFault(packageName, `failed to load: ${errorMessage(error)}`);
  });
  return checkShape(packageName, exported).name;
}

function checkSamePackage(userFile: string, name: string, packageName: string): void {
  const present = addedPlugins(userFile).find((own) => own.name === name);
  if (present?.packageName === packageName) return;
  throw new ToolError(
    present
      ? `The plugin "${name}" is already installed from ${present.packageName}. Run "deskhand plugin remove ${name}" first.`
      : `${join(pluginsFolder(userFile), name)} exists, and "plugin add" did not make it. Move it away first.`,
  );
}

/** Starts the server as it will be, before the config names the plugin. */
async function trialStart(options: KernelOptions, name: string, folder: string): Promise<Plugin> {
  const kernel = await Kernel.start({ ...options, flags: { ...options.flags, extraPlugins: [entryFor(name)] } });
  await kernel.stop();
  const loaded = kernel.plugins.find(({ place }) => place === folder);
  if (loaded) return loaded.plugin;
  const { store, warnings } = kernel;
  const key = store.settings.disabledPlugins.includes(name) ? 'disabledPlugins' : 'extraPlugins';
  throw new ToolError(
    warnings.find((warning) => warning.includes(`"${name}"`) || warning.includes(entryFor(name))) ??
      `The plugin "${name}" would not be loaded, because of ${key} in ${store.sourceOf(key)}.`,
  );
}
