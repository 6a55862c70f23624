import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { absolutePath, ToolError, type Environment } from '@deskhand/api';

/** The executable file that a name or path stands for. */
export function findProgram(name: string, env: Environment, cwd: string): string | undefined {
  const variable = (wanted: string) =>
    env[wanted] ?? Object.entries(env).find(([key]) => key.toUpperCase() === wanted)?.[1] ?? '';
  const extensions = process.platform === 'win32' ? [...variable('PATHEXT').split(';'), '.exe', '.cmd', ''] : [''];
  // A relative PATH entry would let the working folder supply the program.
  const stems = /[\\/]/.test(name)
    ? [absolutePath(name, cwd)]
    : variable('PATH')
        .split(delimiter)
        .filter((folder) => isAbsolute(folder))
        .map((folder) => join(folder, name));
  return stems.flatMap((stem) => extensions.map((extension) => stem + extension)).find(isExecutable);
}

export function checkDefaultShell(shell: string): void {
  if (findProgram(shell, process.env, process.cwd())) return;
  throw new ToolError(`No program "${shell}" was found. Give a shell's name or path, without arguments.`);
}

function isExecutable(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
