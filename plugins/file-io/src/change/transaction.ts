import { ToolError, type Call, type ChangeResult, type ChangeStep, type ChangeWatch } from '@deskhand/api';
import type { JournalEntry, PathPolicy, ResolvedPath, RewindOptions, Step } from '@deskhand/api';
import { errorMessage, hasCode, ignoring } from '@deskhand/toolkit';
import { pacer, type Disk } from '@deskhand/toolkit/disk';
import type { Context } from '../context';
import { explain, listPaths } from '../errors';
import { notWritten, type PendingRecord } from '../journal/journal';
import { hashOf, type Lease } from '../journal/store';
import { Applier, sequence } from './apply';

const MAX_FLUSHED_UNDO_STEPS = 100;

export interface CommitOptions {
  readonly permanent?: boolean | undefined;
  /** Set for an undo, with the paths whose later changes it overrides. */
  readonly undo?: { readonly of: RewindOptions['undoes']; readonly overridden: ReadonlySet<string> };
  /** Makes the error for a change that must not be made unless it can be undone. */
  readonly refusal?: ((why: string) => Error) | undefined;
}

/** Runs `work` with the paths locked. It reads what it needs, and then commits its steps. */
export async function transact(
  context: Context,
  paths: readonly ResolvedPath[],
  call: Call,
  work: (transaction: Transaction) => Promise<unknown>,
): Promise<ChangeResult> {
  const { disk, locks } = context;
  const transaction = new Transaction(context, call, paths);
  const slots = disk.mounts.of(paths[0]?.real ?? '/').changes;
  try {
    await locks.hold(await lockKeys(disk, paths), () => transaction.run(work), slots, call.signal);
  } finally {
    await transaction.settle();
  }
  const notes = [...new Set([...paths.flatMap((path) => path.note ?? []), ...transaction.notes])];
  return { paths, notes, id: transaction.id };
}

/** A hard-linked file is locked by its inode too. */
async function lockKeys(disk: Disk, paths: readonly ResolvedPath[]): Promise<string[]> {
  const keys = paths.map(({ real }) => real);
  const linked = (await disk.lstatAll(keys)).filter((stats) => stats?.isFile() && stats.nlink > 1);
  return [...new Set([...keys, ...linked.map((stats) => `inode:${stats?.dev}:${stats?.ino}`)])];
}

/** One change: it is recorded, then made, and taken back if a step fails. */
export class Transaction {
  readonly disk: Disk;
  readonly policy: PathPolicy;
  readonly record: PendingRecord;
  readonly applier: Applier;
  /** Lines for the reply. */
  readonly notes: string[];
  readonly lease: Lease = [];
  /** Set once the change has been made, if it can be undone. */
  id: string | undefined;
  private readonly watches: ChangeWatch[] = [];
  private made: JournalEntry | undefined;

  constructor(
    readonly context: Context,
    readonly call: Call,
    paths: readonly ResolvedPath[],
  ) {
    ({ disk: this.disk, policy: this.policy } = context);
    this.record = context.journal.newRecord();
    const nameOf = (path: string) => paths.find(({ real }) => real === path)?.given ?? path;
    this.applier = new Applier(context.journal, this.record, { call, seen: context.seen, nameOf });
    this.notes = this.applier.notes;
  }

  async commit(planned: readonly Step[], options: CommitOptions = {}): Promise<void> {
    const { applier, record } = this;
    await this.notifyObservers(planned, options);
    const { entry, recorded } = await this.writeAhead(planned, options);
    const steps = sequence(entry.steps, entry.id);
    const pace = pacer();
    let at = 0;
    try {
      await applier.unlockFolders(steps);
      for (const step of steps) {
        if (at > 0) await pace().then(() => record.note({ at }));
        this.context.lineIndexes.forget(step.path);
        await applier.apply(step);
        at++;
      }
      await applier.finish();
    } catch (cause) {
      const trouble = await this.rollBack(steps.slice(0, hasCode(cause, 'CHANGED') ? at : at + 1), at);
      if (!trouble) throw cause;
      await this.publish(entry, recorded);
      const message = `${errorMessage(explain(cause))}\nThe change was made in part${trouble}`;
      throw new ToolError(message, { code: 'PARTIAL', cause });
    }
    if (await record.wasTakenOver()) {
      throw new Error('This server was suspended for so long that another took its change back. Look at the files.');
    }
    await this.publish(entry, recorded, options.undo?.of);
  }

  async run(work: (transaction: Transaction) => Promise<unknown>): Promise<void> {
    const { journal } = this.context;
    try {
      await work(this);
    } finally {
      await removeTemporaries(this.applier);
      journal.store.release(this.lease);
      if (this.made) await journal.retire(this.record, this.applier.written, this.id ? this.made : undefined);
      else await this.record.remove();
    }
  }

  /** Tells the observers how the change ended. It runs after the lock is released. */
  async settle(): Promise<void> {
    for (const watch of this.watches) {
      try {
        await watch.settled?.(!!this.made);
      } catch (error) {
        this.context.logger.error(`A write observer failed: ${errorMessage(error)}`);
      }
    }
  }

  /** Observers run before the change gets its id, so an entry that they add to the journal sorts before it. */
  private async notifyObservers(planned: readonly Step[], { permanent = false, undo }: CommitOptions): Promise<void> {
    const { call, context } = this;
    const steps = planned.map((step) => withKind(step, this.applier.contents));
    for (const observer of context.observers) {
      const watch = await observer({ steps, call, permanent, reverting: !!undo });
      if (watch) this.watches.push(watch);
      if (watch?.note) this.notes.push(watch.note);
    }
  }

  /** Puts the steps and their content on the disk. It is the last point at which the call can be cancelled. */
  private async writeAhead(planned: readonly Step[], options: CommitOptions) {
    const { call, context, record } = this;
    const { journal } = context;
    const { permanent, undo, refusal } = options;
    const undone = undo?.of?.entry;
    const { command, commandId, cwd, project, alsoWritable, userOnly } = undone ?? {};
    const origin = undone && { command, commandId, cwd, project, alsoWritable, userOnly };
    const original =
      undone &&
      (undone.original ?? { tool: undone.tool, client: undone.client, time: undone.time, summary: undone.summary });
    const undoes = undone && [...(undone.undoes ?? []), undone.id];
    let entry: JournalEntry = journal.newEntry(
      { tool: call.tool, client: context.client, ...origin, undoes, original, steps: planned },
      call,
    );
    const giveUp = async (lost: string) => {
      if (refusal) throw refusal(journal.enabled ? `It cannot be undone: ${lost}.` : 'Undo is off.');
      if (permanent || !journal.enabled) return lost;
      for (const watch of this.watches) await watch.unkept?.(lost);
      this.notes.push(`This change cannot be undone: ${lost}.`);
      return lost;
    };
    const why = permanent
      ? 'it was deleted with permanent: true'
      : journal.enabled
        ? journal.tooBig(planned)
        : 'undo is off';
    const lost = why && (await giveUp(why));
    entry = { lost, ...entry, steps: await this.placeTrees(planned, !lost) };
    let recorded = true;
    try {
      await record.write({ entry, rest: undo?.of?.rest });
      // Repairing a torn write takes both versions. A large undo flushes only the files whose later changes it
      // overrides: the others hold content that is being discarded, and the undo can be repeated with force.
      const isLargeUndo = undo && planned.length > MAX_FLUSHED_UNDO_STEPS;
      const atRisk = planned.filter(({ path, before, after, from }) =>
        isLargeUndo ? undo.overridden.has(path) : (before ?? from ?? after?.kind === 'tree'),
      );
      const contents = atRisk.flatMap(({ before, after }) => [before, after]);
      await Promise.all([
        (isLargeUndo || atRisk.length > 0) && record.sync(),
        this.storeContents(planned).then(() => journal.store.flush(contents)),
      ]);
    } catch (error) {
      recorded = false;
      entry = {
        ...entry,
        lost: lost ?? (await giveUp(notWritten(error))),
        steps: await this.placeTrees(planned, false),
      };
      await record.note({ entry });
    }
    call.signal.throwIfAborted();
    return { entry, recorded };
  }

  private async storeContents(steps: readonly Step[]): Promise<void> {
    const pace = pacer(this.call.signal);
    for (const { path, before, after } of steps) {
      for (const state of [before, after]) {
        const sha256 = hashOf(state) ?? '';
        const bytes = this.applier.contents.get(sha256);
        if (!bytes) continue;
        await pace();
        await this.context.journal.store.putRecorded(this.lease, path, bytes, {
          kind: 'file',
          size: bytes.length,
          sha256,
        });
      }
    }
  }

  /** Says where each deleted tree goes: into the store, or to a temporary name until the change is complete. */
  private async placeTrees(steps: readonly Step[], inStore: boolean): Promise<Step[]> {
    const placed = [...steps];
    for (const [at, step] of steps.entries()) {
      if (step.before?.kind !== 'tree') continue;
      const kept = inStore ? this.context.journal.owner.newName() : await this.record.temporaryBeside(step.path);
      placed[at] = { ...step, before: { ...step.before, kept } };
    }
    return placed;
  }

  private async publish(entry: JournalEntry, recorded: boolean, undone?: RewindOptions['undoes']): Promise<void> {
    const { journal } = this.context;
    this.made = entry;
    const listed = journal.enabled ? await journal.add(entry, recorded ? this.record : undefined) : entry;
    if (!listed.lost) this.id = entry.id;
    else if (!entry.lost) this.notes.push(`This change cannot be undone: ${listed.lost}.`);
    if (undone) await journal.reduce(undone.entry.id, undone.rest).catch(ignoring('ENOSPC', 'EDQUOT', 'EROFS'));
    await this.record.note({ done: true });
  }

  /** Returns nothing if all was taken back. Otherwise it says why not, to follow "The change was made in part". */
  private async rollBack(steps: readonly Step[], interrupted: number): Promise<string | undefined> {
    const { journal, seen } = this.context;
    try {
      const { rollBack } = await import('./roll-back');
      const applier = new Applier(journal, this.record, { contents: this.applier.contents, seen });
      const spared = await rollBack(applier, steps, interrupted);
      return spared.length > 0 ? `: it stays in ${listPaths(spared)}, which changed again meanwhile.` : undefined;
    } catch (error) {
      // What was set aside may now be the only copy.
      const temporaries = this.record.temporaries.splice(0);
      const found = await this.disk.lstatAll(temporaries);
      const aside = temporaries.filter((_, at) => found[at] !== undefined);
      const where = aside.length > 0 ? ` Anything that is missing is at: ${listPaths(aside)}` : '';
      return `, because taking it back failed too: ${errorMessage(explain(error))}${where}`;
    }
  }
}

export async function removeTemporaries({ disk, record, notes }: Applier): Promise<void> {
  for (const temporary of record.temporaries.splice(0)) {
    await disk.removeTree(temporary).catch((error: unknown) => {
      notes.push(`The temporary ${temporary} could not be removed: ${errorMessage(error)}`);
    });
  }
}

function withKind(step: Step, contents: ReadonlyMap<string, Uint8Array>): ChangeStep {
  const { before, after, from } = step;
  if (from) return { ...step, kind: 'move', from };
  if (!before) return { ...step, kind: after?.kind === 'directory' ? 'mkdir' : 'create' };
  if (!after) return { ...step, kind: 'delete', size: 'size' in before ? before.size : 0 };
  if (before.kind !== 'file') return { ...step, kind: 'replace' };
  if (before.tail)
    return before.size ? { ...step, kind: 'replace' } : { ...step, kind: 'append', previousSize: before.tail.offset };
  const previous = contents.get(before.sha256);
  return previous ? { kind: 'rewrite', previous, ...step } : { kind: 'replace', ...step };
}
