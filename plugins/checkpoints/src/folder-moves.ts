// Follows the folders that are not looked into, such as `node_modules`, by their inode.
import { basename, join, relative } from 'node:path';
import { isInside } from '@deskhand/toolkit';
import { Disk, isFolder } from '@deskhand/toolkit/disk';
import { hasSameContent } from './copies';
import type { Run } from './run';
import { CLOCK_LAG_MS, type Change } from './snapshot';

const disk = new Disk();

/** Whether one folder has taken the name of another. */
export const isReplaced = ({ before, after }: Change) =>
  isFolder(before) && isFolder(after) && before?.ino !== after?.ino;

/** The moves that can be taken back, each as the changes at its destination and at its source. */
export async function findFolderMoves(
  changes: readonly Change[],
  { places, startedAt }: Pick<Run, 'places' | 'startedAt'>,
) {
  const sources = changes.filter((change) => (isFolder(change.before) && !change.after) || isReplaced(change));
  const gone = new Map(sources.filter(({ path }) => places.mayCopy(path)).map((own) => [own.before?.ino, own]));
  const sourceOf = new Map<Change, Change>();
  for (const change of changes) {
    const { path, before, after } = change;
    const source = (!before || isReplaced(change)) && isFolder(after) && after?.ino && gone.get(after.ino);
    if (!source || !places.mayCopy(path)) continue;
    if (!source.before?.skipped && !(await becamePackages(source, change, changes))) continue;
    // A new folder often gets the inode number of one that has just been removed.
    const born = (await disk.lstatAll([path]))[0]?.birthtimeMs || Infinity;
    if (source.before?.mtimeMs === after?.mtimeMs || born <= startedAt - CLOCK_LAG_MS) sourceOf.set(change, source);
  }
  // Whatever has taken a folder's old name must go back too, and so must a folder of files whose name it has taken.
  for (let size = Infinity; sourceOf.size < size;) {
    size = sourceOf.size;
    const moved = new Set(sourceOf.values());
    for (const [change, source] of sourceOf) {
      const isStuck = (source.after && !sourceOf.has(source)) || (change.before?.children && !moved.has(change));
      if (isStuck) sourceOf.delete(change);
    }
  }
  return [...sourceOf];
}

/**
 * Whether a folder that was looked into is now `node_modules`, with its files unchanged. Other skipped names do not
 * count: people may put their own files there, and a move keeps no copies against a later removal.
 */
async function becamePackages(source: Change, { path, after }: Change, changes: readonly Change[]): Promise<boolean> {
  if (!after?.skipped || basename(path) !== 'node_modules') return false;
  const files = changes.filter((own) => own.before && !isFolder(own.before) && isInside(source.path, own.path));
  const found = await disk.lstatAll(files.map((own) => join(path, relative(source.path, own.path))));
  return files.every(({ before }, at) => before && hasSameContent(before, found[at] ?? undefined));
}
