import { errorMessage, ToolError, type Call, type Change, type ChangeWatch, type Files } from '@deskhand/api';
import { describeChange, describeUndone } from './describe';
import { headerOf, type Header } from './entry';
import { MAX_CHANGES, type Journal, type Slot } from './journal';

/** `unsaved` stands in for an entry that the journal could not take, so that an undo does not skip over it. */
type Listed = Slot & { readonly unsaved?: Header };

/** The changes that one client can see and undo: its own, or in a terminal all that are stored. */
export class ChangeList {
  private readonly own = new Map<string, Listed>();
  private undoing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly journal: Journal,
    private readonly seesAll: boolean,
  ) {}

  /** The write observer. Trouble with the journal never stops a change; the reply says that it cannot be undone. */
  async record({ steps, call, permanent }: Change): Promise<ChangeWatch> {
    const { journal } = this;
    const id = journal.newId();
    let lost = permanent ? 'it was deleted with permanent: true' : this.tooLarge(steps);
    let listed: Listed;
    try {
      listed = await journal.add(id, headerOf(call.tool, steps, lost), steps);
    } catch (error) {
      lost ??= `the journal could not be written (${errorMessage(error).split(',')[0]})`;
      listed = { id, bytes: 0, unsaved: headerOf(call.tool, steps, lost) };
    }
    return {
      keepAt: lost ? undefined : journal.keptPath(id),
      note: lost && !permanent ? `This change cannot be undone: ${lost}.` : undefined,
      settled: (made) => (made ? this.keep(listed) : this.forget(listed)),
    };
  }

  /** A line for each change, newest first. */
  async describe(limit: number): Promise<string[]> {
    const lines: string[] = [];
    for await (const { listed, header } of this.newestFirst()) {
      if (lines.length === limit) return [...lines, 'There are older changes; raise the limit to see them.'];
      lines.push(describeChange(listed.id, header));
    }
    return lines;
  }

  /** Undos run in turn, so that two sent together take back two changes. */
  undo(id: string | undefined, files: Files, call: Call): Promise<string[]> {
    const result = this.undoing.then(() => this.undoNow(id, files, call));
    this.undoing = result.catch(() => {});
    return result;
  }

  get emptyMessage(): string {
    if (!this.journal.settings.undo) return 'Undo is off (the history.undo setting), so no changes are recorded.';
    return this.seesAll
      ? 'No changes to undo.'
      : 'No changes to undo. The user can reach those of earlier connections with `deskhand undo --list` in a terminal.';
  }

  private async undoNow(id: string | undefined, files: Files, call: Call): Promise<string[]> {
    for await (const { listed, header } of this.newestFirst(id)) {
      if (header.lost) {
        const next = id ? '' : ' To undo an earlier one, give its id.';
        throw new ToolError(`Change ${listed.id} (${header.tool}) cannot be undone: ${header.lost}.${next}`);
      }
      const steps = await this.journal.steps(listed, header);
      const { notes } = await files.revert(steps, { keptAt: this.journal.keptPath(listed.id) }, call);
      await this.forget(listed);
      return [`Undid change ${listed.id} (${header.tool}):`, ...describeUndone(header), ...notes];
    }
    if (id === undefined) throw new ToolError(this.emptyMessage);
    const lister = this.seesAll ? '`deskhand undo --list`' : 'list_changes';
    throw new ToolError(`No change has the id "${id}". It may have been undone or have expired; see ${lister}.`);
  }

  private async *newestFirst(id?: string): AsyncGenerator<{ listed: Listed; header: Header }> {
    const all: Listed[] = this.seesAll ? await this.journal.slots() : [...this.own.values()];
    for (const listed of all.reverse()) {
      if (id !== undefined && listed.id !== id) continue;
      const header = listed.unsaved ?? (await this.journal.header(listed));
      if (header) yield { listed, header };
      else this.own.delete(listed.id);
    }
  }

  private tooLarge(steps: Change['steps']): string | undefined {
    const sizes = steps.map((step) =>
      step.kind === 'rewrite' ? step.previous.length : step.kind === 'delete' ? step.size : 0,
    );
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    const limit = Math.floor(this.journal.settings.undoMaxBytes / 2);
    if (bytes <= limit) return undefined;
    return `the old content is too big to keep (${bytes} bytes; the limit is ${limit}, half of history.undoMaxBytes)`;
  }

  private async keep(listed: Listed): Promise<void> {
    this.own.set(listed.id, listed);
    const [oldest] = this.own.keys();
    if (oldest !== undefined && this.own.size > MAX_CHANGES) this.own.delete(oldest);
    if (!listed.unsaved) await this.journal.account(listed);
  }

  private async forget(listed: Listed): Promise<void> {
    this.own.delete(listed.id);
    if (!listed.unsaved) await this.journal.drop(listed);
  }
}
