import { isUntouched, type Stamp } from './disk/disk';
import type { Snapshot } from './disk/open-file';
import { addedLines, describeLoss } from './outside-lines';

/** Of a larger file only the stamp is remembered, which shows that it changed but not where. */
export const MAX_REMEMBERED_BYTES = 2 * 1024 * 1024;
const MAX_TOTAL_BYTES = 16 * 1024 * 1024;
const MAX_FILES = 2000;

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
    const added = changed ? await addedLines(known.bytes, old.bytes) : [];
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
    return describeLoss(known.bytes, old.bytes, bytes, known.unread ?? []);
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
