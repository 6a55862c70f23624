import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '@deskhand/api';

/** A Node that runs scripts. Inside an Electron app, `process.execPath` would open the app instead. */
export function findNode({ PATH = '' }: Environment): string | undefined {
  if (!process.versions.electron) return process.execPath;
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, process.platform === 'win32' ? 'node.exe' : 'node')).find(existsSync);
}

export const needsNode = (feature: string) =>
  `${feature} needs Node.js, and this client's built-in one cannot run scripts. The user can install Node.js and restart the client.`;
