import { dirname } from 'node:path';
import type { ConfigStore } from './store';

/** The command with which a person makes a change that the agent may not. */
export function configSetLine({ locations }: ConfigStore, key: string, value: unknown): string {
  const isUsual = dirname(locations.userFile) === locations.configDirectory;
  const configFlag = isUsual ? '' : ` --config ${quote(locations.userFile)}`;
  return `deskhand config set ${key} ${quote(JSON.stringify(value))}${configFlag}`;
}

function quote(text: string): string {
  return `'${text.replaceAll("'", process.platform === 'win32' ? "''" : `'\\''`)}'`;
}
