// A SQLite database is whole only with its -wal or -journal file. Parted from it, the database loses commits, and
// another one that is put in its place is overwritten by them.
import { ToolError, type ResolvedPath } from '@deskhand/api';
import { DATA_SIDE_FILES, isPendingSideFile } from '@deskhand/toolkit';
import type { Transaction } from './transaction';

const OTHER_WAYS = {
  move: 'Or move both in one move_files call, with matching names.',
  copy: 'Or copy their folder.',
  discard: 'If that data is not wanted, delete the side file first.',
};

/** Throws if a path has a side file with data in it, unless the change `takesAlong` the one with that suffix. */
export async function refusePartOfDatabase(
  { disk, policy }: Transaction,
  { real, given }: ResolvedPath,
  action: keyof typeof OTHER_WAYS,
  takesAlong?: (suffix: string) => boolean,
): Promise<void> {
  const found = await disk.lstatAll(DATA_SIDE_FILES.map((suffix) => real + suffix));
  for (const [at, suffix] of DATA_SIDE_FILES.entries()) {
    if (!found[at]?.isFile() || found[at].size === 0 || takesAlong?.(suffix)) continue;
    if (!isPendingSideFile(real, suffix, (path) => policy.allows(path, 'read'))) continue;
    const message = (await disk.lstat(real))
      ? `${given} is a SQLite database with part of its data in ${real}${suffix}. Nothing was changed. ` +
        `Close the program that uses it, or run "PRAGMA wal_checkpoint(TRUNCATE)" on it with sqlite3, then try again. ${OTHER_WAYS[action]}`
      : `${real}${suffix} is left from a SQLite database, and would damage a new ${given}. Nothing was changed. ` +
        'Move or delete it first, or choose another name.';
    throw new ToolError(message, { code: 'EBUSY' });
  }
}
