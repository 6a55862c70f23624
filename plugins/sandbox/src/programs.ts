import { realpath } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { isWithin } from './folders';

/** A program on the server's PATH that no command could have put there. */
export async function findTrusted(name: string, writable: readonly string[]): Promise<string | undefined> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const files = (await Promise.all(folders.map((folder) => realpath(join(folder, name)).catch(() => [])))).flat();
  return files.find((file) => file === `/usr/bin/${name}`) ?? files.find((file) => !isWithin(writable, file));
}
