import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '@deskhand/api';
import { MARKER_VARIABLE } from './platform';

/** A Node that runs scripts. Inside an Electron app, `process.execPath` would open the app instead. */
export function findNode({ PATH = '' }: Environment): string | undefined {
  if (!process.versions.electron) return process.execPath;
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, process.platform === 'win32' ? 'node.exe' : 'node')).find(existsSync);
}

export const needsNode = (feature: string) =>
  `${feature} needs Node.js, and this client's built-in one cannot run scripts. The user can install Node.js and restart the client.`;

/** For a helper process, which is no part of any command's tree and must not load or debug what the server does. */
export function helperEnvironment(): Environment {
  const { DESKHAND_TOKEN: _token, NODE_OPTIONS: _options, [MARKER_VARIABLE]: _marker, ...rest } = process.env;
  return rest;
}
