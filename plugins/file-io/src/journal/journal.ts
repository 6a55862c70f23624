import { randomInt } from 'node:crypto';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Call, EntryState, JournalEntry, Logger, Maker, Retention, Step } from '@deskhand/api';
import { errorMessage, ignoring, oneAtATime } from '@deskhand/toolkit';
import type { Disk, OpenFile } from '@deskhand/toolkit/disk';
import { flush } from './flush';
import type { Owner } from './owner';
import { parseLines, Store } from './store';

const VERSION = 3;
export const MAX_ENTRIES = 2000;
/** The share of the journal that pruning leaves free, and so how much can be added before the next pruning. */
export const HEADROOM = 0.05;
const ENTRIES_PER_PRUNE = 500;
/** Saved files are flushed this long after the reply, several changes at a time. */
const FLUSH_DELAY_MS = 200;
const TIME_DIGITS = 8;
const ID = /^[0-9a-z]{11}$/;
export const TEMPORARY_PREFIX = '.deskhand-';

/** How the `lost` message ends for an entry that a later version wrote. */
export const TOO_NEW = 'needs a newer Deskhand';

export const timeOf = (id: string) => parseInt(id.slice(0, TIME_DIGITS), 36);

/** State that must exist before the journal loads. The plugin that offers undo sets `retention`. */
export interface JournalSetup {
  retention: Retention | undefined;
  readonly idsByCall: WeakMap<Call, readonly string[]>;
}

/** The lines of a file in `pending/`, merged. Each is written before the work that it describes. */
export interface Progress {
  readonly entry?: JournalEntry;
  /** Names to remove afterwards. */
  readonly temporaries: readonly string[];
  /** The index of the step that is being made or taken back. */
  readonly at?: number;
  readonly done?: boolean;
  /** For an undo, what stays of the entry that it takes back. */
  readonly rest?: readonly Step[];
}
type Line = Omit<Progress, 'temporaries'> & { readonly v?: number; readonly temporary?: string };

/** The write-ahead record of one change. It stays in `pending/` until the change is on the disk or taken back. */
export class PendingRecord {
  readonly temporaries: string[] = [];
  isSynced = false;
  private file: OpenFile | undefined;
  private stopHeartbeat = () => {};

  constructor(
    private readonly disk: Disk,
    private readonly owner: Owner,
    readonly path: string,
  ) {}

  async write(line: Line): Promise<void> {
    if (!this.file) {
      this.file =
        (await this.disk.openPrivate(this.path, 'create').catch(ignoring('EEXIST'))) ??
        (await this.disk.open(this.path, 'append'));
      this.stopHeartbeat = this.owner.keepAlive(this.path);
    }
    // The first line break ends a line that a kill or a full disk cut short.
    await this.file.write(Buffer.from(`\n${JSON.stringify(line.entry ? { v: VERSION, ...line } : line)}`));
  }

  /** A full or read-only state folder must not stop all work. It costs only the recovery after a kill. */
  async note(line: Line): Promise<void> {
    await this.write(line).catch(() => {});
  }

  async sync(): Promise<void> {
    await this.file?.sync();
    this.isSynced = true;
  }

  /** A free name in the folder of `path`. Whatever is there is removed at the end, even after a kill. */
  async temporaryBeside(path: string, ending = '.tmp'): Promise<string> {
    const temporary = join(dirname(path), TEMPORARY_PREFIX + this.owner.newName() + ending);
    await this.note({ temporary });
    this.temporaries.push(temporary);
    return temporary;
  }

  /** Whether another server took this one for dead, as can happen to one that is suspended. */
  async wasTakenOver(): Promise<boolean> {
    return !!this.file && !(await this.disk.lstat(this.path));
  }

  async close(): Promise<void> {
    this.stopHeartbeat();
    await this.file?.close().catch(() => {});
    this.file = undefined;
  }

  async remove(): Promise<void> {
    await this.close();
    await this.disk.unlink(this.path).catch(() => {});
  }
}

/** The changes of all of a user's servers. docs/maintainers/journal.md describes the files. */
export class Journal {
  readonly store: Store;
  readonly folders;
  /** Entries that could not be written. They are listed all the same, so that an undo does not skip over them. */
  private readonly unsaved = new Map<string, JournalEntry>();
  /** Weak, because a call holds on to all the state of its client. */
  private readonly calls = new Map<string, WeakRef<Call>>();
  private readonly mark = randomInt(36 ** 2, 36 ** 3).toString(36);
  private readonly inTurn = oneAtATime();
  private lastTime = 0;
  private sincePrune = { entries: ENTRIES_PER_PRUNE, bytes: 0 };
  private unflushed: { record: PendingRecord | undefined; files: readonly string[]; steps: readonly Step[] }[] = [];
  private flushTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly disk: Disk,
    readonly owner: Owner,
    folder: string,
    readonly setup: JournalSetup,
    private readonly logger: Logger,
    private readonly pruner: (journal: Journal) => Promise<void>,
  ) {
    this.store = new Store(disk, owner, folder);
    this.folders = { entries: join(folder, 'entries'), pending: join(folder, 'pending'), kept: join(folder, 'kept') };
  }

  get enabled(): boolean {
    return this.setup.retention?.enabled ?? false;
  }

  newEntry<T extends Maker & Pick<JournalEntry, 'steps'>>(change: T, call?: Call): JournalEntry & T {
    this.lastTime = Math.max(Date.now(), this.lastTime + 1);
    const id = this.lastTime.toString(36).padStart(TIME_DIGITS, '0') + this.mark;
    if (call) this.calls.set(id, new WeakRef(call));
    const [oldest = ''] = this.calls.keys();
    if (this.calls.size > MAX_ENTRIES) this.calls.delete(oldest);
    return Object.assign({}, change, { id, time: new Date().toISOString(), server: this.owner.server });
  }

  newRecord(name = this.owner.newName()): PendingRecord {
    return new PendingRecord(this.disk, this.owner, join(this.folders.pending, name));
  }

  callOf(id: string): Call | undefined {
    return this.calls.get(id)?.deref();
  }

  /** Where a tree is while it is not at its path: under a name in the store, or at a temporary path. */
  keptPath(kept: string): string {
    return isAbsolute(kept) ? kept : join(this.folders.kept, basename(kept));
  }

  /** `undefined` unless the state is a single file whose content is here, and is no bigger than `maxBytes`. */
  async contentOf(state: EntryState, maxBytes: number): Promise<Uint8Array | undefined> {
    if (!('size' in state) || state.size > maxBytes) return undefined;
    if (state.sha256) return this.store.read({ sha256: state.sha256, size: state.size });
    const path = state.kind === 'tree' && state.kept && this.keptPath(basename(state.kept));
    return path && (await this.disk.lstat(path))?.isFile() ? this.disk.readFile(path) : undefined;
  }

  /** Why these steps are too big to keep, if they are. */
  tooBig(steps: readonly Step[]): string | undefined {
    const bytes = oldBytes(steps);
    const limit = Math.floor((this.setup.retention?.maxBytes ?? Infinity) / 2);
    if (bytes <= limit) return undefined;
    return `the old content is too big to keep (${bytes} bytes; the limit is ${limit}, half of history.undoMaxBytes)`;
  }

  /** Lists a change that has been made. `record` holds the same entry, and can simply be given a second name. */
  async add(entry: JournalEntry, record?: PendingRecord): Promise<JournalEntry> {
    const path = join(this.folders.entries, entry.id);
    try {
      const linked = record && (await this.disk.tryLink(record.path, path).catch(() => false));
      if (!linked) await this.write(entry, record?.isSynced);
    } catch (error) {
      const unsaved = { ...entry, lost: entry.lost ?? notWritten(error) };
      this.unsaved.set(entry.id, unsaved);
      return unsaved;
    }
    const call = this.callOf(entry.id);
    if (call) this.setup.idsByCall.set(call, [...(this.setup.idsByCall.get(call) ?? []), entry.id]);
    this.sincePrune.entries++;
    for (const { before, after, from } of entry.steps) {
      for (const state of [before, after]) this.sincePrune.bytes += !from && state && 'size' in state ? state.size : 0;
    }
    return entry;
  }

  /** Writes or replaces an entry in one step. With `durable`, a power cut leaves the old one or the new. */
  async write(entry: JournalEntry, durable = false): Promise<void> {
    const record = this.newRecord();
    try {
      await record.write({ entry, done: true });
      if (durable) await record.sync();
      await record.close();
      await this.disk.mkdir(this.folders.entries, { recursive: true, mode: 0o700 });
      await this.disk.rename(record.path, join(this.folders.entries, entry.id));
    } catch (error) {
      await record.remove();
      throw error;
    }
  }

  /** Leaves only these steps of an entry. With none, it is dropped. */
  async reduce(id: string, steps: readonly Step[]): Promise<void> {
    const entry = steps.length > 0 && (await this.read(id));
    if (entry) return this.write({ ...entry, steps }, true);
    if (!this.unsaved.delete(id)) await this.disk.unlink(join(this.folders.entries, id)).catch(ignoring('ENOENT'));
  }

  /** Oldest first. */
  async ids(): Promise<string[]> {
    return [
      ...(await this.disk.names(this.folders.entries)).filter((id) => ID.test(id)),
      ...this.unsaved.keys(),
    ].sort();
  }

  async read(id: string): Promise<JournalEntry | undefined> {
    if (!ID.test(id) || this.unsaved.has(id)) return this.unsaved.get(id);
    const lines = await this.disk.readFile(join(this.folders.entries, id)).catch(ignoring('ENOENT', 'ENOTDIR'));
    if (!lines) return undefined;
    const { v = 0, entry } = parseLines<Line>(lines).findLast((line) => line.v) ?? {};
    if (v === VERSION && isWhole(entry)) return { ...entry, id };
    const lost = `its record ${v > VERSION ? `has version ${v}, which ${TOO_NEW}` : 'is damaged'}`;
    return {
      id,
      time: new Date(timeOf(id)).toISOString(),
      tool: String(entry?.tool ?? 'unknown'),
      client: entry?.client,
      steps: [],
      lost,
    };
  }

  /** Newest first, without those that have expired. */
  async *entries(filter: { id?: string | undefined; since?: number; pending?: boolean } = {}) {
    const since = Math.max(filter.since ?? 0, this.expiry());
    const pending = new Map<string, JournalEntry>();
    for (const { entry, done } of filter.pending ? await this.pending() : []) {
      if (entry && !done) pending.set(entry.id, entry);
    }
    const ids = filter.id === undefined ? new Set([...(await this.ids()), ...pending.keys()]) : [filter.id];
    for (const id of [...ids].sort().reverse()) {
      if (timeOf(id) < since) return;
      const entry = pending.get(id) ?? (await this.read(id));
      if (entry) yield entry;
    }
  }

  /** The time before which entries have expired. */
  expiry(): number {
    return Date.now() - (this.setup.retention?.maxDays ?? Infinity) * 86_400_000;
  }

  /** The records of all servers, newest first. Those of a later version are left to that version. */
  async pending(): Promise<(Progress & { name: string; mtimeMs: number })[]> {
    const records = [];
    for (const name of (await this.disk.names(this.folders.pending)).sort().reverse()) {
      const path = join(this.folders.pending, name);
      const stats = await this.disk.lstat(path).catch(ignoring('EPERM'));
      const lines = parseLines<Line>(await this.disk.readFile(path).catch(ignoring('ENOENT', 'EPERM')));
      const merged = lines.reduce<Line>((all, line) => Object.assign(all, line), {});
      const temporaries = lines.flatMap((line) => line.temporary ?? []);
      const readable = !merged.entry || (merged.v === VERSION && isWhole(merged.entry));
      if (stats && readable) records.push({ ...merged, temporaries, name, mtimeMs: stats.mtimeMs });
    }
    return records;
  }

  /**
   * Flushes a finished change after the reply, and then removes its record. Until then recovery can repair its files.
   * Pruning also waits until after the reply, unless space is short.
   */
  async retire(record: PendingRecord | undefined, files: readonly string[], kept: JournalEntry | undefined) {
    await record?.close();
    const entryFile = kept && !record?.isSynced ? [join(this.folders.entries, kept.id)] : [];
    this.unflushed.push({ record, files: [...files, ...entryFile], steps: kept?.steps ?? [] });
    // Copies that were needed only during the change should not stay long.
    if (!kept) this.sincePrune.entries = ENTRIES_PER_PRUNE;
    this.flushTimer ??= setTimeout(() => void this.tidyUp(), FLUSH_DELAY_MS).unref();
    if (this.sincePrune.bytes > (this.setup.retention?.maxBytes ?? Infinity) * HEADROOM) await this.prune();
  }

  prune(): Promise<void> {
    this.sincePrune = { entries: 0, bytes: 0 };
    return this.exclusively(() => this.pruner(this)).catch((error: unknown) => {
      this.logger.warn(`The undo journal cannot be pruned: ${errorMessage(error)}`);
    });
  }

  /** Runs work that removes content. Finished changes are flushed first, since their records still hold on to it. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.inTurn(() => this.flushFinished().then(work));
  }

  async close(): Promise<void> {
    await this.tidyUp();
    this.store.close();
  }

  private async tidyUp(): Promise<void> {
    clearTimeout(this.flushTimer);
    const wasBusy = this.flushTimer !== undefined;
    this.flushTimer = undefined;
    if (this.store.hasSparePins) this.store.rewritePins();
    if (wasBusy && this.sincePrune.entries >= ENTRIES_PER_PRUNE) await this.prune();
    else await this.inTurn(() => this.flushFinished());
  }

  private async flushFinished(): Promise<void> {
    const finished = this.unflushed.splice(0);
    try {
      await this.store.flush(finished.flatMap(({ steps }) => steps.map(({ before }) => before)));
      await flush(
        this.disk,
        finished.flatMap(({ files }) => files),
      );
    } catch (error) {
      this.logger.error(`A saved file could not be flushed to the disk: ${errorMessage(error)}`);
    }
    for (const { record } of finished) await record?.remove();
  }
}

export const notWritten = (error: unknown) => `the journal could not be written (${errorMessage(error).split(',')[0]})`;

const oldBytes = (steps: readonly Step[]) =>
  steps.reduce((sum, { before }) => sum + (before && 'size' in before ? before.size : 0), 0);

const isWhole = (entry: JournalEntry | undefined): entry is JournalEntry =>
  typeof entry?.time === 'string' &&
  typeof entry.tool === 'string' &&
  Array.isArray(entry.steps) &&
  entry.steps.every((step: Step | undefined) => typeof step?.path === 'string');
