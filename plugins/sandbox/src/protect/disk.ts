import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';

const MAX_BYTES = 1_000_000;
const O_PATH = 0o10000000;
const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR } = fs.constants;

export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const statsOf = (path: string) => attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }));
export const realOf = (path: string) => (statsOf(path) ? attempt(() => fs.realpathSync.native(path)) : undefined);

/** A small plain file's bytes, one to a character. It never waits on a FIFO. */
export function readSmall(path: string): string | undefined {
  const descriptor = statsOf(path) && attempt(() => fs.openSync(path, O_RDONLY | O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  try {
    const stats = fs.fstatSync(descriptor);
    return stats.isFile() && stats.size <= MAX_BYTES ? fs.readFileSync(descriptor, 'latin1') : undefined;
  } finally {
    fs.closeSync(descriptor);
  }
}

export const asUtf8 = (bytes: string) => Buffer.from(bytes, 'latin1').toString();

/** Changes files that commands are changing too, without being led out of the sandbox by a link. */
export class CarefulWriter {
  constructor(private readonly isWritable: (real: string) => boolean) {}

  /** Renames an entry, and returns its new name. */
  setAside(path: string): string | undefined {
    return this.inFolderOf(path, (entry) => {
      let suffix = '.blocked';
      for (let count = 2; statsOf(entry + suffix); count++) suffix = `.${count}.blocked`;
      fs.renameSync(entry, entry + suffix);
      return basename(path) + suffix;
    });
  }

  /** Replaces a file's text in place, provided that it is still `before`. */
  rewrite(path: string, before: string, after: string): void {
    this.inFolderOf(path, (entry) => {
      const descriptor = fs.openSync(entry, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
      try {
        if (fs.readFileSync(descriptor, 'latin1') !== before) throw new Error('it keeps changing');
        fs.ftruncateSync(descriptor, fs.writeSync(descriptor, after, 0, 'latin1'));
      } finally {
        fs.closeSync(descriptor);
      }
    });
  }

  /** On Linux the folder is held open, so that it is the one that was checked. */
  private inFolderOf<T>(path: string, change: (entry: string) => T): T | undefined {
    const isLinux = process.platform === 'linux';
    const descriptor = fs.openSync(dirname(path), O_DIRECTORY | (isLinux ? O_PATH : O_RDONLY));
    try {
      const folder = isLinux ? `/proc/self/fd/${descriptor}` : dirname(path);
      if (!this.isWritable(join(fs.realpathSync.native(folder), basename(path)))) return undefined;
      const { mode } = fs.fstatSync(descriptor);
      if ((mode & 0o700) !== 0o700) fs.chmodSync(folder, mode | 0o700);
      return change(join(folder, basename(path)));
    } finally {
      fs.closeSync(descriptor);
    }
  }
}
