import { access, constants, copyFile, lstat, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GIT_FRONT } from './git-front-script';
import type { Replacement } from './ssh';

/** It is covered rather than outranked on the PATH, since build tools store the path of the git that they find. */
const GIT = '/usr/bin/git';
const BASH = '/bin/bash';
/** On the untracked files that are kept safe for one call. The size counts only where they must be copied. */
const LIMITS = 'maxFiles=2000 maxMegabytes=100';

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
      const script = `#!${BASH} -p\nreal=${quote(real)} ${LIMITS} places=(${places.map(quote).join(' ')})\n`;
      const front = await this.once(script, support, (file) => writeFile(file, script + GIT_FRONT, { mode: 0o500 }));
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
