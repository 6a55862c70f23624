import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { attempt, isInside } from '@deskhand/toolkit';
import { FileTree, isFile, isFolder, pacer, type TreeDifference, type TreeEntry } from '@deskhand/toolkit/disk';
import { Access } from './access';
import { hasSameContent, type Copies } from './copies';
import type { Reason } from './describe';
import { findCleanFiles, inGitFolder, isObject } from './git/repository';
import { isOutput, Regenerable, type Places } from './places';

/** The most entries that are read: of a project, of what a line destroys, and of any other folder. */
export const MAX_ENTRIES = { project: 500_000, destroyed: 200_000, other: 20_000 };
const MAX_OPEN_FILES = process.platform === 'win32' ? 0 : 200;
/** With this many files to copy, it is worth reading git's index again. */
const MANY_FILES = 200;
export const SMALL_BYTES = 1_000_000;
/** Files changed in the last day may exceed the budget by this factor, so that old data does not crowd them out. */
const FRESH = { ms: 86_400_000, factor: 1.25 };
/** How far the clock that dates files may lag. */
export const CLOCK_LAG_MS = 100;
const BLOCK_BYTES = 4096;
const LINES_PER_WRITE = 2000;

/** Where a file's content is: in the git object with this id, or in a copy. */
export type Content = string | { readonly copy: string };
export type Entry = TreeEntry<Content>;
export type Difference = TreeDifference<Content>;

/** A difference that has been attributed to a command. */
export interface Change extends Difference {
  readonly snapshot: Snapshot;
  /** Someone else may have made it. */
  readonly unsure?: boolean;
  /** The command is still writing to it. */
  readonly growing?: boolean;
}

export interface Budget {
  readonly files: number;
  readonly bytes: number;
  readonly fileBytes: number;
}

/** A hard link or an open descriptor. It keeps a file that is removed, but not one that is written in place. */
type Hold = { readonly entry: Entry } & ({ readonly link: string } | { readonly fd: number });

export const isRewritten = (before: Entry, after: Entry) =>
  isFile(before) && (before.ino !== after.ino || before.size !== after.size);

/** How many bytes a file has gained in place. Negative if it has shrunk, or is not the same file. */
export const growthOf = ({ before, after }: Omit<Difference, 'path'>) =>
  before && after && isFile(after) && before.ino === after.ino ? after.size - before.size : -1;

/** The inodes of the folders that have moved, and are skipped under their old or new name. */
function movedSkippedFolders(all: readonly Difference[]): Set<number | undefined> {
  const left = new Map(all.flatMap(({ before }) => (before && isFolder(before) ? [[before.ino, before]] : [])));
  const moved = all.filter(({ after }) => {
    const source = after && isFolder(after) && left.get(after.ino);
    return source && (source.skipped ?? after.skipped);
  });
  return new Set(moved.map(({ after }) => after?.ino));
}

/** Some paths as they last were, with the means to bring each file back. */
export class Snapshot {
  readonly tree: FileTree<Content>;
  /** The tops of the work trees in it. */
  readonly repositories = new Set<string>();
  /** Folders that were left out because it holds too many entries. */
  readonly unread = new Set<string>();
  /** Why a file has no copy. */
  readonly noCopyReasons = new WeakMap<Entry, Reason>();
  /** Files that had become longer in place when they were last compared, as logs do. */
  readonly grown = new WeakSet<Entry>();
  readonly access = new Access((path) => this.unsaved?.add(path));
  readonly usage = { files: 0, bytes: 0 };
  /** Whether folders of build output are read instead of skipped. */
  keepsOutput = false;
  closed = false;
  /** Files still to be copied, and files that could not be. */
  private readonly waiting = new Map<string, Entry>();
  private readonly uncopied = new Map<string, Entry>();
  /** During a refresh: the folders that have a new entry with the same mode. */
  private readonly renewed: { path: string; before: Entry; after: Entry }[] = [];
  private readonly holds = new Map<object, Map<string, Hold>>();
  /** The file to which `save` writes, and the paths that it lacks: `undefined` when it must be written anew. */
  private logName: string | undefined;
  private unsaved: Set<string> | undefined;
  private appended = 0;
  private copying: Promise<void> = Promise.resolve();
  private regenerable: Regenerable | undefined;
  /** While a root is first read: a folder whose subfolders are left out, and why. */
  private shallow: { folder: string; reason: string } | undefined;

  constructor(
    private readonly copies: Copies,
    public places: Places,
    readonly project?: string,
  ) {
    const maxEntries = project ? MAX_ENTRIES.project : MAX_ENTRIES.destroyed;
    this.tree = new FileTree({
      watch: !!project,
      maxEntries,
      skip: (folder, names) => this.skip(folder, names),
      renewed: (path, before, after) => {
        this.enqueue(path, after);
        this.renewed.push({ path, before, after });
      },
    });
  }

  /** Reads `all` of a root, the `files` directly in it, or only the root `itself`. `regenerable` is like `itself`. */
  async add(root: string, extent: 'all' | 'files' | 'itself' | 'regenerable' = 'all'): Promise<void> {
    const reason = extent === 'regenerable' ? extent : 'outside';
    this.shallow = extent === 'all' ? undefined : { folder: extent === 'files' ? root : dirname(root), reason };
    await this.tree.add(root);
    this.shallow = this.regenerable = undefined;
    const tops: string[] = [];
    this.tree.walk(root, (path, entry) => {
      if (entry.children?.has('.git')) tops.push(path);
    });
    for (const top of tops) this.repositories.add(top);
    if (this.project) this.markCleanFiles(tops);
    this.tree.walk(root, (path, entry) => this.enqueue(path, entry));
    this.unsaved = undefined;
  }

  /** Pass the result to `discard` once its old content is no longer needed. */
  async refresh(scope?: readonly string[]): Promise<Difference[]> {
    const reported = await this.tree.refresh(scope);
    const all = [...reported, ...(await this.changedFolders(reported))];
    this.regenerable = undefined;
    return all.filter(({ path, before, after }) => {
      this.unsaved?.add(path);
      for (const queue of [this.waiting, this.uncopied, this.access.unchecked, this.unread]) queue.delete(path);
      if (after && basename(path) === '.git') this.repositories.add(dirname(path));
      // Making a hard link changes a file's ctime, and with no copy there is nothing more to compare.
      const hasOnlyStats = before && (!before.data || (!before.recent && this.holdOf(path, before)));
      const isSame =
        after && isFile(after) && hasOnlyStats && before.mode === after.mode && hasSameContent(before, after);
      if (isSame) after.data = before.data;
      if (after) this.enqueue(path, after);
      if (after && (isSame ? this.grown.has(before) : growthOf({ before, after }) > 0)) this.grown.add(after);
      return !isSame;
    });
  }

  discard(differences: readonly Difference[]): void {
    for (const { before } of differences) if (before) this.setContent(before, undefined);
    if (!this.project) return;
    // What git held may have gone with the objects.
    const lostObjects = differences.some(({ path, before, after }) =>
      after ? before && isObject(path) && isRewritten(before, after) : isObject(path) || basename(path) === '.git',
    );
    const isNewIndex =
      this.waiting.size > MANY_FILES && differences.some(({ path }) => inGitFolder(path)?.name.endsWith('index'));
    if (!lostObjects && !isNewIndex) return;
    const walkAll = (visit: (path: string, entry: Entry) => void) =>
      this.tree.roots.forEach((root) => this.tree.walk(root, visit));
    if (lostObjects)
      walkAll((_path, entry) => {
        if (typeof entry.data === 'string') entry.data = undefined;
      });
    this.markCleanFiles(this.repositories);
    this.waiting.clear();
    walkAll((path, entry) => this.enqueue(path, entry));
    this.unsaved = undefined;
  }

  /** Copies what has no copy yet, as far as the budget goes. Files over `laterAbove` bytes wait for another call. */
  copyAll(budget: Budget, { laterAbove = Infinity, skipHeld = false } = {}): Promise<void> {
    const work = async () => {
      // Git's own state is small and comes first. The latest work is the likeliest to exist nowhere else.
      const rank = (path: string, { size }: Entry) =>
        isObject(path) ? 2 ** 50 : inGitFolder(path) ? -1 : size > SMALL_BYTES ? size : 0;
      const files = [...this.waiting].map(([path, entry]) => ({ path, entry, rank: rank(path, entry) }));
      const pace = pacer();
      for (const { path, entry } of files.sort((a, b) => a.rank - b.rank || b.entry.mtimeMs - a.entry.mtimeMs)) {
        if (this.closed) return;
        if (this.waiting.get(path) !== entry || (entry.size > laterAbove && !isObject(path))) continue;
        await pace();
        if (!(skipHeld && this.holdOf(path, entry))) await this.copyWithin(budget, path, entry);
        if (this.waiting.get(path) === entry) this.waiting.delete(path);
      }
      await this.access.check(this.access.unchecked.keys());
    };
    return (this.copying = this.copying.then(work, work));
  }

  /** Returns whether the file has a copy now. With `mayLink`, a hard link counts as one. */
  async copy(path: string, entry: Entry, mayLink = isObject(path)): Promise<boolean> {
    if (typeof entry.data === 'object' && (mayLink || !entry.data.copy.endsWith('.link'))) return true;
    if (!this.places.mayCopy(path)) return this.markUncopied(path, entry, 'denied');
    try {
      const copy = (mayLink && (await this.copies.link(path, entry))) || (await this.copies.copy(path, entry));
      if (copy) this.adopt(path, entry, copy);
      return copy !== undefined;
    } catch {
      return this.markUncopied(path, entry, 'failed');
    }
  }

  /** Keeps a file from removal until `release`, with no copy. Returns false where a hard link cannot be made. */
  async link(owner: object, path: string, entry: Entry): Promise<boolean> {
    const link = this.places.mayCopy(path) && (await this.copies.link(path, entry));
    if (link) this.hold(owner, path, { entry, link });
    this.unsaved?.add(path);
    return !!link;
  }

  /** Holds open the files that are too large to copy. Unlike a link, that leaves their ctime alone; a kill loses it. */
  openUncopied(owner: object): void {
    let room = MAX_OPEN_FILES - (this.holds.get(owner)?.size ?? 0);
    for (const [path, entry] of this.uncopied) {
      if (room <= 0) return;
      if (this.noCopyReasons.get(entry) === 'denied' || this.holds.get(owner)?.get(path)?.entry === entry) continue;
      room--;
      try {
        this.hold(owner, path, { entry, fd: fs.openSync(path, fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK) });
      } catch {
        // A change to it is reported as one that cannot be undone.
      }
    }
  }

  release(owner: object): void {
    for (const [path, hold] of this.holds.get(owner) ?? []) this.releaseHold(path, hold);
    this.holds.delete(owner);
  }

  hasContent(path: string, entry: Entry | undefined): boolean {
    return !!entry && (!!entry.data || !!this.holdOf(path, entry));
  }

  /** Lends a descriptor of a file's old content, unless only git has that, or nothing does. */
  async withContent<T>(path: string, entry: Entry, use: (fd: number) => T | Promise<T>): Promise<T | undefined> {
    const own = this.open(path, entry);
    const fd = own ?? this.heldDescriptor(path, entry);
    try {
      return fd === undefined ? undefined : await use(fd);
    } finally {
      if (own !== undefined) fs.closeSync(own);
    }
  }

  /** A small file's old content, unless only git has that, or nothing does. */
  read(path: string, entry: Entry): Buffer | undefined {
    const own = this.open(path, entry);
    const fd = own ?? this.heldDescriptor(path, entry);
    try {
      const bytes = Buffer.allocUnsafe(entry.size);
      return fd !== undefined && fs.readSync(fd, bytes, 0, entry.size, 0) === entry.size ? bytes : undefined;
    } finally {
      if (own !== undefined) fs.closeSync(own);
    }
  }

  /** A descriptor of a file's copy or hard link. The caller closes it. */
  open(path: string, entry: Entry): number | undefined {
    const hold = this.holdOf(path, entry);
    const fd = typeof entry.data === 'object' ? this.copies.open(entry.data.copy, entry, isObject(path)) : undefined;
    return fd ?? (hold && 'link' in hold ? this.copies.open(hold.link, entry) : undefined);
  }

  /** Writes the entries to a log, for recovery after a kill, and returns its name. Later calls mostly append. */
  save(): string {
    const isWhole = !this.unsaved || this.appended > this.tree.size + LINES_PER_WRITE;
    if (this.logName && !isWhole && this.unsaved?.size === 0) return this.logName;
    const log = this.copies.pathOf((this.logName ??= this.copies.newName('.log')));
    const fd = fs.openSync(isWhole ? `${log}.new` : log, isWhole ? 'w' : 'a', 0o600);
    const lines = isWhole ? [JSON.stringify({ roots: [...this.tree.roots] })] : [];
    const flush = () => lines.length > 0 && fs.writeFileSync(fd, `${lines.splice(0).join('\n')}\n`);
    const write = (path: string, entry: Entry | undefined) => {
      if (lines.push(JSON.stringify(entry ? [path, ...this.fieldsOf(path, entry)] : [path])) === LINES_PER_WRITE)
        flush();
    };
    try {
      if (isWhole) for (const root of this.tree.roots) this.tree.walk(root, write);
      else for (const path of [...(this.unsaved ?? [])].sort()) write(path, this.tree.get(path));
      flush();
    } finally {
      fs.closeSync(fd);
    }
    if (isWhole) fs.renameSync(`${log}.new`, log);
    this.appended = isWhole ? 0 : this.appended + (this.unsaved?.size ?? 0);
    this.unsaved = new Set();
    return this.logName;
  }

  static async load(copies: Copies, places: Places, logName: string): Promise<Snapshot> {
    const snapshot = new Snapshot(copies, places);
    snapshot.tree.options.maxEntries = Infinity;
    for await (const line of createInterface({ input: fs.createReadStream(copies.pathOf(logName)) })) {
      // The last line may have been cut short.
      if (!/[\]}]$/.test(line)) continue;
      const record = JSON.parse(line) as { roots: string[] } | [string, ...ReturnType<Snapshot['fieldsOf']>];
      if (!Array.isArray(record)) {
        for (const root of record.roots) snapshot.tree.roots.add(root);
        continue;
      }
      const [path, mode, size, ino, uid, gid, mtimeMs, ctimeMs, data, { permissions, ...rest } = {}] = record;
      const entry = { mode, size, ino, uid, gid, mtimeMs, ctimeMs, data: data ?? undefined, ...rest };
      snapshot.tree.restore(path, mode === undefined ? undefined : entry);
      if (permissions) snapshot.access.special.set(snapshot.tree.get(path) ?? entry, permissions);
      if (basename(path) === '.git') snapshot.repositories.add(dirname(path));
    }
    return snapshot;
  }

  /** Removes the copies of what was once at or below a path. Returns whether a copy of its present content stays. */
  forget(place: string): boolean {
    let stays = false;
    const visit = (path: string, entry: Entry) => {
      if (typeof entry.data !== 'object') return;
      const now = attempt(() => fs.lstatSync(path));
      if (hasSameContent(entry, now)) stays = true;
      else this.setContent(entry, undefined);
    };
    const inside = [...this.tree.roots].filter((root) => isInside(place, root));
    for (const start of [place, ...inside]) this.tree.walk(start, visit);
    return stays;
  }

  /** Pass `keepFiles` if the whole folder of copies is about to be removed. */
  close(keepFiles = false): void {
    this.closed = true;
    this.tree.close();
    for (const owner of this.holds.keys()) this.release(owner);
    if (keepFiles) return;
    for (const root of this.tree.roots) this.tree.walk(root, (_path, entry) => this.setContent(entry, undefined));
    if (this.logName) this.copies.remove(this.logName);
  }

  /** A folder that was only touched, or removed and made again as by a build, is no change. */
  private async changedFolders(reported: readonly Difference[]): Promise<Difference[]> {
    const renewed = this.renewed.splice(0);
    if (renewed.length === 0) return [];
    await this.access.check(renewed.map(({ path }) => path));
    const replaced = renewed.filter(({ before, after }) => before.ino !== after.ino);
    const moved = movedSkippedFolders(replaced.length > 0 ? [...replaced, ...reported] : []);
    return renewed.filter(
      ({ before, after }) => moved.has(before.ino) || moved.has(after.ino) || !this.access.isSame(before, after),
    );
  }

  private fieldsOf(path: string, entry: Entry) {
    const { mode, size, ino, uid, gid, mtimeMs, ctimeMs, target, skipped } = entry;
    const hold = typeof entry.data === 'object' ? undefined : this.holdOf(path, entry);
    const data: Content | null = hold && 'link' in hold ? { copy: hold.link } : (entry.data ?? null);
    const rest = { target, skipped, permissions: this.access.special.get(entry) };
    return [mode, size, ino, uid, gid, mtimeMs, ctimeMs, data, rest as Partial<typeof rest> | undefined] as const;
  }

  private async skip(folder: string, names?: readonly string[]): Promise<string | undefined> {
    if (!names && !this.places.mayCopy(folder)) return 'denied';
    if (folder === this.project) return undefined;
    if (this.keepsOutput && isOutput(folder)) return undefined;
    this.regenerable ??= new Regenerable(this.places.policy);
    if (await this.regenerable.isFolder(folder, names)) return 'regenerable';
    return names?.length && dirname(folder) === this.shallow?.folder ? this.shallow.reason : undefined;
  }

  private markCleanFiles(tops: Iterable<string>): void {
    const permit = (path: string) => this.places.policy.allows(path, 'read');
    for (const top of tops) {
      const tree = this.tree.get(top);
      try {
        if (tree?.children?.has('.git')) findCleanFiles(top, tree, permit, (entry, id) => (entry.data ??= id));
      } catch {
        // With a damaged index, the files are copied.
      }
    }
  }

  private enqueue(path: string, entry: Entry): void {
    if (entry.skipped === 'count') this.unread.add(path);
    if (isFile(entry) && !entry.data) this.waiting.set(path, entry);
    if (entry.skipped !== 'denied') this.access.enqueue(path, entry);
  }

  private async copyWithin({ files, bytes, fileBytes }: Budget, path: string, entry: Entry): Promise<unknown> {
    if (entry.data) return;
    const link = isObject(path) && this.places.mayCopy(path) && (await this.copies.link(path, entry));
    if (link) return this.adopt(path, entry, link);
    if (entry.size > fileBytes && !inGitFolder(path)?.name.endsWith('index'))
      return this.markUncopied(path, entry, 'size');
    const factor = Date.now() - entry.mtimeMs < FRESH.ms ? FRESH.factor : 1;
    const fits = this.usage.files < files * factor && this.usage.bytes + entry.size <= bytes * factor;
    return fits || (inGitFolder(path) && !isObject(path))
      ? this.copy(path, entry)
      : this.markUncopied(path, entry, 'total');
  }

  private adopt(path: string, entry: Entry, copy: string): void {
    if (this.closed || this.tree.get(path) !== entry) return this.copies.remove(copy);
    this.setContent(entry, { copy });
    this.uncopied.delete(path);
    this.unsaved?.add(path);
  }

  private markUncopied(path: string, entry: Entry, reason: Reason): false {
    this.noCopyReasons.set(entry, this.places.mayCopy(path) ? reason : 'denied');
    if (!entry.data && this.tree.get(path) === entry) this.uncopied.set(path, entry);
    return false;
  }

  private setContent(entry: Entry, content: Content | undefined): void {
    const count = (own: Content | undefined) => Number(typeof own === 'object' && !own.copy.endsWith('.link'));
    const added = count(content) - count(entry.data);
    this.usage.files += added;
    this.usage.bytes += added * Math.max(entry.size, BLOCK_BYTES);
    if (typeof entry.data === 'object') this.copies.remove(entry.data.copy);
    entry.data = content;
  }

  private hold(owner: object, path: string, hold: Hold): void {
    const holds = this.holds.get(owner) ?? new Map<string, Hold>();
    const earlier = holds.get(path);
    if (earlier) this.releaseHold(path, earlier);
    this.holds.set(owner, holds.set(path, hold));
  }

  private holdOf(path: string, entry: Entry): Hold | undefined {
    for (const holds of this.holds.values()) {
      const hold = holds.get(path);
      if (hold && hasSameContent(hold.entry, entry)) return hold;
    }
    return undefined;
  }

  private heldDescriptor(path: string, entry: Entry): number | undefined {
    const hold = this.holdOf(path, entry);
    return hold && 'fd' in hold && hasSameContent(entry, fs.fstatSync(hold.fd)) ? hold.fd : undefined;
  }

  private releaseHold(path: string, hold: Hold): void {
    if ('fd' in hold) return fs.closeSync(hold.fd);
    this.copies.remove(hold.link);
    this.unsaved?.add(path);
  }
}
