// Turns what differs on the disk into the steps of a change, with the old content in the journal.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { EntryState, FileState, GitContext, Journal, Step } from '@deskhand/api';
import { databaseByName, databaseFiles, databaseFinder, isUnchanged, listingOf } from '@deskhand/toolkit';
import { ancestorIn, Disk, isFile, isFolder, MODE_BITS, pacer, sha256 } from '@deskhand/toolkit/disk';
import { hasSameContent } from './copies';
import type { Reason } from './describe';
import { findFolderMoves, isReplaced } from './folder-moves';
import { GitObjects } from './git/objects';
import {
  gitFoldersOf,
  inGitFolder,
  isObject,
  isObjectName,
  openGitFile,
  readGitFile,
  withRacyEntriesMarked,
} from './git/repository';
import { describeGit, gitContexts, isLeftover, isRemoteRef, isScratch } from './git/state';
import { succeeds } from './places';
import type { Run } from './run';
import { CLOCK_LAG_MS, growthOf, isRewritten, type Change, type Entry } from './snapshot';

/** Larger files are streamed. */
const WHOLE_BYTES = 1_000_000;
/** A larger new file is known by its size alone. */
const MAX_HASHED_BYTES = 256_000_000;
/** SQLite's `-shm` file is made of blocks of this size. */
const SHM_BLOCK_BYTES = 32_768;
/** New content is stored too, for diffs and merges. Past `smallBytes` that is only for text that is not a log. */
const NEW_CONTENT = { added: 200, edited: 2000, smallBytes: 256_000, fileBytes: 16 * 1024 * 1024, bytes: 64_000_000 };
const SNIFFED_BYTES = 8000;

const disk = new Disk();

/** Text has no NUL, unless it starts with the byte order mark of UTF-16. */
const isBinary = (start: Buffer) => start.includes(0) && !['fffe', 'feff'].includes(start.toString('hex', 0, 2));

interface Present {
  readonly state: EntryState;
  /** If the file has grown, the hash of as many bytes as it had before. */
  readonly startSha256?: string | undefined;
}

/** What one command did: the steps that can be undone, and the paths that cannot. */
export class StepBuilder {
  steps: Step[] = [];
  readonly uncovered = new Map<string, Reason>();
  /** Removed folders that were not kept because they can be made again. */
  readonly regenerable: string[] = [];
  readonly gitPhrases: string[] = [];
  private readonly stores = new Map<string, GitObjects>();
  private readonly pushed = new Map<string, boolean>();
  private readonly commonFolders = new Map<string, string>();
  private readonly missed = new Set<string>();
  private readonly databaseOf;
  private readonly pace = pacer();
  /** How many more bytes the journal can take for this change. */
  private room: number;
  private newContentRoom: number;
  private changeCount = 0;

  constructor(
    private readonly journal: Journal,
    private readonly run: Pick<Run, 'places' | 'maker' | 'startedAt' | 'pushes'>,
    /** All that differs, whoever changed it, since old content may be in an object that has been removed. */
    private readonly everything: ReadonlyMap<string, Change>,
  ) {
    this.room = (journal.retention?.maxBytes ?? Infinity) / 2;
    this.newContentRoom = Math.min(NEW_CONTENT.bytes, this.room / 2);
    this.databaseOf = databaseFinder(everything.keys(), (path) => run.places.mayCopy(path));
  }

  async addAll(all: readonly Change[]): Promise<this> {
    const unmoved = await this.addFolderMoves(all);
    const changes = this.withDatabaseFiles(
      unmoved.filter((change) => this.isCovered(change) && this.isUndoable(change)),
    );
    this.changeCount = changes.length;
    try {
      const rest = this.addMoves(changes);
      // What is at a path now may be a new file, which lacks the old one's ACL or has inherited another.
      const stayed = rest.flatMap(({ path, before, after }) => (before && after ? path : []));
      for (const { access } of new Set(rest.map(({ snapshot }) => snapshot))) await access.check(stayed);
      // Small files first, so that one huge file does not cost the rest their place in the journal.
      for (const change of rest.sort((a, b) => (a.before?.size ?? 0) - (b.before?.size ?? 0))) {
        await this.pace();
        await this.add(change).catch(() => this.markUncovered(change, 'failed'));
      }
      this.keepWhatLostFilesBecame();
      await this.keepOlderFiles(changes);
      this.groupDatabases();
      await this.groupGitState();
    } finally {
      for (const store of this.stores.values()) store.close();
    }
    return this;
  }

  /** Whether the path is one whose content is followed. If not, this notes why. */
  private isCovered(change: Change): boolean {
    const { path, before, after } = change;
    // Only the mode of a skipped folder is known.
    const isModeChange = isFolder(before) && before?.skipped && after?.skipped && before.ino === after.ino;
    const skipped = isModeChange ? undefined : (before?.skipped ?? after?.skipped);
    const reason = this.run.places.mayCopy(path) ? skipped : 'denied';
    if (reason === undefined) return true;
    if (reason !== 'regenerable') this.markUncovered(change, reason as Reason);
    else if (before?.skipped && !change.unsure) this.regenerable.push(path);
    else if (before) this.markUncovered(change, 'failed');
    return false;
  }

  /** Whether an undo should take it back. In a repository that stays, new objects and pushed refs stay too. */
  private isUndoable({ path, before, after }: Change): boolean {
    const { folder, name } = inGitFolder(path) ?? {};
    if (folder === undefined || name === undefined) return true;
    const submodule = /^modules\/.+?(?=\/objects(\/|$))/.exec(name)?.[0] ?? '';
    const whole = this.everything.get(join(folder, submodule));
    if (whole && !(whole.before && whole.after)) return true;
    // Git itself only updates an object's time, but `sed -i` or `chmod` over a whole project damages it.
    if (isObjectName(name))
      return !!before && (!after || before.mode !== after.mode || (isObject(path) && isRewritten(before, after)));
    if (isScratch(name)) return !before && isLeftover(name);
    return !(isRemoteRef(name) && this.hasPushed(folder));
  }

  private hasPushed(folder: string): boolean {
    const isPushLog = ({ path, before, after }: Change) =>
      (after?.size ?? 0) > (before?.size ?? 0) &&
      path.startsWith(join(folder, 'logs', 'refs', 'remotes')) &&
      this.readNow(path)?.toString().endsWith('\tupdate by push\n');
    const { run, everything } = this;
    if (!this.pushed.has(folder)) this.pushed.set(folder, run.pushes || [...everything.values()].some(isPushLog));
    return this.pushed.get(folder) ?? false;
  }

  /** A database and its side files make sense only together, so those that did not change go on record too. */
  private withDatabaseFiles(changes: Change[]): Change[] {
    const all = new Map(changes.map((change) => [change.path, change]));
    for (const { path, after, snapshot, unsure } of changes) {
      const database = this.databaseOf(path);
      for (const member of database ? databaseFiles(database) : []) {
        const entry = snapshot.tree.get(member);
        // A removed file must come back even if another, which is still there, has no copy.
        if (!this.databaseOf(member) || (!after && !snapshot.hasContent(member, entry))) continue;
        if (!all.has(member) && isFile(entry) && !this.everything.has(member))
          all.set(member, { path: member, before: entry, after: entry, snapshot, unsure });
      }
    }
    return [...all.values()];
  }

  /** A folder that was not looked into, such as `node_modules`, is moved back whole. Returns the other changes. */
  private async addFolderMoves(changes: readonly Change[]): Promise<readonly Change[]> {
    const moves = await findFolderMoves(changes, this.run);
    for (const [change, source] of moves) {
      const { path, after, unsure } = change;
      const mode = (after?.mode ?? 0) & MODE_BITS;
      this.steps.push({ path, from: source.path, after: { kind: 'directory', mode }, unsure: unsure || source.unsure });
      const isOldOneGone = isReplaced(change) && !moves.some(([, other]) => other === change);
      if (isOldOneGone && change.before?.skipped === 'regenerable') this.regenerable.push(path);
      else if (isOldOneGone) this.markUncovered(change, change.before?.skipped as Reason);
    }
    const moved = new Set(moves.flat().map(({ path }) => path));
    const isIdle = (change: Change) =>
      isReplaced(change) &&
      !!change.before?.skipped &&
      !!change.after?.skipped &&
      change.before.mode === change.after.mode;
    return changes.filter((change) => !isIdle(change) && ancestorIn(moved, change.path) === undefined);
  }

  /** A file that has only been moved needs no copy. Returns the other changes. */
  private addMoves(changes: readonly Change[]): Change[] {
    const isPlain = (path: string) => !inGitFolder(path) && !databaseByName(path);
    const removed = changes.filter(({ path, before, after }) => !after && isFile(before) && isPlain(path));
    const gone = new Map(removed.map((change) => [change.before?.ino, change]));
    const rest = new Set(changes);
    for (const change of gone.size > 0 ? changes : []) {
      const { path, before, after, unsure } = change;
      // Some file systems have no inode numbers, and those of Windows can be too large to be exact.
      const source = after?.ino && Number.isSafeInteger(after.ino) ? gone.get(after.ino) : undefined;
      if (!after || !source?.before || !isPlain(path) || isFolder(before) || before?.ino === after.ino) continue;
      if (!hasSameContent(source.before, after) || source.before.mode !== after.mode) continue;
      gone.delete(after.ino);
      rest.delete(source);
      rest.delete(change);
      if (before) rest.add({ ...change, after: undefined });
      const state = { kind: 'file', size: after.size, sha256: '' } as const;
      this.steps.push({ path, from: source.path, after: state, unsure: unsure || source.unsure });
    }
    return [...rest];
  }

  private async add(change: Change): Promise<void> {
    const { path, before, after, snapshot, unsure } = change;
    const gitName = inGitFolder(path)?.name;
    const isIndex = /^((worktrees|modules)\/.+\/)?index$/.test(gitName ?? '');
    const now = after && (await this.presentState(path, after, before?.size));
    const old = before && (await this.oldState(change, before, now?.state, isIndex));
    if (old === 'same') return;
    if (before && !old) {
      // A busy log changes during every attempt to copy it, and has lost nothing.
      const isLog = growthOf(change) >= 0 && (change.growing || snapshot.grown.has(before)) && !this.databaseOf(path);
      if (isLog && !snapshot.noCopyReasons.has(before)) return;
      if (typeof before.data === 'string') return this.markUncovered(change, 'git');
      return this.markUncovered(
        change,
        before.size > this.room ? 'journal' : (snapshot.noCopyReasons.get(before) ?? 'late'),
      );
    }
    const isAppend = old?.kind === 'file' && old.size > 0 && now?.startSha256 === old.sha256;
    const git = gitName !== undefined || undefined;
    const growing = ((isAppend || change.growing) && !git && !this.databaseOf(path)) || undefined;
    const access = after && snapshot.access.after(before, after);
    let state = now && (now.state.kind === 'link' ? now.state : { ...now.state, ...access });
    // An undo does not need it, so a failure costs only the diff.
    if (state?.kind === 'file' && !git && !unsure) await this.keepNewContent(change, state, !!growing).catch(() => {});
    // Git rewrites these two without changing their meaning, so an undo compares what they list.
    const list = (isIndex || gitName?.endsWith('packed-refs')) && this.readNow(path);
    if (list && state?.kind === 'file')
      state = { ...state, ...(await this.journal.put(path, list).catch(() => undefined)) };
    const volatile = isIndex || isScratch(gitName ?? '') || undefined;
    this.steps.push({ path, before: old, after: state, unsure, git, growing, volatile });
  }

  private async keepNewContent({ path, before }: Change, { size }: FileState, isLog: boolean): Promise<void> {
    const isLarge = size > NEW_CONTENT.smallBytes;
    if (this.changeCount > NEW_CONTENT[before ? 'edited' : 'added'] || (isLarge && isLog)) return;
    if (size > Math.min(NEW_CONTENT.fileBytes, this.newContentRoom)) return;
    const bytes = await disk.using(path, 'read', async (file) =>
      isLarge && isBinary(await file.read(0, SNIFFED_BYTES)) ? undefined : file.read(0, size),
    );
    if (bytes) this.newContentRoom -= (await this.journal.put(path, bytes)).size;
  }

  private async presentState(path: string, entry: Entry, formerSize = Infinity): Promise<Present> {
    const mode = entry.mode & MODE_BITS;
    if (entry.target !== undefined) return { state: { kind: 'link', target: entry.target } };
    if (isFolder(entry)) return { state: { kind: 'directory', mode } };
    const { size } = entry;
    const unhashed = { state: { kind: 'file', mode, size, sha256: '' } as const };
    if (size > MAX_HASHED_BYTES) return unhashed;
    const hash = createHash('sha256');
    let startSha256: string | undefined;
    let bytes: Buffer | undefined;
    const reading = disk.using(path, 'read', async (file) => {
      for (let at = 0; at < size; at += bytes?.length || size) {
        if (at === formerSize) startSha256 = hash.copy().digest('hex');
        bytes = await file.read(at, Math.min(WHOLE_BYTES, (at < formerSize ? Math.min(formerSize, size) : size) - at));
        hash.update(bytes);
        await this.pace();
      }
    });
    if (!(await succeeds(reading))) return unhashed;
    return { state: { ...unhashed.state, sha256: hash.digest('hex') }, startSha256 };
  }

  /** Puts the old content in the journal, unless the file is the `same` as before. `undefined` if there is none. */
  private async oldState(
    change: Change,
    entry: Entry,
    now: EntryState | undefined,
    isIndex: boolean,
  ): Promise<EntryState | 'same' | undefined> {
    const { path, after, snapshot } = change;
    const { journal } = this;
    if (entry.target !== undefined) return { kind: 'link', target: entry.target };
    const permissions = snapshot.access.before(entry, after);
    const hasSameAccess = snapshot.access.isSame(entry, after);
    if (isFolder(entry)) return hasSameAccess ? 'same' : { kind: 'directory', ...permissions };
    const hash = now?.kind === 'file' ? now.sha256 : undefined;
    // A database's unchanged file is still needed if another of its files has changed.
    const mayBeSame = hasSameAccess && !this.databaseOf(path);
    let state: FileState | undefined;
    if (entry.size <= WHOLE_BYTES || isIndex || typeof entry.data === 'string') {
      const bytes = this.readOld(change);
      const isSameIndex = () =>
        isIndex && bytes && listingOf(bytes) === listingOf(this.readNow(path) ?? Buffer.alloc(0));
      if (bytes && mayBeSame && (sha256(bytes) === hash || isSameIndex())) return 'same';
      if (bytes && bytes.length <= this.room)
        state = await journal.put(path, isIndex ? withRacyEntriesMarked(bytes, entry.mtimeMs) : bytes);
    } else if (entry.size <= this.room) {
      state = await snapshot.withContent(path, entry, (fd) => journal.keep(path, fd));
      if (state && mayBeSame && state.sha256 === hash) return 'same';
    }
    // A change of mode alone needs no content.
    if (!state && hash !== undefined && after !== entry && hasSameContent(entry, after))
      return mayBeSame ? 'same' : { kind: 'file', size: entry.size, sha256: hash, ...permissions };
    this.room -= state?.size ?? 0;
    // What took its place may be a hard link to another file, which an undo must not write to.
    const nlink = after && after.ino !== entry.ino ? 1 : undefined;
    return state && { kind: 'file', size: state.size, sha256: state.sha256, nlink, ...permissions };
  }

  private readOld({ path, before, snapshot }: Change): Buffer | undefined {
    if (!before || !isFile(before)) return undefined;
    if (before.size === 0) return Buffer.alloc(0);
    const kept = snapshot.read(path, before);
    if (kept || typeof before.data !== 'string') return kept;
    let top = dirname(path);
    while (!snapshot.repositories.has(top) && dirname(top) !== top) top = dirname(top);
    const blob = this.objectsOf(this.commonFolderOf(top)).read(before.data);
    // Git may store with LF what it checks out with CRLF.
    const withCrlf = (lf: Buffer) => Buffer.from(lf.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');
    const bytes = blob && blob.length < before.size ? withCrlf(blob) : blob;
    return bytes?.length === before.size ? bytes : undefined;
  }

  private commonFolderOf(top: string): string {
    // A submodule's or a linked work tree's `.git` file may be gone too.
    const known = this.commonFolders.get(top);
    if (known) return known;
    const marker = this.everything.get(join(top, '.git'));
    const { common } = gitFoldersOf(top, this.permit, marker && this.readOld(marker)?.toString());
    this.commonFolders.set(top, common);
    return common;
  }

  private readonly permit = (path: string) => this.run.places.mayCopy(path);
  private readonly readNow = (path: string) => readGitFile(path, this.permit);

  private objectsOf(gitFolder: string): GitObjects {
    const folder = join(gitFolder, 'objects');
    const known = this.stores.get(folder);
    if (known) return known;
    const { everything } = this;
    const packFolder = join(folder, 'pack');
    const present = fs.existsSync(packFolder) ? fs.readdirSync(packFolder).map((name) => join(packFolder, name)) : [];
    const indexes = [...present, ...everything.keys()].filter(
      (path) => path.endsWith('.idx') && dirname(path) === packFolder,
    );
    const packs = [...new Set(indexes)].map((path) => path.slice(0, -'.idx'.length));
    const mayRead = (real: string) => this.run.places.policy.allows(real, 'read');
    const store = new GitObjects(folder, packs, (path) => {
      const { before, snapshot } = everything.get(path) ?? {};
      return (before && snapshot?.open(path, before)) ?? openGitFile(path, mayRead);
    });
    this.stores.set(folder, store);
    return store;
  }

  private markUncovered({ path, unsure }: Change, reason: Reason): void {
    this.missed.add(path);
    if (!unsure) this.uncovered.set(path, reason);
  }

  /** If a removed file cannot come back, an undo must not remove what it became, as after `gzip` or a move to another disk. */
  private keepWhatLostFilesBecame(): void {
    const isGone = (path: string) => !this.everything.get(path)?.after && !inGitFolder(path);
    if (![...this.uncovered.keys()].some(isGone)) return;
    const isNew = ({ before, from, git }: Step) => !before && !from && !git;
    for (const { path, after } of this.steps.filter(isNew))
      if (after?.kind === 'file') this.uncovered.set(path, 'remains');
    this.steps = this.steps.filter((step) => !isNew(step));
  }

  /** An added file that predates the command was moved in from a place that is not covered, so an undo leaves it. */
  private async keepOlderFiles(changes: readonly Change[]): Promise<void> {
    const restored = new Set(
      changes.flatMap(({ path, before }) => (before && !this.missed.has(path) ? before.ino : [])),
    );
    const added = this.steps.filter(({ before, after, from }) => !before && !from && after?.kind === 'file');
    const older = new Set<Step | undefined>();
    for (const [at, stats] of (await disk.lstatAll(added.map(({ path }) => path))).entries()) {
      // Only Linux keeps a birth time that a copy does not inherit.
      const born = process.platform === 'linux' && stats?.nlink === 1 && stats.birthtimeMs;
      if (born && born < this.run.startedAt - CLOCK_LAG_MS && !restored.has(stats.ino)) older.add(added[at]);
    }
    this.steps = this.steps.map((step) => (older.has(step) ? { ...step, unsure: true } : step));
  }

  /** A database goes back with all of its side files or not at all. */
  private groupDatabases(): void {
    const broken = new Set([...this.missed].map(this.databaseOf));
    // Even a reader writes to the shared memory.
    const isRead = ({ path, before, after }: Step) =>
      path.endsWith('-shm') &&
      [before, after].every((state) => state?.kind === 'file' && state.size > 0 && state.size % SHM_BLOCK_BYTES === 0);
    const members = this.steps.filter((step) => this.databaseOf(step.path) && !isUnchanged(step) && !isRead(step));
    const changed = new Set(members.map(({ path }) => this.databaseOf(path)));
    const unsure = new Set(members.filter((step) => step.unsure).map(({ path }) => this.databaseOf(path)));
    this.steps = this.steps.flatMap((step) => {
      const database = this.databaseOf(step.path);
      if (!database) return step;
      if (broken.has(database) && !isUnchanged(step) && !step.unsure) this.uncovered.set(step.path, 'database');
      if (broken.has(database) || !changed.has(database)) return [];
      return { ...step, unsure: unsure.has(database) || undefined };
    });
  }

  /** If only the commit went back, under an index that has changed since, git would show the difference as staged. */
  private async addUnchangedIndex(path: string, unsure: boolean | undefined): Promise<Step | undefined> {
    const [bytes, stats] = [this.readNow(path), await disk.lstat(path)];
    if (!bytes || !stats || bytes.length > this.room) return undefined;
    const { size, sha256: hash } = await this.journal.put(path, withRacyEntriesMarked(bytes, stats.mtimeMs));
    this.room -= size;
    const state = { kind: 'file', size, sha256: hash, mode: stats.mode & MODE_BITS } as const;
    const step = { path, before: state, after: state, unsure, git: true, volatile: true };
    this.steps.push(step);
    return step;
  }

  /** Git's state goes back whole or not at all. */
  private async groupGitState(): Promise<void> {
    const byFolder = new Map<string, Map<string, Step>>();
    for (const step of this.steps) {
      const place = step.git ? inGitFolder(step.path) : undefined;
      if (place)
        byFolder.set(place.folder, (byFolder.get(place.folder) ?? new Map<string, Step>()).set(place.name, step));
    }
    const dropped = new Set<Step>();
    const contexts = new Map<Step, GitContext | undefined>();
    const missed = [...this.missed].map(inGitFolder);
    for (const [folder, steps] of byFolder) {
      const isBroken = missed.some((place) => place?.folder === folder && !isObjectName(place.name));
      // Git makes and removes empty folders as it goes, and leaves scratch files.
      const state = [...steps].filter(([name]) => !isScratch(name));
      const isEmpty = state.every(
        ([, { before, after }]) => (before ?? after)?.kind === 'directory' && !(before && after),
      );
      if (isBroken || isEmpty) for (const step of steps.values()) dropped.add(step);
      const changed = new Map(state.filter(([, { unsure }]) => !unsure));
      if (isEmpty) continue;
      const texts = (name: string) => {
        const change = this.everything.get(join(folder, name));
        const now = this.readNow(join(folder, name))?.toString() ?? '';
        return [change ? (this.readOld(change)?.toString() ?? '') : now, now] as const;
      };
      const { contextOf, indexesMovedBy } = gitContexts({ folder, texts });
      for (const [name, { unsure }] of isBroken ? [] : state) {
        for (const index of indexesMovedBy(name).filter((own) => !steps.has(own))) {
          const step = await this.addUnchangedIndex(join(folder, index), unsure).catch(() => undefined);
          if (step) steps.set(index, step);
        }
      }
      for (const [name, step] of steps) contexts.set(step, contextOf(name, step));
      if (changed.size === 0) continue;
      const object = (id: string) => this.objectsOf(folder).read(id);
      this.gitPhrases.push(describeGit({ folder, changed, texts, object }, this.run.maker.cwd));
    }
    if ([...this.pushed.values()].some(Boolean)) this.gitPhrases.push('a push cannot be undone');
    this.steps = this.steps
      .filter((step) => !dropped.has(step))
      .map((step) => (contexts.get(step) ? { ...step, gitContext: contexts.get(step) } : step));
  }
}
