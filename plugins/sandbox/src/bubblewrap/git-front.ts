import { access, constants, copyFile, lstat, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import SCRIPT from './git-front.sh';
import type { Replacement } from './ssh';

/** It is covered rather than outranked on the PATH, since build tools store the path of the git that they find. */
const GIT = '/usr/bin/git';
const BASH = '/bin/bash';

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Puts a script in front of the system's git, which lets it move between commits that differ in a protected file. */
export class GitFronts {
  private readonly made = new Map<string, Promise<string>>();

  async of(protectedPlaces: readonly string[], support: string): Promise<Replacement[]> {
    const places = protectedPlaces.filter((path) => !/\/\.git(\/|$)|\n/.test(path));
    if (places.length === 0) return [];
    try {
      const stats = await lstat(GIT);
      if (!stats.isFile()) return [];
      const real = await this.once(`${stats.ino} ${stats.mtimeMs}`, support, (file) => copyFile(GIT, file));
      const header = `#!${BASH} -p\nreal_git=${quote(real)} protected_paths=(${places.map(quote).join(' ')})\n`;
      const front = await this.once(header, support, (file) => writeFile(file, header + SCRIPT, { mode: 0o500 }));
      // The state folder may be on a file system that runs no programs.
      await Promise.all([BASH, front].map((file) => access(file, constants.X_OK)));
      return [[front, GIT]];
    } catch {
      return [];
    }
  }

  private once(key: string, support: string, write: (file: string) => Promise<void>): Promise<string> {
    const make = async () => {
      const file = join(await mkdtemp(join(support, 'git-')), 'git');
      await write(file);
      return file;
    };
    const file = this.made.get(key) ?? make();
    this.made.set(key, file);
    return file;
  }
}
