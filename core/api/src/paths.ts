import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { errorCode, ToolError } from './errors';

const MAX_LINKS = 40;

/** Expands a leading `~` and makes the path absolute. */
export function absolutePath(path: string, base: string = process.cwd()): string {
  const tilde = process.platform === 'win32' ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/;
  return resolve(
    base,
    path.replace(tilde, () => homedir()),
  );
}

/** The two disk calls that {@link realPath} makes. */
export interface LinkReader {
  realpath(path: string): string | Promise<string>;
  readlink(path: string): string | Promise<string>;
}

/** Where an absolute path leads, even if its end does not exist yet or is a dangling link. */
export async function realPath(absolute: string, disk: LinkReader = fs.promises): Promise<string> {
  let links = 0;
  const follow = async (path: string): Promise<string> => {
    try {
      return await disk.realpath(path);
    } catch (error) {
      // On a Windows RAM disk, every path fails with EISDIR.
      if (!['ENOENT', 'ENOTDIR', 'EACCES', 'EISDIR'].includes(errorCode(error) ?? '')) throw error;
    }
    if (dirname(path) === path) return path;
    const parent = await follow(dirname(path));
    const candidate = join(parent, basename(path));
    let target: string;
    try {
      target = await disk.readlink(candidate);
    } catch {
      return candidate;
    }
    if (++links > MAX_LINKS) throw new ToolError(`ELOOP: too many links in '${absolute}'`, { code: 'ELOOP' });
    return follow(resolve(parent, target));
  };
  return follow(absolute);
}

/** Whether `path` is `folder` or lies in it, by the platform's rules for case, drives and shares. Reads no disk. */
export function isInside(folder: string, path: string, platform: string = process.platform): boolean {
  const root = comparable(folder, platform);
  const inner = comparable(path, platform);
  return inner === root || inner.startsWith(`${root}/`);
}

function comparable(path: string, platform: string): string {
  let text = path;
  if (platform === 'win32') {
    text = text
      .replaceAll('\\', '/')
      .replace(/^\/\/[?.]\/UNC\//i, '//')
      .replace(/^\/\/[?.]\//, '');
  }
  if (platform === 'darwin') text = text.normalize('NFC');
  if (platform === 'win32' || platform === 'darwin') text = text.toLowerCase();
  return text.endsWith('/') ? text.slice(0, -1) : text;
}
