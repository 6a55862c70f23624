import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/*
 * "plugin add" gives each plugin an npm project of its own, `plugins/NAME` beside the user's config.
 * So one install never disturbs another, and a failed one is just a folder to delete.
 */

/** What marks such a project, in its package.json. */
export interface InstallMark {
  readonly deskhandInstall: {
    readonly version: 1;
    readonly package: string;
    /** A hash of each package as it was installed. Installs by Deskhand 0.1 have none. */
    readonly files?: Readonly<Record<string, string>>;
    /** Its install scripts were run. */
    readonly scripts?: boolean;
  };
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

export function markIn(folder: string): InstallMark['deskhandInstall'] | undefined {
  try {
    return (JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Partial<InstallMark>).deskhandInstall;
  } catch {
    return undefined;
  }
}
