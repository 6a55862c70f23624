import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { absolutePath, errorCode, type Environment } from '@deskhand/api';
import { StartError } from '../start-error';
import { didYouMean } from '../util/suggest';
import { lineOfKey } from './config-text';
import { environmentLayer, fileLayer, objectLayer, type Layer, type Role } from './layers';
import type { Locations } from './locations';
import { presetLayer, PRESETS } from './presets';

export const CONFIG_VERSION = 1;
const MAX_EXTENDS_DEPTH = 8;
const DESKTOP_COMMANDER_KEYS = [
  'blockedCommands',
  'allowedDirectories',
  'defaultShell',
  'fileReadLineLimit',
  'fileWriteLineLimit',
];

export interface LayerSources {
  readonly locations: Locations;
  readonly env: Environment;
  /** Settings from the command line. */
  readonly flags: Readonly<Record<string, unknown>>;
}

/** Every layer above the defaults, in the order applied. */
export async function loadLayers({ locations, env, flags }: LayerSources): Promise<Layer[]> {
  const readAll = async (files: readonly string[], role: Role) =>
    (await Promise.all(files.filter(isPresent).map((file) => readFileLayers(file, role)))).flat();

  const inherited = await readDesktopCommander(locations.desktopCommanderFile);
  const files = await readAll([locations.userFile], 'operator');
  const invocation = [environmentLayer(env), objectLayer('the command line', flags)];
  const project = await readAll(locations.projectFiles, 'project');
  const policy = await readAll(locations.policyFiles, 'policy');

  // A preset sits just under the layers that chose it, so `--preset` outranks the user's file.
  const invokedPreset = presetOf(invocation, 'operator');
  return [
    ...inherited,
    ...(invokedPreset.length > 0 ? [...files, ...invokedPreset] : [...presetOf(files, 'operator'), ...files]),
    ...invocation,
    ...project,
    ...presetOf(policy, 'policy', [...files, ...invocation]),
    ...policy,
  ];
}

/** A file that cannot be looked at counts as present: passing over it could widen the limits. */
export function isPresent(file: string): boolean {
  try {
    return statSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return errorCode(error) !== 'ENOTDIR';
  }
}

function presetOf(layers: readonly Layer[], role: Role, operators: readonly Layer[] = []): Layer[] {
  const chooser = layers.findLast((layer) => layer.get('preset') !== undefined);
  if (!chooser) return [];
  const name = String(chooser.get('preset'));
  const known = Object.keys(PRESETS);
  if (known.includes(name)) return [presetLayer(name, role, operators)];
  throw new StartError(
    `${chooser.locate('preset')}: there is no preset "${name}".${didYouMean(name, known)} The presets are ${known.join(', ')}.`,
  );
}

async function readDesktopCommander(file: string): Promise<Layer[]> {
  if (!isPresent(file)) return [];
  const { text, data } = (await import('./parse-file')).parseConfigFile(file);
  // Desktop Commander stores null for a key that was cleared.
  const kept = DESKTOP_COMMANDER_KEYS.filter((key) => data[key] !== null && data[key] !== undefined);
  return [fileLayer(file, text, Object.fromEntries(kept.map((key) => [key, data[key]])), 'operator')];
}

async function readFileLayers(file: string, role: Role, depth = 0): Promise<Layer[]> {
  const { text, data } = (await import('./parse-file')).parseConfigFile(file);
  const { $schema: _schema, configVersion = CONFIG_VERSION, extends: parents = [], ...settings } = data;
  const fault = (key: string, reason: string) => new StartError(`${file}:${lineOfKey(text, key)}: ${reason}`);
  if (configVersion !== CONFIG_VERSION) {
    throw fault('configVersion', `this Deskhand reads configVersion ${CONFIG_VERSION}. Upgrade Deskhand.`);
  }

  const layers: Layer[] = [];
  for (const parent of [parents].flat()) {
    if (role === 'project') throw fault('extends', `a project's file cannot use "extends".`);
    if (typeof parent !== 'string') throw fault('extends', '"extends" takes a path or a list of paths.');
    if (depth >= MAX_EXTENDS_DEPTH) {
      throw fault('extends', `"extends" loops, or goes more than ${MAX_EXTENDS_DEPTH} files deep.`);
    }
    const parentFile = absolutePath(parent, dirname(file));
    if (!isPresent(parentFile)) throw fault('extends', `the extended file ${parentFile} does not exist.`);
    layers.push(...(await readFileLayers(parentFile, role, depth + 1)));
  }
  return [...layers, fileLayer(file, text, settings, role)];
}
