import { hasCode } from '@deskhand/api';
import { isUntouched, type Stamp } from './disk/disk';
import type { Snapshot } from './disk/open-file';
import { decode } from './text/document';

/** Of a larger file only the stamp is remembered, which shows that it changed but not where. */
export const MAX_REMEMBERED_BYTES = 2 * 1024 * 1024;
const MAX_TOTAL_BYTES = 16 * 1024 * 1024;
const MAX_FILES = 2000;
const MAX_SHOWN_LINES = 5;
const MAX_SHOWN_CHARACTERS = 120;

interface Memory {
  readonly bytes?: Uint8Array | undefined;
  readonly stamp?: Stamp | undefined;
  /** Lines by others that were in the file when this client changed it, and that it has not read. */
  readonly unread?: readonly string[] | undefined;
}

/** What one client last knew of each file, to tell when a rewrite replaces other people's work. */
export class SeenFiles {
  private readonly files = new Map<string, Memory>();
  private total = 0;

  read(path: string, stamp: Stamp, bytes: Uint8Array | undefined): void {
    this.remember(path, { stamp, bytes });
  }

  async wrote(path: string, old: Snapshot | undefined, bytes: Uint8Array): Promise<void> {
    if (Math.max(bytes.length, old?.bytes.length ?? 0) > MAX_REMEMBERED_BYTES) return this.forget(path);
    const known = old && this.files.get(path);
    const changed = old && known?.bytes && Buffer.compare(known.bytes, old.bytes) !== 0;
    const added = changed ? surplus(await linesOf(old.bytes), await linesOf(known.bytes)).map(({ text }) => text) : [];
    this.remember(path, { bytes, unread: [...(known?.unread ?? []), ...added] });
  }

  /** The client has written every line itself. */
  authored(path: string): void {
    const known = this.files.get(path);
    if (known) this.remember(path, { ...known, unread: undefined });
  }

  appended(path: string, added: Uint8Array): void {
    const known = this.files.get(path);
    if (!known?.bytes || known.bytes.length + added.length > MAX_REMEMBERED_BYTES) this.forget(path);
    else this.remember(path, { ...known, bytes: Buffer.concat([known.bytes, added]) });
  }

  forget(path: string): void {
    this.total -= this.files.get(path)?.bytes?.length ?? 0;
    this.files.delete(path);
  }

  /** What writing `bytes` would undo of others' work, as the end of a sentence. `undefined` if nothing. */
  async outsideWork(path: string, old: Snapshot, bytes: Uint8Array): Promise<string | undefined> {
    const known = this.files.get(path);
    if (!known || Buffer.compare(old.bytes, bytes) === 0) return undefined;
    const same = known.bytes ? Buffer.compare(known.bytes, old.bytes) === 0 : isUntouched(known.stamp, old.stats);
    if (same && !known.unread?.length) return undefined;
    const [before, now, next] = known.bytes ? await Promise.all([known.bytes, old.bytes, bytes].map(linesOf)) : [];
    if (!before || !now || !next) return 'that change.';

    const theirs = new Set(surplus(now, before).map(({ number }) => number));
    const unread = countOf(known.unread ?? []);
    const dropped = countOf(surplus(now, next).map(({ text }) => text));
    const replaced = numbered(now).filter(
      ({ text, number }) => (theirs.has(number) || take(unread, text)) && take(dropped, text),
    );
    const back = countOf(surplus(next, now).map(({ text }) => text));
    const revived = surplus(before, now).filter(({ text }) => take(back, text));
    if (replaced.length > 0) return `${count(replaced)} written since:\n${quote(replaced)}`;
    return revived.length > 0 ? `the removal of ${count(revived)}:\n${quote(revived)}` : undefined;
  }

  private remember(path: string, memory: Memory): void {
    this.forget(path);
    this.files.set(path, memory);
    this.total += memory.bytes?.length ?? 0;
    for (const oldest of this.files.keys()) {
      if (this.total <= MAX_TOTAL_BYTES && this.files.size <= MAX_FILES) break;
      this.forget(oldest);
    }
  }
}

interface Line {
  readonly text: string;
  readonly number: number;
}

/** `undefined` for what is not text. */
async function linesOf(bytes: Uint8Array | undefined): Promise<string[] | undefined> {
  try {
    const lines = bytes && (await decode(bytes)).text.split(/\r?\n/);
    return lines?.at(-1) === '' ? lines.slice(0, -1) : lines;
  } catch (error) {
    if (hasCode(error, 'BINARY')) return undefined;
    throw error;
  }
}

const numbered = (lines: readonly string[]): Line[] => lines.map((text, at) => ({ text, number: at + 1 }));

/** The lines that `others` lacks, or has fewer times. */
function surplus(lines: readonly string[] = [], others: readonly string[] = []): Line[] {
  const counts = countOf(others);
  return numbered(lines).filter(({ text }) => !take(counts, text));
}

function countOf(lines: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

function take(counts: Map<string, number>, line: string): boolean {
  const left = counts.get(line) ?? 0;
  if (left > 0) counts.set(line, left - 1);
  return left > 0;
}

const count = ({ length }: readonly Line[]) => (length === 1 ? '1 line' : `${length} lines`);

function quote(lines: readonly Line[]): string {
  const clip = (text: string) =>
    text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;
  const shown = lines.slice(0, MAX_SHOWN_LINES).map(({ text, number }) => `  ${number}: ${clip(text)}`);
  return [...shown, ...(lines.length > shown.length ? [`  and ${lines.length - shown.length} more`] : [])].join('\n');
}
