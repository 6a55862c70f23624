import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, type KnownErrorCode } from '@deskhand/toolkit';
import {
  MODE_BITS,
  pacer,
  SET_ID_BITS,
  type Disk,
  type OpenFile,
  copyAcls,
  sha256,
  unsupported,
  withoutGroupPrivilege,
} from '@deskhand/toolkit/disk';
import { changedMeanwhile, explain } from '../errors';
import { flush } from '../journal/flush';
import type { PendingRecord } from '../journal/journal';
import { checkRemovable, checkUntouched, isSameEntry, readTree, unsupportedTree } from './tree';
import type { Tree, TreeEntry, TreeReader } from './tree';

/** On Windows, virus scanners and indexers hold a new file open for a while. Clients give a call about a minute. */
const BUSY_RETRY_MS = process.platform === 'win32' ? 30_000 : 0;
const CHUNK_BYTES = 1024 * 1024;
/** Flushing as we go keeps the last flush of a large file, on a slow disk, within the deadline. */
const CHUNKS_PER_FLUSH = 32;
let zeros: Buffer | undefined;

export interface Mover extends TreeReader {
  readonly record: PendingRecord;
  /** Lines for the reply. */
  readonly notes: string[];
}

interface CopyOptions {
  /** The copy will replace the original, so it gets its owner, times and inner hard links too. */
  readonly exact: boolean;
  /** Flush the copy, because the original or a file that it replaces is about to be removed. */
  readonly durable: boolean;
}

/** Moves a file, link or folder to a free path. Between file systems, the original goes only once a whole copy is there. */
export async function moveTree(mover: Mover, from: string, to: string): Promise<void> {
  const { disk } = mover;
  try {
    const sameMount = disk.mounts.of(dirname(from)) === disk.mounts.of(dirname(to));
    if (sameMount || process.platform !== 'linux') return await renameToFree(disk, from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) throw error;
  }
  const tree = await readTree(mover, from);
  if (!tree) throw changedMeanwhile(from);
  await checkRemovable(mover, tree);
  const copy = await copyBeside(mover, tree, to, { exact: true, durable: true });
  await renameToFree(disk, copy, to);
  await flush(disk, [dirname(to)]);
  await checkUntouched({ disk }, tree).catch(async (error: unknown) => {
    await disk.removeTree(to);
    throw error;
  });
  await hideTree(disk, from, await mover.record.temporaryBeside(from, originalEnding(from)));
  const user = process.getuid?.();
  if (user && tree.entries.some(({ uid }) => uid !== user)) {
    mover.notes.push(`Only root can keep an owner across file systems, so ${from} has lost its owner.`);
  }
}

/** How the temporary name ends that a moved original has until its change is complete. A rollback finds it by this. */
export const originalEnding = (path: string) => `-${sha256(Buffer.from(path)).slice(0, 12)}.tmp`;

/** Renames a tree to a temporary name before it is removed, so that a kill cannot leave it half deleted. */
export async function hideTree(disk: Disk, path: string, temporary: string): Promise<void> {
  try {
    await renameToFree(disk, path, temporary);
  } catch (error) {
    // overlayfs cannot rename a folder of its lower layer, and a full disk may have no room for a new name.
    if (!hasCode(error, 'EXDEV', 'ENOSPC', 'EDQUOT')) throw error;
    await disk.removeTree(path);
  }
}

function renameToFree(disk: Disk, from: string, to: string): Promise<void> {
  return retryWhileBusy(['EBUSY', 'EPERM', 'EACCES'], async () => {
    if ((await disk.lstat(to)) && !(await isSameEntry(disk, from, to))) throw changedMeanwhile(to);
    await disk.rename(from, to);
  });
}

/** Tries again while a call fails with one of these codes, where that may mean that another program has the file. */
export async function retryWhileBusy<T>(codes: readonly KnownErrorCode[], attempt: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + BUSY_RETRY_MS;
  for (let pause = 10; ; pause = Math.min(2 * pause, 500)) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() >= deadline || !hasCode(error, ...codes)) throw error;
      await sleep(pause);
    }
  }
}

/** Copies a tree, with its modes and with links as links, to a temporary name beside `to`. Returns that name. */
export async function copyBeside(mover: Mover, tree: Tree, to: string, options: CopyOptions): Promise<string> {
  const temporary = await mover.record.temporaryBeside(to);
  await copyTree(mover, tree, temporary, options).catch(async (error: NodeJS.ErrnoException) => {
    // Taking back earlier steps may need the space.
    await mover.disk.removeTree(temporary).catch(() => {});
    throw error.syscall === 'read' || error.path?.startsWith(temporary) === false ? error : explain(error, to);
  });
  return temporary;
}

async function copyTree(mover: Mover, tree: Tree, target: string, options: CopyOptions) {
  const { disk, call } = mover;
  if (tree.entries.some(({ kind }) => kind === 'other'))
    throw unsupportedTree(tree.root, 'is or holds a FIFO, socket or device');
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const firstNames = new Map<string, string>();
  const pace = pacer(call?.signal);
  const owned = new Set<TreeEntry>();
  const links = tree.entries.filter(({ kind }) => kind === 'link');
  for (const entry of tree.entries.filter(({ kind }) => kind !== 'link')) {
    await pace();
    const [from, to] = [join(tree.root, entry.name), join(target, entry.name)];
    const inode = `${entry.dev}:${entry.ino}`;
    const twin = firstNames.get(inode);
    if (entry.kind === 'directory') await disk.mkdir(to, { mode: 0o700 });
    else if (!twin || !(await disk.tryLink(twin, to))) {
      await disk.using(from, 'read', (source) =>
        disk.using(to, 'create', (copy) => copyBytes(source, copy, entry.size, buffer, options, pace), 0o600),
      );
    }
    if (options.exact && entry.kind === 'file' && entry.nlink > 1) firstNames.set(inode, to);
    if (await copyOwner(disk, entry, to, options)) owned.add(entry);
  }
  // Copying an ACL also copies the mode, which is safe only on an entry that has its original's owner or group.
  const safe = tree.entries.every((entry) => entry.kind === 'link' || mayTakeMode(entry, owned.has(entry), options));
  const hasAcls = safe && links[0]?.name !== '' && (await copyAcls(tree.root, target, options.exact));
  for (const entry of links) {
    const [text, to] = [await disk.readlink(join(tree.root, entry.name)), join(target, entry.name)];
    // Copying the ACLs may have made the link already.
    if (!(await disk.lstat(to))) await disk.call(to, (calls) => calls.symlink(text, to));
    await copyOwner(disk, entry, to, options);
  }

  let narrowed = false;
  // Inside out, so that a read-only folder is closed, and its time set, after it has been filled.
  for (const entry of tree.entries.toReversed()) {
    await pace();
    const path = join(target, entry.name);
    // Set-id bits must not pass to another owner.
    const full = entry.mode & (options.exact && owned.has(entry) ? MODE_BITS : entry.kind === 'file' ? 0o777 : 0o1777);
    const mode = hasAcls || entry.kind === 'link' ? full : withoutGroupPrivilege(full);
    narrowed ||= mode !== full;
    if (entry.kind === 'directory' && options.durable) await flush(disk, [path]);
    if (entry.kind !== 'link') await disk.chmod(path, mode).catch(unsupported);
    const times = [new Date(entry.atimeMs), new Date(Math.round(entry.mtimeMs))] as const;
    if (options.exact) await disk.call(path, (calls) => calls.lutimes(path, ...times)).catch(unsupported);
  }
  if (narrowed) {
    mover.notes.push(
      `The group or ACL of ${tree.root} could not be copied, so its group has no more rights than others.`,
    );
  }
}

/** In chunks, so that a copy can be cancelled. Chunks of zeros are skipped, so that a sparse file stays sparse. */
async function copyBytes(
  source: OpenFile,
  target: OpenFile,
  size: number,
  buffer: Buffer,
  { durable }: CopyOptions,
  pace: () => Promise<void>,
): Promise<void> {
  for (let chunk = 1, at = 0; at < size; chunk++, at += CHUNK_BYTES) {
    await pace();
    const bytes = await source.readInto(buffer.subarray(0, size - at), at);
    if (at + CHUNK_BYTES >= size || !bytes.equals((zeros ??= Buffer.alloc(CHUNK_BYTES)))) await target.write(bytes, at);
    if (durable && chunk % CHUNKS_PER_FLUSH === 0) await target.sync();
  }
  if (durable) await target.sync();
}

function mayTakeMode({ kind, mode }: TreeEntry, owned: boolean, { exact }: CopyOptions): boolean {
  if (kind === 'file' && mode & SET_ID_BITS) return owned && exact;
  return owned || mode === withoutGroupPrivilege(mode);
}

/** A plain copy belongs to us, and takes the original's group only where that has rights of its own. */
async function copyOwner(disk: Disk, { uid, gid, mode }: TreeEntry, path: string, { exact }: CopyOptions) {
  if (!exact && mode === withoutGroupPrivilege(mode)) return false;
  return disk.call(path, (calls) => calls.lchown(path, exact ? uid : -1, gid).then(() => true, unsupported));
}
