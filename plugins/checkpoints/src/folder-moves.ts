// Follows the folders that are not looked into, such as `node_modules`, by their inode.
import { Disk, isFolder } from '@deskhand/toolkit/disk';
import type { Run } from './run';
import { CLOCK_LAG_MS, type Change } from './snapshot';

const disk = new Disk();

/** Whether one skipped folder has taken the name of another. */
export const isReplaced = ({ before, after }: Change) =>
  !!before?.skipped && !!after?.skipped && before.ino !== after.ino;

/** The moves that can be taken back, each as the changes at its destination and at its source. */
export async function findFolderMoves(
  changes: readonly Change[],
  { places, startedAt }: Pick<Run, 'places' | 'startedAt'>,
) {
  const sources = changes.filter((change) => (change.before?.skipped && !change.after) || isReplaced(change));
  const gone = new Map(sources.filter(({ path }) => places.mayCopy(path)).map((own) => [own.before?.ino, own]));
  const sourceOf = new Map<Change, Change>();
  for (const change of changes) {
    const { path, before, after } = change;
    const source = (!before || isReplaced(change)) && isFolder(after) && after?.ino && gone.get(after.ino);
    if (!source || !places.mayCopy(path)) continue;
    // A new folder often gets the inode number of one that has just been removed.
    const born = (await disk.lstatAll([path]))[0]?.birthtimeMs || Infinity;
    if (source.before?.mtimeMs === after?.mtimeMs || born <= startedAt - CLOCK_LAG_MS) sourceOf.set(change, source);
  }
  // Whatever has taken a folder's old name must go back too.
  const canGoBack = (start: Change) => {
    let source = sourceOf.get(start);
    for (let hops = sourceOf.size; source?.after && source !== start && hops > 0; hops--) source = sourceOf.get(source);
    return !!source;
  };
  return [...sourceOf].filter(([change]) => canGoBack(change));
}
