import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ToolError } from '@deskhand/api';
import type { InstallMark } from '@deskhand/kernel/host/added-plugins';
import { resolvePlugin } from '@deskhand/kernel/host/resolve-plugin';
import { CODE_DIRECTORY, VERSION } from '@deskhand/kernel/product';
import { npm } from './npm';

/** Installs one package into an empty folder. */
export async function installInto(folder: string, spec: string): Promise<{ packageName: string; file: string }> {
  writeApiPackage(join(folder, 'api'));
  // Whatever version of "deskhand" a package asks for, it gets this one, and never a stranger's from the registry.
  writeManifest(folder, {
    private: true,
    dependencies: { deskhand: 'file:api' },
    overrides: { deskhand: '$deskhand' },
  });
  // A copy rather than a link, so that an agent that may edit the source folder cannot change what the server runs.
  await npm(
    [
      'install',
      '--prefix',
      folder,
      '--global=false',
      '--install-links',
      '--omit=dev',
      '--save-prod',
      '--save',
      '--',
      spec,
    ],
    folder,
  );

  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { dependencies?: object };
  const packageName = Object.keys(manifest.dependencies ?? {}).find((name) => name !== 'deskhand');
  if (!packageName) throw new ToolError(`${spec} is Deskhand itself, not a plugin.`);
  const file = entryModule(folder, packageName);
  const mark: InstallMark = { deskhandInstall: { version: 1, package: packageName } };
  writeManifest(folder, { ...manifest, main: relative(folder, file).replaceAll('\\', '/'), ...mark });
  return { packageName, file };
}

function entryModule(folder: string, packageName: string): string {
  try {
    return resolvePlugin(packageName, folder).file;
  } catch {
    throw new ToolError(`The package ${packageName} has no module to load. Scripts are not run, so build it first.`);
  }
}

/** `deskhand/plugin`, for a plugin that imports it instead of bundling it. */
function writeApiPackage(folder: string): void {
  mkdirSync(folder);
  cpSync(join(CODE_DIRECTORY, 'plugin.js'), join(folder, 'plugin.js'));
  writeManifest(folder, { name: 'deskhand', version: VERSION, type: 'module', exports: { './plugin': './plugin.js' } });
}

function writeManifest(folder: string, manifest: object): void {
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}
