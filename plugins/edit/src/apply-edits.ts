import { setImmediate as nextTurn } from 'node:timers/promises';
import { clipBytes, errorMessage, isToolError, ToolError, type Call, type ResolvedPath } from '@deskhand/api';
import { editBytes, type Outcome, type Services } from './edit-bytes';
import { plural } from './text/lines';
import { unifiedDiff } from './text/unified-diff';
import type { Edit } from './tools';

const MAX_FAILURES_SHOWN = 5;
const MAX_NOTES_SHOWN = 50;

/** A dry run goes the way of a real one, and throws this once the last edit is worked out. */
const DRY_RUN_OVER = new ToolError('The dry run is over.');

interface EditedFile {
  readonly path: ResolvedPath;
  text?: { readonly before: string; readonly after: string; readonly encoding: string };
}

export async function applyEdits(
  services: Services,
  { edits, dryRun }: { edits: readonly Edit[]; dryRun: boolean },
  call: Call,
): Promise<string> {
  const batch = new Batch(services, edits.length, dryRun, call.signal);
  const updates = edits.map((edit, index) => ({
    path: edit.file_path,
    transform: (current: Uint8Array | undefined, path: ResolvedPath) => batch.transform(edit, index, current, path),
  }));
  const { notes } = await services.files.updateAll(updates, call).catch((error: unknown) => {
    if (error !== DRY_RUN_OVER) throw error;
    return { notes: batch.files().flatMap(({ path }) => path.note ?? []) };
  });

  const counts = `${plural(edits.length, 'edit')} to ${plural(batch.files().length, 'file')}`;
  const allNotes = [...new Set(notes), ...batch.notes];
  const head = [
    dryRun ? `Dry run: would apply ${counts}. Nothing was changed.` : `Successfully applied ${counts}.`,
    ...allNotes.slice(0, MAX_NOTES_SHOWN),
    ...(allNotes.length > MAX_NOTES_SHOWN ? [`(${allNotes.length - MAX_NOTES_SHOWN} more notes)`] : []),
  ].join('\n');
  const diff = await diffOf(batch.files(), services.common.maxReplyBytes - Buffer.byteLength(head));
  return diff ? `${head}\n\n${diff}` : head;
}

/** Goes on after a failed edit, so that one reply names all that the agent must mend. */
class Batch {
  readonly notes: string[] = [];
  private readonly edited = new Map<string, EditedFile>();
  private readonly failures: string[] = [];

  constructor(
    private readonly services: Services,
    private pending: number,
    private readonly dryRun: boolean,
    private readonly signal: AbortSignal,
  ) {}

  files(): EditedFile[] {
    return [...this.edited.values()];
  }

  async transform(edit: Edit, index: number, current: Uint8Array | undefined, path: ResolvedPath) {
    if (index > 0) await nextTurn();
    this.signal.throwIfAborted();
    let bytes = current;
    try {
      // Detection is a guess, and must not change its mind halfway through a file's edits.
      const encoding = edit.encoding ?? this.edited.get(path.real)?.text?.encoding;
      const outcome = await editBytes(this.services, { ...edit, encoding }, current, path, this.signal);
      this.record(`edits[${index}]`, path, outcome);
      bytes = outcome.bytes;
    } catch (error) {
      if (!isToolError(error)) throw error;
      this.failures.push(`edits[${index}]: ${errorMessage(error)}`);
    }

    const isLast = --this.pending === 0;
    if (!bytes || this.failures.length >= (isLast ? 1 : MAX_FAILURES_SHOWN)) throw this.failure();
    if (isLast && this.dryRun) throw DRY_RUN_OVER;
    return bytes;
  }

  private record(label: string, path: ResolvedPath, outcome: Outcome): void {
    const file = this.edited.get(path.real) ?? { path };
    this.edited.set(path.real, file);
    if (!outcome.text) {
      this.notes.push(`${label}${this.dryRun ? ' would answer' : ''}: ${outcome.message}`);
      return;
    }
    const { before, after, encoding, notes } = outcome.text;
    if (!file.text && encoding !== 'utf-8') this.notes.push(`The encoding of ${path.given} is ${encoding}.`);
    file.text = { before: file.text?.before ?? before, after, encoding };
    this.notes.push(...notes.map((note) => `${label}: ${note}`));
  }

  private failure(): ToolError {
    const untried = this.pending > 0 ? ` and ${this.pending} more went untried` : '';
    const summary = `No file was changed, since ${plural(this.failures.length, 'edit')} failed${untried}. Mend and send all again.`;
    return new ToolError([summary, ...this.failures].join('\n\n'));
  }
}

async function diffOf(files: readonly EditedFile[], maxBytes: number): Promise<string> {
  let diff = '';
  for (const { path, text } of files) {
    if (text) diff += unifiedDiff(path.given, text.before, text.after);
    const fitting = clipBytes(diff, maxBytes);
    if (fitting.length < diff.length) {
      const wholeLines = fitting.slice(0, fitting.lastIndexOf('\n') + 1);
      return `${wholeLines}[Only the diff is cut here, at the reply's size limit. Use read_file to see the rest.]`;
    }
    await nextTurn();
  }
  return diff;
}
