// Turns the paths that a line names into real paths on the disk.
import fs from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { CommandPlan, NamedPath, PathPattern } from '@deskhand/api';
import { compileGlob, databaseFiles, databaseFinder, isInside } from '@deskhand/toolkit';
import { Disk, listFolder, pacer } from '@deskhand/toolkit/disk';
import { describeReasons } from './describe';
import { isOutput, OUTPUT_BUDGET, realOrSame, Regenerable, type Places } from './places';

/** Names that the wildcards of one line may look through. */
const MAX_NAMES = 300_000;
/** The same, within folders that can be made again. Running out there does not stop the command. */
const MAX_REGENERABLE_NAMES = 20_000;
const EVERYTHING = /^(\*\*\/)?\.?\*(\.\*)?$/;
const VIRTUAL = /^\/(dev(?!\/shm\/)|proc|sys)(\/|$)/;

/** A real path that a command may change. */
export interface Target extends Pick<NamedPath, 'effect' | 'recursive' | 'only'> {
  readonly path: string;
  /** It is kept if it can be, but never stops the command. */
  readonly optional?: boolean;
  /** A folder inside one that can be made again. Only its removal is noticed. */
  readonly isRegenerable?: boolean;
}

export const destroys = ({ effect }: Pick<Target, 'effect'>) => effect === 'remove' || effect === 'overwrite';

const disk = new Disk();
const lstat = async (path: string) => (await disk.lstatAll([path]))[0] ?? undefined;
const isFolder = async (path: string) => (await lstat(await realOrSame(path)))?.isDirectory() ?? false;
/** A name that is not valid UTF-8 is listed with a replacement character, under which it cannot be found. */
const hasInvalidName = async (path: string) => path.includes('\uFFFD') && !(await lstat(path));

export class Targets {
  readonly found: Target[] = [];
  /** Descriptions of what cannot be kept. Only the person can accept a `vital` loss. */
  readonly vital = new Set<string>();
  readonly losses = new Set<string>();
  /** Folders that may change and are not looked at. */
  readonly unseen = new Set<string>();
  /** Folders that can be made again, in which a wildcard may destroy files that are not kept. */
  readonly unkept = new Set<string>();
  /** Folders in which any file may be destroyed while the rest stay, as by `find -mtime +7 -delete`. */
  readonly searched = new Set<string>();
  private readonly regenerable: Regenerable;
  private readonly parents = new Map<string, Promise<{ real: string; isRegenerable: boolean }>>();
  private readonly room = { names: MAX_NAMES };
  private readonly regenerableRoom = { names: MAX_REGENERABLE_NAMES };
  private readonly databaseOf = databaseFinder([], (path) => this.places.mayCopy(path));
  private outputRoom = OUTPUT_BUDGET;

  constructor(
    private readonly places: Places,
    private readonly plan: CommandPlan,
  ) {
    this.regenerable = new Regenerable(places.policy);
  }

  async addAll(paths: readonly NamedPath[]): Promise<this> {
    for (const named of paths) await this.addNamed(named);
    // What is moved to a place that the line then removes or writes over is lost with it.
    const removed = paths.filter(({ effect }) => effect === 'remove');
    const written = new Set(
      paths.flatMap(({ path, effect, sources }) => (effect === 'overwrite' && !sources ? path : [])),
    );
    for (const { path, sources = [] } of removed.length + written.size > 0 ? paths : []) {
      for (const source of sources) {
        const arrival = join(path, source.glob === undefined ? basename(source.path) : '');
        const isRemoved =
          removed.some((other) => isInside(other.path, arrival) || isInside(arrival, other.path)) ||
          (!(await isFolder(path)) && removed.some((other) => isInside(path, other.path)));
        // The hard link that keeps a removed file would not outlast a write to it under its new name.
        const isWritten = written.has(path) || written.has(arrival) || (isRemoved && writesInside(paths, path));
        const effect = isWritten ? 'overwrite' : isRemoved && 'remove';
        const moved =
          effect && paths.find((own) => own.effect === 'move' && own.path === source.path && own.glob === source.glob);
        if (effect && moved) await this.addNamed({ ...moved, effect });
      }
    }
    await this.addDatabaseFiles();
    return this;
  }

  /** A line names one file of a database, and may change any of them. */
  private async addDatabaseFiles(): Promise<void> {
    const named = new Set(this.found.map(({ path }) => path));
    const pace = pacer();
    for (const path of named) {
      await pace();
      const database = this.databaseOf(path);
      for (const member of database ? databaseFiles(database) : []) {
        if (named.has(member) || !this.places.mayCopy(member) || (await isFolder(member))) continue;
        named.add(member);
        if (this.writableAt(member).includes(member))
          this.found.push({ path: member, effect: 'change', recursive: false, optional: true });
      }
    }
  }

  private async addNamed({ path, glob, sources, ifEmpty, ...how }: NamedPath): Promise<void> {
    const takesAll =
      glob === undefined ? how.recursive : EVERYTHING.test(glob) && (how.recursive || glob.includes('/'));
    const vital = takesAll && how.effect !== 'change' && (await this.vitalAt(path, glob !== undefined));
    if (vital && ifEmpty) this.losses.add(`${vital}, if a part of a path turns out to be empty`);
    else if (vital) this.vital.add(vital);
    if (vital || ifEmpty) return;
    if (glob === '**/*') {
      const real = await realOrSame(path);
      if (how.effect === 'change' && this.places.isWide(real) && this.writableAt(real).length > 0)
        this.unseen.add(real);
      if (destroys(how)) this.searched.add(real);
      return this.add(path + sep, { ...how, recursive: true });
    }
    for (const match of await this.expand({ path, glob }, how)) {
      // A shell's wildcard passes over hidden names, unless an option is set. That of `find` or PowerShell does not.
      const optional = /^[*?[]/.test(basename(glob ?? '')) && !glob?.includes('**') && basename(match).startsWith('.');
      if (glob !== undefined && destroys(how) && !optional && (await hasInvalidName(match)))
        this.losses.add(describeReasons(new Map([[match, 'name']]), path));
      if (sources) await this.addCopies(match, sources);
      else await this.add(match, { ...how, optional });
    }
  }

  private async vitalAt(path: string, follows: boolean): Promise<string | undefined> {
    const real =
      follows || path.endsWith(sep)
        ? await realOrSame(resolve(path))
        : join(await realOrSame(dirname(path)), basename(path));
    return this.writableAt(real).length > 0 ? this.places.vital(real) : undefined;
  }

  /** The parts of a path that the command can write to. In a sandbox, those are within the allowed folders. */
  private writableAt(real: string): string[] {
    const { sandboxed, alsoWritable = [] } = this.plan;
    const writable = sandboxed && this.places.policy.allowed?.concat(alsoWritable);
    if (!writable || writable.some((folder) => isInside(folder, real))) return [real];
    return writable.filter((folder) => isInside(real, folder));
  }

  private async addCopies(target: string, sources: NonNullable<NamedPath['sources']>): Promise<void> {
    const isInto = await isFolder(target);
    if (!isInto) await this.add(target, { effect: 'overwrite', recursive: false });
    for (const source of isInto ? sources : []) {
      for (const from of await this.expand(source, { effect: 'change' }))
        await this.addCopy(from, source.contents ? target : join(target, basename(from)));
    }
  }

  /** A folder that is copied onto another replaces only the names that both have. */
  private async addCopy(from: string, to: string): Promise<void> {
    if (!(await isFolder(to))) return this.add(to, { effect: 'overwrite', recursive: false });
    const names = await this.namesIn(from);
    if (!names) return this.add(to, { effect: 'change', recursive: true });
    // It may be given the other's mode and owner, as by `cp -a`.
    await this.add(to, { effect: 'change', recursive: false });
    for (const name of names.names) await this.addCopy(join(from, name), join(to, name));
  }

  private async add(named: string, how: Omit<Target, 'path'>): Promise<void> {
    const parent = await this.parentOf(dirname(resolve(named)));
    const stats = await lstat(join(parent.real, basename(named)));
    // Other systems may spell the name with other case or accents.
    const isExact = process.platform === 'linux' || !stats || stats.isSymbolicLink();
    const path = isExact ? join(parent.real, basename(named)) : await realOrSame(named);
    if (stats?.isBlockDevice() && destroys(how) && how.effect !== 'remove')
      this.vital.add(`the whole drive at ${path}`);
    if (VIRTUAL.test(path)) return;
    if (stats?.isSymbolicLink() && (named.endsWith(sep) || how.effect === 'overwrite' || how.effect === 'change')) {
      const real = await realOrSame(path);
      if (real !== path) await this.add(real, how);
    }
    const isFolderNow = stats?.isDirectory() ?? false;

    if (isFolderNow && how.recursive && how.effect === 'change' && this.places.isWide(path)) return;
    const vital = how.effect !== 'change' && stats && (how.recursive || !isFolderNow) && this.places.vital(path);
    for (const real of this.writableAt(path)) {
      const optional = how.optional || parent.isRegenerable;
      if (vital && !optional) this.vital.add(vital);
      else if (!vital)
        this.found.push({ ...how, path: real, optional, isRegenerable: isFolderNow && parent.isRegenerable });
    }
  }

  private parentOf(folder: string) {
    const load = async () => {
      const real = await realOrSame(folder);
      return { real, isRegenerable: await this.regenerable.holds(join(real, 'x')) };
    };
    const parent = this.parents.get(folder) ?? load();
    this.parents.set(folder, parent);
    return parent;
  }

  private async expand({ path, glob }: PathPattern, how: Pick<Target, 'effect'>): Promise<string[]> {
    if (glob === undefined) return [path];
    const parts = glob.split('/').filter(Boolean);
    const tests = parts.map(matcher);
    const skipped: [folder: string, at: number][] = [];
    const descend = async (folder: string, at: number, matches: Set<string>, room = this.room): Promise<void> => {
      if (at === parts.length) return void matches.add(folder);
      const listing = await this.namesIn(folder, room);
      if (parts[at] !== '**') {
        for (const name of listing?.names ?? [])
          if (tests[at]?.(name)) await descend(join(folder, name), at + 1, matches, room);
        return;
      }
      // `find` tests where it starts too.
      if (at === parts.length - 2 && tests.at(-1)?.(basename(folder))) matches.add(folder);
      await descend(folder, at + 1, matches, room);
      for (const inner of listing?.folders.map((name) => join(folder, name)) ?? []) {
        if (room === this.room && (await this.regenerable.isFolder(inner))) skipped.push([inner, at]);
        else await descend(inner, at, matches, room);
      }
    };
    const matches = new Set<string>();
    if (this.writableAt(await realOrSame(path)).length > 0) await descend(path, 0, matches);
    if (this.room.names < 0 && destroys(how))
      this.losses.add(`what matches ${join(path, glob)} (too many files to look through)`);
    else if (this.room.names < 0) this.unseen.add(path);
    // Build output first, since a large cache can use up the room.
    skipped.sort(([a], [b]) => Number(isOutput(b)) - Number(isOutput(a)));
    for (const [folder, at] of destroys(how) ? skipped : []) {
      if (matches.has(folder)) continue;
      const inside = new Set<string>();
      await descend(folder, at, inside, this.regenerableRoom);
      const isKept = isOutput(folder) && (await this.reserveOutput([...inside]));
      for (const match of isKept ? inside : []) matches.add(match);
      if (this.regenerableRoom.names < 0 || (inside.size > 0 && !isKept)) this.unkept.add(await realOrSame(folder));
    }
    return [...matches];
  }

  /** Takes room for these files of build output. Returns false if they do not fit. */
  private async reserveOutput(paths: readonly string[]): Promise<boolean> {
    const entries = this.outputRoom.entries - paths.length;
    if (entries < 0) return false;
    const bytes = (await disk.lstatAll(paths)).reduce(
      (left, stats) => left - (stats?.size ?? 0),
      this.outputRoom.bytes,
    );
    if (bytes >= 0) this.outputRoom = { ...this.outputRoom, entries, bytes };
    return bytes >= 0;
  }

  private async namesIn(folder: string, room = this.room) {
    if (room.names < 0 || VIRTUAL.test(folder) || !this.places.mayCopy(folder)) return undefined;
    const listing = await listFolder(folder).catch(() => undefined);
    room.names -= listing?.names.length ?? 0;
    return listing;
  }
}

const writesInside = (paths: readonly NamedPath[], folder: string) =>
  paths.some(
    ({ path, effect, glob }) =>
      (effect === 'overwrite' || effect === 'change') && (path !== folder || !!glob) && isInside(folder, path),
  );

/** A pattern that matches nothing is taken as it is written. */
function matcher(pattern: string): (name: string) => boolean {
  const fold = (text: string) => (process.platform === 'linux' ? text : text.toLowerCase());
  try {
    const matches = compileGlob(fold(pattern), 'git');
    return (name) => name === pattern || matches(fold(name));
  } catch {
    return (name) => name === pattern;
  }
}

/** The path itself if its folder exists, or else the outermost folder that would have to be made for it. */
export function outermostNew(path: string): string {
  const parent = dirname(path);
  return parent === path || fs.existsSync(parent) ? path : outermostNew(parent);
}
