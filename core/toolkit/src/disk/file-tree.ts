import type { Stats } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { Disk } from './disk';
import { FolderView, listFolder, type Listing } from './folder-index';
import { pacer } from './pacer';

/** Two writes this close together can leave the same time stamp. */
const TICK_MS = { fine: 20, wholeSeconds: 2000 };
/** Programs write these through a memory map, which raises no event. */
const MAPPED = /\.(db|sqlite3?|l?mdb|duckdb|npy)$/;
const [KIND, FILE, FOLDER, LINK] = [0o170000, 0o100000, 0o040000, 0o120000];

/** A file, link or folder as it last was. A change makes a new entry. `T` is for the owner's own data. */
export interface TreeEntry<T = never> extends Pick<
  Stats,
  'mode' | 'size' | 'ino' | 'uid' | 'gid' | 'mtimeMs' | 'ctimeMs'
> {
  data: T | undefined;
  /** It was modified within one clock tick of being read, so a later write may not change its times. */
  recent?: boolean;
  target?: string;
  children?: Map<string, TreeEntry<T>>;
  /** Why it was not looked into: the owner's reason, `count`, `unreadable`, or `name` if that is not valid UTF-8. */
  skipped?: string;
}

/** At least one of `before` and `after` is set. If they are equal, the content may still have changed. */
export interface TreeDifference<T = never> {
  readonly path: string;
  readonly before: TreeEntry<T> | undefined;
  readonly after: TreeEntry<T> | undefined;
}

export interface TreeOptions<T = never> {
  /** Uses the shared index, so that a refresh looks only at what has changed. */
  readonly watch: boolean;
  /** Past this many, new folders are skipped. */
  maxEntries: number;
  /** A reason to leave a new folder alone. It is asked before the folder is listed, and again with its names. */
  skip(folder: string, names?: readonly string[]): string | undefined | Promise<string | undefined>;
  /** Hears of a folder's new entry where no difference is reported, as when only its times or its ACL have changed. */
  renewed?(path: string, before: TreeEntry<T>, after: TreeEntry<T>): void;
}

export const isFile = (entry: { mode: number } | undefined) => ((entry?.mode ?? 0) & KIND) === FILE;
export const isFolder = (entry: { mode: number } | undefined) => ((entry?.mode ?? 0) & KIND) === FOLDER;
export const isLink = (entry: { mode: number } | undefined) => ((entry?.mode ?? 0) & KIND) === LINK;

/** As `Disk.lstatAll` gives it: `undefined` for a missing path, and `null` for an error. */
type StatResult = Stats | undefined | null;
type Siblings<T> = Map<string, TreeEntry<T>>;
const disk = new Disk();

/** The entries at and below some real paths. Each refresh says what differs from the one before; run one at a time. */
export class FileTree<T = never> {
  readonly roots = new Set<string>();
  size = 0;
  /** The entries of the roots that exist, by path. */
  private readonly tops: Siblings<T> = new Map();
  private readonly view: FolderView | undefined;
  /** Paths for which a watcher has reported a change. */
  private readonly dirty = new Set<string>();
  /** Paths whose changes no watcher reports, so each refresh checks them. */
  private readonly polled = new Set<string>();
  private report: (difference: TreeDifference<T>) => void = () => {};
  private readonly pace = pacer();
  private closed = false;

  constructor(readonly options: TreeOptions<T>) {
    const listener = (path?: string) => (path ? [path] : [...this.roots]).forEach((own) => this.dirty.add(own));
    this.view = options.watch ? new FolderView(listener) : undefined;
  }

  /** Whether a refresh with nothing changed costs next to nothing. */
  get isWatched(): boolean {
    return this.view !== undefined && this.polled.size < 100;
  }

  /** Reads a new root, which need not exist. */
  async add(root: string): Promise<void> {
    this.roots.add(root);
    this.report = () => {};
    await this.visit(root, this.tops, root, await statOf(root), true);
  }

  /** Sets an entry without looking at the disk, parents first. For a tree that was stored. */
  restore(path: string, entry: TreeEntry<T> | undefined): void {
    const [siblings, name] = this.roots.has(path)
      ? [this.tops, path]
      : [this.get(dirname(path))?.children, basename(path)];
    const children = entry && isFolder(entry) && !entry.skipped && (siblings?.get(name)?.children ?? new Map());
    if (entry) siblings?.set(name, children ? { ...entry, children } : entry);
    else siblings?.delete(name);
  }

  get(path: string): TreeEntry<T> | undefined {
    const root = this.rootOf(path);
    let entry = root === undefined ? undefined : this.tops.get(root);
    for (const name of namesBelow(root ?? path, path)) entry = entry?.children?.get(name);
    return entry;
  }

  /** Whether a change at this path would be seen. */
  covers(path: string): boolean {
    if (this.roots.has(path)) return true;
    if (this.rootOf(path) === undefined) return false;
    const parent = this.get(dirname(path));
    return parent ? !parent.skipped : this.covers(dirname(path));
  }

  /** Calls `visit` for each entry at and below a path, parents first. If it returns false, what is below is left out. */
  walk(path: string, visit: (path: string, entry: TreeEntry<T>) => boolean | void, entry = this.get(path)): void {
    if (!entry || visit(path, entry) === false) return;
    for (const [name, child] of entry.children ?? []) this.walk(childPath(path, name), visit, child);
  }

  /** Looks again at everything, or at what is at and below `scope`. */
  async refresh(scope?: readonly string[]): Promise<TreeDifference<T>[]> {
    const given = new Set(scope);
    const roots = [...this.roots].filter((root) => !scope || ancestorIn(given, root) !== undefined);
    const whole = new Set(roots);
    const deep = new Set(scope?.filter((path) => !whole.has(path) && this.rootOf(path) !== undefined));
    const shallow = new Set<string>();
    if (!this.view) for (const root of roots) deep.add(root);
    else if (roots.length + deep.size > 0) {
      await FolderView.settle();
      const isDue = (path: string) => whole.size === this.roots.size || ancestorIn(whole, path) !== undefined;
      for (const path of this.dirty)
        if (isDue(path) && this.dirty.delete(path)) deep.add(path.includes('\uFFFD') ? dirname(path) : path);
      for (const path of this.polled) if (isDue(path)) shallow.add(path);
      for (const root of roots) if (!isSameFolder(this.tops.get(root), await statOf(root))) deep.add(root);
    }
    const differences: TreeDifference<T>[] = [];
    this.report = (difference) => differences.push(difference);
    const done = new Set<string>();
    const checked = new Set<string>();
    for (const path of [...new Set([...deep, ...shallow])].sort()) {
      if (this.roots.has(path) || ancestorIn(done, path) === undefined)
        await this.revisit(path, deep.has(path), done, checked);
    }
    this.report = () => {};
    return differences;
  }

  close(): void {
    this.closed = true;
    this.view?.close();
  }

  private rootOf(path: string): string | undefined {
    return ancestorIn(this.roots, path);
  }

  /** Goes down to a path, and looks at it or at the first folder on the way that is no longer the same. */
  private async revisit(path: string, deep: boolean, done: Set<string>, checked: Set<string>): Promise<void> {
    const root = this.rootOf(path);
    if (root === undefined) return;
    let [at, siblings, name] = [root, this.tops, root];
    for (const next of namesBelow(root, path)) {
      const entry = siblings.get(name);
      if (!checked.has(at) && !isSameFolder(entry, await statOf(at))) break;
      checked.add(at);
      if (!entry?.children) return;
      [at, siblings, name] = [childPath(at, next), entry.children, next];
    }
    if (deep || at !== path) done.add(at);
    await this.pace();
    await this.visit(at, siblings, name, await statOf(at), deep || at !== path);
  }

  private async visit(
    path: string,
    siblings: Siblings<T>,
    name: string,
    stats: StatResult,
    deep: boolean,
  ): Promise<void> {
    if (stats === null || this.closed) return;
    if (stats?.isDirectory()) return this.visitFolder(path, siblings, name, stats, deep);
    if (!stats?.isSymbolicLink()) return this.visitFile(path, siblings, name, stats);
    const target = await disk.readlink(path).catch(() => undefined);
    if (target !== undefined && siblings.get(name)?.target !== target)
      this.set(path, siblings, name, { ...entryOf(stats), target });
  }

  private visitFile(path: string, siblings: Siblings<T>, name: string, stats: Stats | undefined): void {
    const old = siblings.get(name);
    if (!stats?.isFile()) return old && this.set(path, siblings, name, undefined);
    if (old && !old.recent && isSameFile(old, stats)) return;
    const entry = entryOf<T>(stats);
    if (Date.now() - stats.ctimeMs < TICK_MS[stats.ctimeMs % 1000 ? 'fine' : 'wholeSeconds']) entry.recent = true;
    this.set(path, siblings, name, entry);
    if (this.view && MAPPED.test(name)) this.polled.add(path);
  }

  private async visitFolder(path: string, siblings: Siblings<T>, name: string, stats: Stats, deep: boolean) {
    const old = siblings.get(name);
    let skipped = isFolder(old) && old?.ino === stats.ino ? old.skipped : undefined;
    if (!skipped && !old?.children)
      skipped = this.size >= this.options.maxEntries ? 'count' : await this.options.skip(path);
    let listing: Listing | undefined;
    if (!skipped) {
      const list = this.view?.list(path, stats.ino) ?? listFolder(path);
      listing = await list.catch(() => undefined);
      if (!old?.children) skipped = listing ? await this.options.skip(path, listing.names) : 'unreadable';
      if (skipped || this.closed) this.view?.release(path);
    }
    const children = skipped ? undefined : (old?.children ?? new Map<string, TreeEntry<T>>());
    const entry = { ...entryOf<T>(stats), ...(skipped ? { skipped } : { children }) };
    if (old?.mode !== stats.mode || !old.skipped !== !skipped) this.set(path, siblings, name, entry);
    else if (!isSameFile(old, stats)) {
      siblings.set(name, Object.assign(entry, { data: old.data }));
      this.options.renewed?.(path, old, entry);
    }
    if (!children || !listing) return;
    if (this.view && listing.isWatched) this.polled.delete(path);
    else if (this.view) this.polled.add(path);
    await this.visitChildren(path, children, listing.names, deep);
  }

  /** Files come first, so that those nearest the top are seen before a limit is reached. */
  private async visitChildren(path: string, children: Siblings<T>, names: readonly string[], deep: boolean) {
    const present = new Set(children.size > 0 ? names : []);
    for (const name of children.keys())
      if (!present.has(name)) this.set(childPath(path, name), children, name, undefined);
    const later: [string, Stats][] = [];
    for (let start = 0; start < names.length; start += 500) {
      await this.pace();
      const batch = names.slice(start, start + 500);
      const paths = batch.map((name) => childPath(path, name));
      for (const [at, stats] of (await disk.lstatAll(paths)).entries()) {
        const [name = '', child = ''] = [batch[at], paths[at]];
        if (stats && !stats.isFile()) later.push([name, stats]);
        else if (stats === null || (!stats && name.includes('\uFFFD'))) {
          if (!children.has(name))
            this.set(child, children, name, { ...EMPTY_ENTRY, skipped: stats === null ? 'unreadable' : 'name' });
        } else this.visitFile(child, children, name, stats);
      }
    }
    for (const [name, stats] of later) {
      if (deep || !isSameFolder(children.get(name), stats))
        await this.visit(childPath(path, name), children, name, stats, true);
    }
  }

  private set(path: string, siblings: Siblings<T>, name: string, after: TreeEntry<T> | undefined): void {
    const before = siblings.get(name);
    if (before?.children && before.children !== after?.children) {
      for (const child of before.children.keys()) this.set(childPath(path, child), before.children, child, undefined);
      this.view?.release(path);
    }
    if (after) siblings.set(name, after);
    else siblings.delete(name);
    if (!after) this.polled.delete(path);
    this.size += Number(!!after) - Number(!!before);
    this.report({ path, before, after });
  }
}

const EMPTY_ENTRY = { mode: 0, size: 0, ino: 0, uid: 0, gid: 0, mtimeMs: 0, ctimeMs: 0, data: undefined };

const entryOf = <T>({ mode, size, ino, uid, gid, mtimeMs, ctimeMs }: Stats): TreeEntry<T> => ({
  mode,
  size,
  ino,
  uid,
  gid,
  mtimeMs,
  ctimeMs,
  data: undefined,
});

const statOf = async (path: string) => (await disk.lstatAll([path]))[0];
const childPath = (folder: string, name: string) => (folder.endsWith(sep) ? join(folder, name) : folder + sep + name);
const namesBelow = (root: string, path: string) => path.slice(root.length).split(sep).filter(Boolean);

const isSameFolder = (entry: TreeEntry<unknown> | undefined, stats: StatResult) =>
  stats === null || (isFolder(entry) && entry?.ino === stats?.ino && entry?.mode === stats?.mode);

const isSameFile = (a: TreeEntry<unknown>, b: Stats) =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode;

/** The nearest of `paths` that is this path or holds it. */
export function ancestorIn(
  paths: { has(path: string): boolean; readonly size: number },
  path: string,
): string | undefined {
  for (let at = path; paths.size > 0; at = dirname(at)) {
    if (paths.has(at)) return at;
    if (dirname(at) === at) break;
  }
  return undefined;
}
