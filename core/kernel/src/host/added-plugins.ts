import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/*
 * "plugin add" gives each plugin an npm project of its own, `plugins/NAME` beside the user's config, whose `main` is
 * the plugin's module. So one install never disturbs another, and a failed one is just a folder to delete.
 */

/** What marks such a project, in its package.json. */
export interface InstallMark {
  readonly deskhandInstall: { readonly version: 1; readonly package: string };
}

export interface AddedPlugin {
  /** The plugin's name, which is also the folder's. */
  readonly name: string;
  readonly packageName: string;
  readonly folder: string;
}

export const pluginsFolder = (userFile: string) => join(dirname(userFile), 'plugins');

export function addedPlugins(userFile: string): AddedPlugin[] {
  const parent = pluginsFolder(userFile);
  return (existsSync(parent) ? readdirSync(parent) : []).flatMap((name) => {
    const folder = join(parent, name);
    const packageName = markIn(folder)?.package;
    return packageName ? [{ name, packageName, folder }] : [];
  });
}

function markIn(folder: string): InstallMark['deskhandInstall'] | undefined {
  try {
    return (JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Partial<InstallMark>).deskhandInstall;
  } catch {
    return undefined;
  }
}
