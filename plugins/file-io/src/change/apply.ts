import type { Stats } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { ToolError, type Call, type EntryState, type FileState, type Permissions, type Step } from '@deskhand/api';
import { hasCode, ignoring, samePermissions } from '@deskhand/toolkit';
import {
  MODE_BITS,
  SET_ID_BITS,
  copyAcls,
  setPermissions,
  unsupported,
  withoutGroupPrivilege,
  sha256,
  type Disk,
  type OpenFile,
} from '@deskhand/toolkit/disk';
import { changedMeanwhile, explain, listPaths } from '../errors';
import { flush } from '../journal/flush';
import { TEMPORARY_PREFIX, type Journal, type PendingRecord } from '../journal/journal';
import { DamagedCopy, stateOf } from '../journal/store';
import { MAX_UPDATE_BYTES } from '../read';
import type { SeenFiles } from '../seen';
import { hideTree, moveTree, retryWhileBusy } from './move-tree';
import { isRunningScript } from './running-scripts';
import { hashRange } from './tree';

/** How much of a file before an append must be unchanged for the append to be undone. */
const TAIL_CONTEXT_BYTES = 64 * 1024;
const BLOCK_BYTES = 64 * 1024;

export interface ApplierOptions {
  /** Content that is in memory, by hash. The rest comes from the store. */
  readonly contents?: Map<string, Uint8Array>;
  readonly call?: Call;
  readonly seen?: SeenFiles | undefined;
  /** The name by which the agent knows a path. */
  readonly nameOf?: (path: string) => string;
}

/** Makes steps on the disk. A change, an undo, a rollback and a recovery all go through it. */
export class Applier {
  readonly disk: Disk;
  readonly call: Call | undefined;
  readonly contents: Map<string, Uint8Array>;
  /** Lines for the reply. */
  readonly notes: string[] = [];
  /** Files and folders that have yet to be flushed. */
  readonly written: string[] = [];
  private readonly permissions = new Map<string, Permissions>();

  constructor(
    readonly journal: Journal,
    readonly record: PendingRecord,
    private readonly options: ApplierOptions = {},
  ) {
    this.disk = journal.disk;
    this.call = options.call;
    this.contents = options.contents ?? new Map();
  }

  /** Lets us work in read-only folders that the steps change or remove. `finish` sets their modes. */
  async unlockFolders(steps: readonly Step[]): Promise<void> {
    for (const { path, before } of steps.toSorted((a, b) => a.path.length - b.path.length)) {
      if (before?.kind !== 'directory' || ((before.mode ?? 0o700) & 0o700) === 0o700) continue;
      const stats = await this.disk.lstat(path);
      if (stats?.isDirectory()) await this.disk.chmod(path, (stats.mode & MODE_BITS) | 0o700).catch(unsupported);
    }
  }

  /** Fails with the code `CHANGED`, having touched nothing, if the path does not hold `before`. */
  async apply({ path, before, after, from }: Step): Promise<void> {
    try {
      if (from) {
        await this.move(from, path);
        this.written.push(dirname(path), dirname(from));
        this.options.seen?.moved(from, path);
      } else if (before?.kind === 'file' && after?.kind === 'file') {
        await (after.tail ? this.changeEnd(path, before, after) : this.rewrite(path, before, after));
      } else if (before?.kind === 'directory' && after?.kind === 'directory') this.permissions.set(path, after);
      else {
        if (before) await this.remove(path, before);
        if (after) await this.create(path, after);
      }
    } catch (error) {
      if (error instanceof DamagedCopy) throw new ToolError(`The journal's copy of ${path} is gone or damaged.`);
      throw explain(error, path);
    }
  }

  /** Permissions are set last and together, since ACLs take a program to check. Until then new entries are private. */
  async finish(): Promise<void> {
    const narrowed = this.permissions.size > 0 ? await setPermissions(this.disk, this.permissions) : [];
    if (narrowed.length === 0) return;
    this.notes.push(`The owner or ACL could not be restored, so others have fewer rights to: ${listPaths(narrowed)}`);
  }

  async contentOf(state: FileState): Promise<Uint8Array> {
    const bytes = this.contents.get(state.sha256) ?? (await this.journal.store.read(state));
    if (!bytes) throw new DamagedCopy();
    return bytes;
  }

  /** Holds bytes in memory for the steps that name them. */
  remember(bytes: Uint8Array): FileState {
    const state = stateOf(bytes);
    this.contents.set(state.sha256, bytes);
    return state;
  }

  /** Writes in place, so the file keeps its inode, and with it its owner, ACL, attributes, links and watchers. */
  private async rewrite(path: string, before: FileState, after: FileState): Promise<void> {
    const newPermissions = !samePermissions(before, after);
    if (newPermissions) this.permissions.set(path, after);
    if (newPermissions && before.sha256 === after.sha256) return;
    const bytes = await this.contentOf(after);
    const writable = await this.openToWrite(path).catch(ignoring('ETXTBSY'));
    const file = writable ?? (await this.disk.open(path, 'read'));
    try {
      const stats = await file.stat();
      const old = await this.readIfHolds(file, stats, before);
      // A step on another hard link to the file may have made this one too.
      if (!old && (await this.readIfHolds(file, stats, after))) return;
      if (!old) throw this.changed(path);
      const isRunning = !writable || (await isRunningScript(path, old));
      // Private until `finish`, so that the content is never readable under the old mode or ACL.
      if (newPermissions) await file.chmod(stats.mode & (after.mode ?? 0) & 0o700).catch(unsupported);
      if (isRunning) await this.replaceRunning(path, stats, bytes);
      else {
        const start = commonStart(old, bytes);
        // Checked as late as possible: on a local disk the next system call is the write.
        const now = await file.stat();
        if (now.size !== stats.size || now.mtimeMs !== stats.mtimeMs || (now.nlink === 0 && stats.nlink > 0))
          throw this.changed(path);
        await overwrite(file, old.length, bytes, start);
        // A write clears these bits.
        if (stats.mode & SET_ID_BITS && !newPermissions) await file.chmod(stats.mode & MODE_BITS).catch(unsupported);
        this.written.push(path);
      }
      await this.options.seen?.wrote(path, old, bytes);
    } finally {
      await file.close();
    }
  }

  /** A program cannot be written while it runs, and a shell would go on reading at its old offset. */
  private async replaceRunning(path: string, stats: Stats, bytes: Uint8Array): Promise<void> {
    const { disk } = this;
    const temporary = await this.record.temporaryBeside(path);
    await disk.using(temporary, 'create', (file) => file.write(bytes).then(() => file.sync()), 0o600);
    const owned = await disk.call(path, (calls) =>
      calls.chown(temporary, stats.uid, stats.gid).then(() => true, unsupported),
    );
    const exact = owned && (await copyAcls(path, temporary, true));
    await disk.chmod(temporary, exact ? stats.mode & MODE_BITS : withoutGroupPrivilege(stats.mode & 0o777));
    const now = await disk.lstat(path);
    if (now?.ino !== stats.ino || now.size !== stats.size || now.mtimeMs !== stats.mtimeMs) throw this.changed(path);
    await disk.rename(temporary, path);
    this.notes.push(`${this.nameOf(path)} is running, so a new file has taken its place. That run keeps the old one.`);
  }

  /** Appends, or takes an append off again. */
  private async changeEnd(path: string, before: FileState, after: FileState): Promise<void> {
    const added = await this.contentOf(after);
    // O_APPEND keeps us from overwriting lines that another program adds meanwhile.
    await this.disk.using(path, before.size > 0 ? 'overwrite' : 'append', async (file) => {
      const offset = before.tail?.offset ?? 0;
      if (before.size === 0) return file.write(added);
      if ((await file.stat()).size !== offset + before.size) throw this.changed(path);
      await file.truncate(offset);
    });
    this.written.push(path);
    if (before.size === 0) this.options.seen?.appended(path, added);
    else this.options.seen?.forget(path);
  }

  private async create(path: string, state: EntryState): Promise<void> {
    const { disk } = this;
    if (state.kind === 'tree') {
      await this.move(this.journal.keptPath(state.kept ?? ''), path);
      return flush(disk, [dirname(path)]);
    }
    try {
      if (state.kind === 'link') return await disk.call(path, (calls) => calls.symlink(state.target, path));
      if (state.kind === 'file') await this.createFile(path, state);
      else await disk.mkdir(path, { mode: state.mode === undefined ? 0o777 : 0o700 });
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
      // Only the paths inside a new folder are locked, so another change may need the same one.
      if (state.kind !== 'directory' || !(await disk.lstat(path))?.isDirectory()) throw this.changed(path);
    }
    if (state.mode !== undefined) this.permissions.set(path, state);
  }

  private async createFile(path: string, state: FileState): Promise<void> {
    const bytes = state.size <= MAX_UPDATE_BYTES ? await this.contentOf(state) : this.contents.get(state.sha256);
    const file = await this.disk.open(path, 'create', state.mode === undefined ? 0o666 : 0o600);
    try {
      for await (const piece of bytes ? [bytes] : this.journal.store.stream(state.sha256)) await file.write(piece);
    } catch (error) {
      await this.disk.unlink(path);
      throw error;
    } finally {
      await file.close();
    }
    this.written.push(path);
    if (bytes) await this.options.seen?.wrote(path, undefined, bytes);
  }

  private async remove(path: string, state: EntryState): Promise<void> {
    const { disk } = this;
    this.options.seen?.forget(path);
    if (state.kind === 'tree') {
      const kept = state.kept ?? '';
      if (isAbsolute(kept)) return hideTree(disk, path, kept);
      await disk.mkdir(this.journal.folders.kept, { recursive: true, mode: 0o700 });
      await moveTree(this, path, this.journal.keptPath(kept));
      this.written.push(dirname(path));
      // On btrfs, a power cut could otherwise keep the removal of the old name and lose the new one.
      return flush(disk, [this.journal.folders.kept]);
    }
    if (state.kind === 'directory') {
      return disk.rmdir(path).catch((error: unknown) => {
        throw hasCode(error, 'ENOTEMPTY', 'EEXIST') ? this.changed(path) : error;
      });
    }
    const isSame =
      state.kind === 'link'
        ? (await disk.readlink(path).catch(ignoring('EINVAL', 'ENOENT'))) === state.target
        : await disk.using(path, 'read', async (file) => this.readIfHolds(file, await file.stat(), state));
    if (!isSame) throw this.changed(path);
    await disk.unlink(path, state.kind === 'file' ? state.size : 0);
  }

  private move(from: string, to: string): Promise<void> {
    return moveTree(this, from, to).catch(async (error: unknown) => {
      throw hasCode(error, 'CHANGED') ? this.changed((await this.disk.lstat(to)) ? to : from) : error;
    });
  }

  /** Returns the file's bytes if they match `state`. Content is compared, since mtimes can miss a quick second write. */
  private async readIfHolds(file: OpenFile, stats: Stats, state: FileState): Promise<Uint8Array | undefined> {
    if (!stats.isFile() || stats.size !== state.size) return undefined;
    const known = this.contents.get(state.sha256);
    if (known) return (await file.startsWith(known)) ? known : undefined;
    const bytes = await file.read(0, stats.size);
    return sha256(bytes) === state.sha256 ? bytes : undefined;
  }

  /** An undo must restore read-only files too. The tools refuse to change one before they come here. */
  private async openToWrite(path: string): Promise<OpenFile> {
    const { disk } = this;
    try {
      return await retryWhileBusy(['EBUSY'], () => disk.open(path, 'overwrite'));
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ELOOP', 'EISDIR')) throw this.changed(path);
      const stats = hasCode(error, 'EACCES', 'EPERM') ? await disk.lstat(path) : undefined;
      if (!stats?.isFile() || stats.mode & 0o200) throw error;
      await disk.chmod(path, (stats.mode & MODE_BITS) | 0o200);
      return await disk.open(path, 'overwrite').finally(() => disk.chmod(path, stats.mode & MODE_BITS));
    }
  }

  private nameOf(path: string): string {
    return this.options.nameOf?.(path) ?? path;
  }

  private changed(path: string): ToolError {
    return changedMeanwhile(this.nameOf(path));
  }
}

/**
 * The size is set first, so that what another program appends from then on lands after the new content. Then the new
 * end is written, so that a full disk shows before any old byte is touched.
 */
async function overwrite(file: OpenFile, oldSize: number, bytes: Uint8Array, start: number): Promise<void> {
  if (bytes.length !== oldSize) await file.truncate(bytes.length);
  await file.write(bytes.subarray(oldSize), oldSize);
  await file.write(bytes.subarray(start, oldSize), start);
}

/** The length of the whole blocks that need no writing. */
function commonStart(a: Uint8Array, b: Uint8Array): number {
  const block = (bytes: Uint8Array, at: number) => bytes.subarray(at, at + BLOCK_BYTES);
  let at = 0;
  while (at + BLOCK_BYTES < Math.min(a.length, b.length) && Buffer.compare(block(a, at), block(b, at)) === 0) {
    at += BLOCK_BYTES;
  }
  return at;
}

/** The state of a file that has `bytes` from `offset` on. The rest of the file is not stored. */
export async function tailState(file: OpenFile, offset: number, bytes: Uint8Array): Promise<FileState> {
  const check = await hashRange(file, Math.max(0, offset - TAIL_CONTEXT_BYTES), offset, bytes);
  return { ...stateOf(bytes), tail: { offset, check } };
}

/**
 * The moves of one change happen as if at once, and one's new name may be another's old one. This puts them in an
 * order that works, sending one move of each cycle by way of a temporary name.
 */
export function sequence(steps: readonly Step[], id: string): Step[] {
  const moves = new Map(steps.flatMap((step) => (step.from ? [[step.from, step] as const] : [])));
  const ordered: Step[] = [];
  for (const first of moves.values()) {
    const chain: Step[] = [];
    for (let move: Step | undefined = first; move; move = moves.get(move.path)) {
      moves.delete(move.from ?? '');
      chain.push(move);
    }
    if (first.from && chain.at(-1)?.path === first.from) {
      const aside = join(dirname(first.from), `${TEMPORARY_PREFIX}${id}-${ordered.length}.tmp`);
      ordered.push({ ...first, path: aside });
      chain[0] = { ...first, from: aside };
    }
    for (const move of chain.reverse()) ordered.push(move);
  }
  const at = steps.findIndex(({ from }) => from);
  return at < 0 ? [...steps] : [...steps.slice(0, at), ...ordered, ...steps.slice(at).filter(({ from }) => !from)];
}
