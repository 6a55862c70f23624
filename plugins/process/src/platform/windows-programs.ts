import { execFile } from 'node:child_process';
import { win32 } from 'node:path';
import { promisify } from 'node:util';

export function runSystemProgram(name: string, args: string[]) {
  const file = win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
  return promisify(execFile)(file, args, { windowsHide: true, timeout: 20_000, maxBuffer: 64_000_000 });
}

/** For a script that prints JSON. */
export async function askPowerShell<T>(script: string): Promise<T> {
  const args = ['-NoProfile', '-Command', script];
  const { stdout } = await runSystemProgram('WindowsPowerShell\\v1.0\\powershell.exe', args);
  return JSON.parse(stdout) as T;
}
