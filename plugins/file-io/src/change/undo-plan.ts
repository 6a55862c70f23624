import type { Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { ToolError, type Access, type Call, type EntryState, type FileState, type PathPolicy } from '@deskhand/api';
import type { Conflict, Permissions, Step, TreeState } from '@deskhand/api';
import { ignoring, isUnchanged, samePermissions } from '@deskhand/toolkit';
import { MODE_BITS, pacer, type Disk, readPermissions } from '@deskhand/toolkit/disk';
import type { Journal } from '../journal/journal';
import { stateOf } from '../journal/store';
import { followLinks } from '../paths/follow-links';
import { asResolved } from '../paths/resolve';
import { MAX_UPDATE_BYTES } from '../read';
import { tailState } from './apply';
import { checkRemovable, guardTree, hashRange, isSameEntry, readTree, treeState, type Tree } from './tree';

export interface PlanOptions {
  /** Override later changes instead of refusing. */
  readonly force?: boolean | undefined;
  /** The steps are those of an unfinished change: its modes may not be set yet, and nothing is kept for a redo. */
  readonly rollingBack?: boolean;
  readonly policy?: PathPolicy;
  readonly call?: Call;
  /** Called with each file's present content, to store it for a redo. */
  readonly keep?: ((path: string, bytes: Uint8Array, state: FileState) => Promise<void>) | undefined;
}

/** What is at a path now. `state` is absent for what can only be moved away whole, such as a socket or a huge file. */
interface Present {
  readonly stats: Stats;
  readonly state?: Exclude<EntryState, TreeState>;
  readonly bytes?: Uint8Array;
  readonly hash?: string | undefined;
}

const changedSince = (path: string, how?: string) =>
  new ToolError(`${path} has changed since${how ? `: it ${how}` : ''}. Nothing was undone.`, { code: 'CHANGED' });

/** Works out the steps that take others back, from what is on the disk now. It changes no file. */
export class UndoPlan {
  readonly steps: Step[] = [];
  readonly notes: string[] = [];
  /** The paths whose later changes the plan overrides. */
  readonly overridden = new Set<string>();
  readonly conflicts: Conflict[] = [];
  /** Whether some step is already as it was before. */
  hasUnmadeStep = false;
  readonly disk: Disk;
  readonly call: Call | undefined;
  readonly policy: PathPolicy | undefined;
  private readonly vacated = new Set<string>();
  /** New folders that were not removed. A later step may yet move one away. */
  private readonly occupied: string[] = [];
  private readonly knownFolders = new Set<string>();
  private readonly realFolders = new Set<string>();
  /** Entries whose permissions a redo will need, by the index of their step. */
  private readonly replaced = new Map<number, { path: string; stats: Stats }>();

  constructor(
    private readonly journal: Journal,
    private readonly options: PlanOptions,
  ) {
    ({ call: this.call, policy: this.policy } = options);
    this.disk = journal.disk;
  }

  async takeBack(steps: readonly Step[]): Promise<this> {
    const moves = steps.filter(({ from }) => from);
    // A folder that create_directory made must be empty to be undone. Mere parent folders stay if they are not.
    const askedFor = steps.every(isPlainNewFolder) && !this.options.rollingBack ? steps.at(-1) : undefined;
    const pace = pacer(this.call?.signal);
    // A folder that a file has replaced comes back first, since what was moved out of it needs it.
    for (const step of steps.toReversed().sort((a, b) => +replacesFolder(b) - +replacesFolder(a))) {
      await pace();
      const { path, before, after, from } = step;
      // Folders made on the way to an allowed folder that did not exist yet lie outside it, and stay.
      if (isPlainNewFolder(step) && step !== steps.at(-1) && this.policy?.allows(path, 'write') === false) continue;
      if (from) await this.moveBack(step === moves.at(-1) ? moves : []);
      else if (before?.kind === 'tree') await this.restoreTree(path, before);
      else if (after?.kind === 'tree') await this.removeTree(path, after);
      else if (before?.kind === 'file' && after?.kind === 'file' && before.tail)
        await this.restoreEnd(step, before, after);
      else await this.restoreEntry(step, step === askedFor);
    }
    for (const path of this.occupied.filter((folder) => !this.isVacated(folder)))
      this.notes.push(`The folder ${path} stays, since it holds other files.`);
    const permissions = this.options.keep ? await readPermissions([...this.replaced.values()]) : [];
    for (const [at, index] of [...this.replaced.keys()].entries()) {
      const step = this.steps[index] as Step;
      this.steps[index] = { ...step, before: step.before && { ...step.before, ...permissions[at] } };
    }
    return this;
  }

  private async restoreEntry(step: Step, mustBeEmpty: boolean): Promise<void> {
    const { path, before, after } = step;
    const sameKind = before?.kind === after?.kind;
    const staysItself = before?.kind !== 'link' && (sameKind || (before ?? after)?.kind === 'directory');
    await this.checkAccess(path, staysItself ? 'write' : 'remove');
    let now = await this.inspect(path);
    // Permissions count only if the step changed them, so that a later chmod neither blocks nor is lost to an undo.
    const withPermissions = !sameKind || !samePermissions(permissionsOf(before), permissionsOf(after));
    const holds = (state: EntryState | undefined, withMode: boolean) =>
      state ? !!now && matches(now, state) && (!withMode || now.stats.isSymbolicLink() || hasMode(now, state)) : !now;
    // An index that is on record only to be checked must be there for the redo too.
    const staysOnRecord = step.volatile && isUnchanged(step) && !this.options.rollingBack;
    const isUnmade =
      holds(before, sameKind && withPermissions) && !(sameKind && withPermissions && onlyAccessDiffers(step));
    if (isUnmade && !staysOnRecord) {
      this.hasUnmadeStep = true;
      return;
    }
    if (!step.volatile && !holds(after, sameKind && withPermissions && !this.options.rollingBack)) {
      this.conflict(path, now ? (after ? undefined : 'exists again') : 'is gone');
    }

    const isOccupied = !!now?.stats.isDirectory() && before?.kind !== 'directory' && (await this.holdsOthers(path));
    if (isOccupied && !before && !mustBeEmpty && !this.overridden.has(path)) {
      if (!isPlainNewFolder(step)) this.occupied.push(path);
      return;
    }
    if (isOccupied) this.conflict(path, mustBeEmpty ? 'is no longer empty' : 'holds other files');
    const isNewlyShared = before?.kind === 'file' && before.nlink === 1 && !!now?.stats.isFile() && now.stats.nlink > 1;
    const needsNewFile = isNewlyShared || (before?.kind === 'file' && before.size > MAX_UPDATE_BYTES);
    if (now && (isOccupied || !now.state || needsNewFile)) {
      await this.moveToStore(path);
      now = undefined;
      if (!before) return;
    }
    if (!now) await this.makeParents(path);
    if (before?.kind === 'file' && before.sha256 !== now?.hash) await this.requireCopy(path, before);
    if (now?.state?.kind === 'file' && now.bytes) await this.options.keep?.(path, now.bytes, now.state);

    const inPlace = now?.state?.kind === before?.kind && before?.kind !== 'link';
    if (now && !inPlace) {
      if (staysItself) await this.checkAccess(path, 'remove');
      this.vacated.add(path);
    }
    if (before?.kind === 'directory') this.knownFolders.add(path);
    const keepsPermissions = inPlace && !withPermissions && before?.kind === 'file' && now?.state?.kind === 'file';
    const wanted = keepsPermissions
      ? { ...now?.state, kind: 'file' as const, size: before.size, sha256: before.sha256 }
      : before;
    if (now && !keepsPermissions && now.state?.kind !== 'link')
      this.replaced.set(this.steps.length, { path, stats: now.stats });
    this.steps.push(Object.assign({}, step, { before: now?.state, after: wanted, unsure: undefined }));
  }

  /** Takes an append off, or makes it again. Only the end of the file is on record, so force cannot restore the rest. */
  private async restoreEnd(step: Step, before: FileState, after: FileState): Promise<void> {
    const { path } = step;
    const offset = before.tail?.offset ?? 0;
    await this.checkAccess(path, 'write');
    const stats = await this.lstat(path);
    if (!stats?.isFile() || stats.size < offset) {
      this.conflict(path);
      throw new ToolError(`${path} is gone or shorter now, and only its end is on record. Nothing was undone.`);
    }
    if (stats.size - offset > MAX_UPDATE_BYTES) {
      this.conflict(path);
      throw new ToolError(`${path} has grown too much for its end to be kept. Nothing was undone.`, { code: 'EFBIG' });
    }
    await this.disk.using(path, 'read', async (file) => {
      const end = await file.read(offset, stats.size - offset);
      const now = await tailState(file, offset, end);
      if (now.sha256 === before.sha256) return void (this.hasUnmadeStep = true);
      if (now.tail?.check !== after.tail?.check) this.conflict(path);
      const nothing = new Uint8Array();
      if (before.size === 0) {
        await this.options.keep?.(path, end, now);
        return void this.steps.push({ path, before: now, after: await tailState(file, offset, nothing) });
      }
      const added = await this.journal.store.read(before);
      if (!added) throw noCopy(path);
      const [shorter, longer] = [await tailState(file, stats.size, nothing), await tailState(file, stats.size, added)];
      this.steps.push({ path, before: shorter, after: longer });
    });
  }

  private async restoreTree(path: string, { kept }: TreeState): Promise<void> {
    await this.checkAccess(path, 'remove');
    const tree = kept ? await readTree(this, this.journal.keptPath(kept)) : undefined;
    if (await this.lstat(path)) {
      if (!tree) return void (this.hasUnmadeStep = true);
      this.conflict(path, 'exists again');
      await this.moveToStore(path);
    }
    if (!tree) throw noCopy(path);
    await guardTree(this, tree, asResolved(path), 'remove');
    await this.makeParents(path);
    this.steps.push({ path, after: { ...(await treeState(this, tree)), kept } });
  }

  private async removeTree(path: string, { fingerprint, kept }: TreeState): Promise<void> {
    await this.checkAccess(path, 'remove');
    const tree = await this.treeAt(path);
    if (!tree) return void (this.hasUnmadeStep = true);
    if ((await treeState(this, tree)).fingerprint !== fingerprint) this.conflict(path);
    await this.moveToStore(path, tree, this.options.rollingBack ? kept : undefined);
  }

  /** The moves of one change are taken back together, since one's old name may be another's new one. */
  private async moveBack(moves: readonly Step[]): Promise<void> {
    const back: Step[] = [];
    for (const { path, from = path, after } of moves) {
      await this.checkAccess(path, 'remove');
      await this.checkAccess(from, 'remove');
      const tree = await this.treeAt(path);
      if (!tree) {
        if (await this.lstat(from)) this.hasUnmadeStep = true;
        else this.conflict(path, 'is gone');
        continue;
      }
      const now = await treeState(this, tree);
      // A rollback loses nothing by moving back what has changed.
      if (!this.options.rollingBack && !(await this.holdsMoved(path, now, after))) this.conflict(path);
      await guardTree(this, tree, asResolved(from), 'remove');
      back.push({ path: from, from: path, after: now });
    }
    for (const { from = '' } of back) this.vacated.add(from);
    for (const { path, from = '' } of back) {
      if ((await this.lstat(path)) && !(await isSameEntry(this.disk, path, from))) {
        this.conflict(path, 'exists again');
        await this.moveToStore(path);
      }
      await this.makeParents(path);
    }
    for (const step of back) this.steps.push(step);
  }

  /** Whether the moved entry is unchanged. A file tool records it as a tree, and a command as a single entry. */
  private async holdsMoved(path: string, now: TreeState, moved: EntryState | undefined): Promise<boolean> {
    if (moved?.kind === 'tree') return moved.fingerprint === now.fingerprint;
    if (moved?.kind === 'file' && !moved.sha256) return moved.size === now.size;
    const present = await this.inspect(path);
    return !!present && !!moved && matches(present, moved);
  }

  /** Moves whatever is at a path into the store, for a redo. */
  private async moveToStore(path: string, known?: Tree, kept?: string): Promise<void> {
    await this.checkAccess(path, 'remove');
    const tree = known ?? (await this.treeAt(path));
    if (!tree) return;
    await checkRemovable(this, tree);
    this.vacated.add(path);
    this.steps.push({ path, before: { kind: 'tree', size: tree.size, kept } });
  }

  private async makeParents(path: string): Promise<void> {
    const folder = dirname(path);
    if (this.knownFolders.has(folder)) return;
    const stats = await this.lstat(folder);
    if (stats?.isDirectory()) return;
    if (stats) {
      this.conflict(folder, 'is no longer a folder');
      await this.moveToStore(folder);
    }
    await this.makeParents(folder);
    this.knownFolders.add(folder);
    // Its old mode is not on record, and may have been all that kept others out.
    this.steps.push({ path: folder, after: { kind: 'directory', mode: 0o700 } });
  }

  private conflict(path: string, how?: string): void {
    if (!this.options.force) throw changedSince(path, how);
    if (!this.overridden.has(path)) this.conflicts.push({ path, how });
    this.overridden.add(path);
  }

  /** Asks the guard, and makes sure that no link has been put in the way. */
  private async checkAccess(path: string, access: Access): Promise<void> {
    const folder = dirname(path);
    if (!this.realFolders.has(folder) && !this.isVacated(folder) && (await followLinks(this.disk, folder)) !== folder) {
      const message = `${path} has changed since: it leads to another place now. Nothing was undone.`;
      throw new ToolError(message, this.options.rollingBack ? { code: 'CHANGED' } : {});
    }
    this.realFolders.add(folder);
    this.policy?.check(asResolved(path), access);
  }

  /** Fails if the store lacks the content. A rollback is exempt, since it may have the content in memory. */
  private async requireCopy(path: string, state: FileState): Promise<void> {
    if (state.size > 0 && !this.options.rollingBack && !(await this.journal.store.has(state))) throw noCopy(path);
  }

  private async inspect(path: string): Promise<Present | undefined> {
    const { disk } = this;
    const stats = await this.lstat(path);
    if (!stats) return undefined;
    const mode = stats.mode & MODE_BITS;
    if (stats.isDirectory()) return { stats, state: { kind: 'directory', mode } };
    if (stats.isSymbolicLink()) return { stats, state: { kind: 'link', target: await disk.readlink(path) } };
    if (!stats.isFile()) return { stats };
    const reading = disk.using<Present>(path, 'read', async (file) => {
      if (stats.size > MAX_UPDATE_BYTES) return { stats, hash: await hashRange(file, 0, stats.size) };
      const bytes = await file.read(0, stats.size);
      const state = { mode, ...stateOf(bytes) };
      return { stats, bytes, state, hash: state.sha256 };
    });
    return (await reading.catch(ignoring('EACCES'))) ?? { stats };
  }

  /** What is at a path once the steps so far have been made, leaving out what they create. */
  private async lstat(path: string): Promise<Stats | undefined> {
    return this.isVacated(path) ? undefined : this.disk.lstat(path);
  }

  /** The tree at a path, if the guard lets it be taken away. */
  private async treeAt(path: string): Promise<Tree | undefined> {
    const tree = this.isVacated(path) ? undefined : await readTree(this, path);
    if (tree) await guardTree(this, tree, asResolved(path), 'remove');
    return tree;
  }

  private async holdsOthers(folder: string): Promise<boolean> {
    return (await this.disk.names(folder)).some((name) => !this.vacated.has(join(folder, name)));
  }

  private isVacated(path: string): boolean {
    if (this.vacated.size === 0) return false;
    return this.vacated.has(path) || (dirname(path) !== path && this.isVacated(dirname(path)));
  }
}

const noCopy = (path: string) =>
  new ToolError(`No copy of ${path} is kept, so nothing was undone.`, { code: 'ENOENT' });

/** A folder that a file tool created. One that a command created has its mode on record. */
const isPlainNewFolder = ({ before, after }: Step) =>
  !before && after?.kind === 'directory' && after.mode === undefined;

const replacesFolder = ({ before, after }: Step) =>
  before?.kind === 'directory' && !!after && after.kind !== 'directory';

const permissionsOf = (state: EntryState | undefined): Permissions =>
  state?.kind === 'file' || state?.kind === 'directory' ? state : {};

/** A plan does not compare owners or ACLs, so a step that changed only those would seem to be undone already. */
const onlyAccessDiffers = ({ before, after }: Step) =>
  permissionsOf(before).mode === permissionsOf(after).mode &&
  (before?.kind !== 'file' || (after?.kind === 'file' && before.sha256 === after.sha256));

function matches({ stats, state, hash }: Present, wanted: EntryState): boolean {
  if (wanted.kind === 'file')
    return wanted.sha256 ? hash === wanted.sha256 : stats.isFile() && stats.size === wanted.size;
  return wanted.kind === 'link' ? state?.kind === 'link' && state.target === wanted.target : stats.isDirectory();
}

function hasMode({ stats }: Present, state: EntryState): boolean {
  const { mode } = permissionsOf(state);
  return mode === undefined || mode === (stats.mode & MODE_BITS);
}
