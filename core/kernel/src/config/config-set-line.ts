import { dirname } from 'node:path';
import type { ConfigStore } from './store';

/** The command with which a person makes a change that the agent may not. */
export function configSetLine({ locations }: ConfigStore, key: string, value: unknown): string {
  const isUsual = dirname(locations.userFile) === locations.configDirectory;
  const write = process.platform === 'win32' ? powerShellLine : posixLine;
  return write(key, JSON.stringify(value), isUsual ? undefined : locations.userFile);
}

function posixLine(key: string, json: string, configFile: string | undefined): string {
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  return `deskhand config set ${key} ${quote(json)}${configFile ? ` --config ${quote(configFile)}` : ''}`;
}

/**
 * Windows PowerShell strips the double quotes from a program's arguments, so the value goes through the pipe, which
 * there carries only ASCII. The stock execution policy refuses `deskhand.ps1`, so the line names the `.cmd`.
 */
function powerShellLine(key: string, json: string, configFile: string | undefined): string {
  const quote = (text: string) => `'${text.replace(/['‘-‛]/g, '$&$&')}'`;
  const ascii = json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${quote(ascii)} | deskhand.cmd config set ${key} --stdin${configFile ? ` --config ${quote(configFile)}` : ''}`;
}
