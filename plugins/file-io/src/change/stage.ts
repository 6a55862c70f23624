import type { Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResolvedPath } from '@deskhand/api';
import { isUntouched, type Disk } from '../disk/disk';
import type { OpenFile } from '../disk/open-file';
import { changedMeanwhile, explain, hasCode } from '../errors';
import { readWhole, withFile } from '../read';
import { overwrite } from './in-place';
import type { Transaction } from './transaction';

/** The largest file that can be rewritten, since its old and new bytes are held in memory. */
const MAX_UPDATE_BYTES = 256 * 1024 * 1024;
/** On Windows, virus scanners and indexers hold a new file open for a moment. */
const RENAME_PAUSES_MS = process.platform === 'win32' ? [10, 50, 200] : [];

/** A file as it was read. */
export interface Snapshot {
  readonly bytes: Uint8Array;
  readonly stats: Stats;
}

/** New content for a file, ready to take the place of the old. */
export interface Staged {
  readonly path: ResolvedPath;
  readonly old: Snapshot | undefined;
  readonly bytes: Uint8Array;
  /** The finished sibling; absent when the file must be written in place. */
  readonly temporary: string | undefined;
}

export async function takeSnapshot(disk: Disk, path: ResolvedPath): Promise<Snapshot | undefined> {
  if (!(await disk.lstat(path.real))) return undefined;
  return withFile(disk, path, async (file, stats) => ({
    stats,
    bytes: await readWhole(file, stats, path, MAX_UPDATE_BYTES),
  }));
}

export async function stage(
  transaction: Transaction,
  path: ResolvedPath,
  old: Snapshot | undefined,
  bytes: Uint8Array,
) {
  const { disk } = transaction;
  const inPlace: Staged = { path, old, bytes, temporary: undefined };
  try {
    // A rename would replace even a read-only file.
    if (old) await disk.checkWritable(path.real);
    if (old && old.stats.nlink > 1) return inPlace;
    const temporary = await transaction.temporaryBeside(path.real);
    const write = async (file: OpenFile) => {
      await file.write(bytes);
      if (old) await copyOwnerAndMode(file, old.stats);
      await file.sync();
    };
    try {
      await disk.using(temporary, 'create', write, old ? 0o600 : 0o666);
    } catch (error) {
      // The folder takes no new file, or we may not give one the same owner.
      if (old && hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'EINVAL', 'ENOENT', 'ENOTSUP')) return inPlace;
      throw error;
    }
    return { ...inPlace, temporary };
  } catch (error) {
    throw explain(error, path.absolute);
  }
}

/** Makes all of the writes or none. Those in place go first, being the ones that can still run out of space. */
export async function commit(transaction: Transaction, writes: readonly Staged[]): Promise<void> {
  const { disk } = transaction;
  for (const { path, old } of writes) {
    if (!isUntouched(old?.stats, await disk.lstat(path.real))) throw changedMeanwhile(path.given);
  }
  for (const write of writes.toSorted((a, b) => Number(!!a.temporary) - Number(!!b.temporary))) {
    await land(transaction, write).catch((error: unknown) => {
      throw explain(error, write.path.absolute);
    });
    transaction.onFailure(() => restore(transaction, write));
  }
}

async function land({ disk, claim, context }: Transaction, { path, old, bytes, temporary }: Staged): Promise<void> {
  context.lineIndexes.forget(path.real);
  try {
    if (temporary) return await renamePatiently(disk, temporary, path.real);
  } catch (error) {
    // The file is a mount point, or on Windows is open in another program.
    if (!old || !hasCode(error, 'EBUSY', 'EXDEV', 'EPERM', 'EACCES')) throw error;
  }
  if (old) await overwrite(disk, claim, { path: path.real, offset: 0, before: old.bytes, after: bytes });
}

async function restore(transaction: Transaction, { path, old }: Staged): Promise<void> {
  const { disk } = transaction;
  if (!old) return disk.unlink(path.real);
  await land(transaction, await stage(transaction, path, await takeSnapshot(disk, path), old.bytes));
}

async function renamePatiently(disk: Disk, from: string, to: string): Promise<void> {
  for (const pause of RENAME_PAUSES_MS) {
    try {
      return await disk.rename(from, to);
    } catch (error) {
      if (!hasCode(error, 'EBUSY', 'EPERM', 'EACCES')) throw error;
      await sleep(pause);
    }
  }
  await disk.rename(from, to);
}

/** The mode comes last, because a change of owner clears the set-id bits. */
async function copyOwnerAndMode(file: OpenFile, { uid, gid, mode }: Stats): Promise<void> {
  const own = await file.stat();
  if (own.uid !== uid || own.gid !== gid) await file.chown(uid, gid);
  if (own.mode !== mode) await file.chmod(mode & 0o7777);
}
