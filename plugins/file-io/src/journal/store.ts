import { createHash } from 'node:crypto';
import { closeSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { EntryState, FileState, Step } from '@deskhand/api';
import { ignoring } from '@deskhand/toolkit';
import { pacer, sha256, type Disk, type OpenFile } from '@deskhand/toolkit/disk';
import { flush } from './flush';
import type { Owner } from './owner';

/** Larger content is stored as chunks and a list of them, so that an edit or an append costs only its chunks. */
const MAX_WHOLE_BYTES = 128 * 1024;
const WINDOW_BYTES = 4 * 1024 * 1024;
/** The system writes a file back by itself within this time. */
export const WRITEBACK_MS = 60_000;
/** When the pins of a server on another host or in a container expire. A live one rewrites them every hour. */
const PIN_EXPIRY_MS = 86_400_000;
const MAX_REMEMBERED_FLUSHES = 10_000;
const HASH = /^[0-9a-f]{64}$/;

export const stateOf = (bytes: Uint8Array): FileState => ({ kind: 'file', size: bytes.length, sha256: sha256(bytes) });
export const hashOf = (state: EntryState | undefined) => (state && 'sha256' in state && state.sha256) || undefined;

export type Pin = readonly [path: string, hash: string];
/** The pins of one piece of work, which last until it is released. */
export type Lease = Pin[];

/**
 * Content by its SHA-256, in `objects/`. Before a server stores anything it adds a line to its file in `pins/`, so
 * that another server's pruning spares content that no entry names yet.
 */
export class Store {
  readonly objects: string;
  private readonly pinFile: string;
  private readonly leases = new Set<Lease>();
  /** The modification time of each object when it was last flushed. */
  private readonly flushed = new Map<string, number>();
  private pinFd: number | undefined;
  /** Whether the file still has pins that were released. They would keep content that the person has forgotten. */
  hasSparePins = false;

  constructor(
    private readonly disk: Disk,
    private readonly owner: Owner,
    folder: string,
  ) {
    this.objects = join(folder, 'objects');
    this.pinFile = join(folder, 'pins', owner.newName());
  }

  async put(lease: Lease, path: string, bytes: Uint8Array, state = stateOf(bytes)): Promise<FileState> {
    this.pin(lease, path, state.sha256);
    await this.putRecorded(lease, path, bytes, state);
    return state;
  }

  /** For content that a pending record names already, so that only its chunks need pins. */
  async putRecorded(lease: Lease, path: string, bytes: Uint8Array, state: FileState): Promise<void> {
    if (bytes.length <= MAX_WHOLE_BYTES) await this.write(state.sha256, bytes);
    else if (!(await this.has(state))) {
      const list = await this.putChunks(lease, path, bytes.length, async (at) => bytes.subarray(at, at + WINDOW_BYTES));
      await this.write(`${state.sha256}.list`, list);
    }
  }

  /** Stores the first `size` bytes of a file, in bounded memory. */
  async putFile(lease: Lease, path: string, file: OpenFile, size: number): Promise<FileState> {
    if (size <= WINDOW_BYTES) return this.put(lease, path, await file.read(0, size));
    const [buffer, hash] = [Buffer.allocUnsafe(WINDOW_BYTES), createHash('sha256')];
    let hashed = 0;
    const list = await this.putChunks(lease, path, size, async (at) => {
      // What the last window left over is kept rather than read again, since the file may be changing.
      const start = Math.max(0, WINDOW_BYTES - (hashed - at));
      const leftOver = buffer.copy(buffer, 0, start);
      const fresh = await file.readInto(buffer.subarray(leftOver, size - at), hashed);
      if (leftOver + fresh.length < Math.min(WINDOW_BYTES, size - at)) throw new Error(`${path} shrank as it was read`);
      hash.update(fresh);
      hashed += fresh.length;
      return buffer.subarray(0, leftOver + fresh.length);
    });
    const state = { kind: 'file', size, sha256: hash.digest('hex') } as const;
    this.pin(lease, path, state.sha256);
    await this.write(`${state.sha256}.list`, list);
    return state;
  }

  /** Sizes are compared, since a kill or a full disk can leave an object or a list cut short. */
  async has({ sha256: hash, size }: Pick<FileState, 'sha256' | 'size'>): Promise<boolean> {
    const pieces = (size > MAX_WHOLE_BYTES && (await this.chunksOf(hash))) || [[hash, size] as const];
    if (!HASH.test(hash) || pieces.reduce((sum, [, length]) => sum + length, 0) !== size) return false;
    const stats = await this.disk.lstatAll(pieces.map(([name]) => join(this.objects, name)));
    return pieces.every(([, length], at) => stats[at]?.size === length);
  }

  /** Yields the content in pieces. It throws, at the latest after the last one, if the content is gone or damaged. */
  async *stream(hash: string): AsyncGenerator<Buffer> {
    const whole = await this.readObject(hash);
    const digest = createHash('sha256');
    for (const [name] of whole ? [[hash]] : ((await this.chunksOf(hash)) ?? [])) {
      const bytes = whole ?? (await this.readObject(name ?? ''));
      if (!bytes) break;
      digest.update(bytes);
      yield bytes;
    }
    if (digest.digest('hex') !== hash) throw new DamagedCopy();
  }

  /** `undefined` if the content is gone or damaged. */
  async read({ sha256: hash, size }: Pick<FileState, 'sha256' | 'size'>): Promise<Buffer | undefined> {
    const whole = await this.readObject(hash);
    if (whole) return whole.length <= size && sha256(whole) === hash ? whole : undefined;
    const bytes = Buffer.allocUnsafe(size);
    let length = 0;
    try {
      for await (const piece of this.stream(hash)) {
        if (length + piece.length > size) return undefined;
        length += piece.copy(bytes, length);
      }
    } catch (error) {
      if (error instanceof DamagedCopy) return undefined;
      throw error;
    }
    return bytes.subarray(0, length);
  }

  /** The name and size of each chunk. `undefined` if the content is not stored in chunks. */
  async chunksOf(hash: string): Promise<[string, number][] | undefined> {
    const list = await this.readObject(hash, '.list');
    return (
      list && [...list.toString().matchAll(/^(\w{64}) (\d+)\n/gm)].map(([, name = '', size]) => [name, Number(size)])
    );
  }

  /** Makes this content outlast a power cut. */
  async flush(states: readonly (EntryState | undefined)[]): Promise<void> {
    const names = new Set<string>();
    for (const state of states) {
      if (state?.kind !== 'file' || !state.sha256 || state.size === 0) continue;
      const chunks = state.size > MAX_WHOLE_BYTES ? await this.chunksOf(state.sha256) : undefined;
      names.add(chunks ? `${state.sha256}.list` : state.sha256);
      for (const [name] of chunks ?? []) names.add(name);
    }
    const paths = [...names].map((name) => join(this.objects, name));
    const times = (await this.disk.lstatAll(paths)).map((stats) => stats?.mtimeMs ?? 0);
    const dirty = paths
      .map((path, at) => ({ path, time: times[at] ?? 0 }))
      .filter(({ path, time }) => Date.now() - time < WRITEBACK_MS && this.flushed.get(path) !== time);
    await flush(
      this.disk,
      dirty.map(({ path }) => path),
    );
    if (this.flushed.size > MAX_REMEMBERED_FLUSHES) this.flushed.clear();
    for (const { path, time } of dirty) this.flushed.set(path, time);
  }

  release(lease: Lease): void {
    if (this.leases.delete(lease)) this.hasSparePins = true;
  }

  /** Releases the content that an entry with these steps now holds on to. */
  releaseRecorded(steps: readonly Step[]): void {
    const hashes = new Map(steps.map(({ path, before, after }) => [path, [hashOf(before), hashOf(after)]]));
    for (const lease of this.leases) {
      if (lease.some(([path, hash]) => hashes.get(path)?.includes(hash))) this.release(lease);
    }
  }

  /** The pins of all live servers. */
  async *pins(): AsyncGenerator<readonly Pin[]> {
    const folder = dirname(this.pinFile);
    for (const name of await this.disk.names(folder)) {
      const path = join(folder, name);
      const age = Date.now() - ((await this.disk.lstat(path))?.mtimeMs ?? Date.now());
      if (!this.owner.owns(name) && (this.owner.stateOf(name) === 'gone' || age > PIN_EXPIRY_MS)) {
        await this.disk.unlink(path).catch(ignoring('ENOENT'));
      } else yield parseLines<Pin>(await this.disk.readFile(path).catch(ignoring('ENOENT')));
    }
  }

  /** Drops the pins that are no longer needed. It is synchronous, so that none is added meanwhile. */
  rewritePins(): void {
    if (this.pinFd === undefined) return;
    const lines = [...this.leases].flat().map((pin) => `${JSON.stringify(pin)}\n`);
    try {
      writeFileSync(`${this.pinFile}.new`, lines.join(''), { mode: 0o600 });
      this.closePins();
      renameSync(`${this.pinFile}.new`, this.pinFile);
      this.pinFd = openLog(this.pinFile);
      this.hasSparePins = false;
    } catch {
      // On a full disk the old pins stay, which only keeps their content longer.
    }
  }

  close(): void {
    if (this.pinFd === undefined) return;
    this.closePins();
    rmSync(this.pinFile, { force: true });
  }

  private closePins(): void {
    if (this.pinFd !== undefined) closeSync(this.pinFd);
    this.pinFd = undefined;
  }

  private pin(lease: Lease, path: string, hash: string): void {
    this.leases.add(lease);
    lease.push([path, hash]);
    writeFileSync((this.pinFd ??= openLog(this.pinFile)), `${JSON.stringify([path, hash])}\n`);
  }

  /** Returns the list of the chunks. */
  private async putChunks(lease: Lease, path: string, size: number, windowAt: (at: number) => Promise<Uint8Array>) {
    const minBytes = size > 32 * 1024 * 1024 ? 256 * 1024 : 16 * 1024;
    const pace = pacer();
    let list = '';
    for (let at = 0; at < size;) {
      let rest = await windowAt(at);
      const isLast = at + rest.length === size;
      while (rest.length >= (isLast ? 1 : 4 * minBytes)) {
        await pace();
        const chunk = rest.subarray(0, chunkLength(rest, minBytes));
        const hash = sha256(chunk);
        this.pin(lease, path, hash);
        await this.write(hash, chunk);
        list += `${hash} ${chunk.length}\n`;
        rest = rest.subarray(chunk.length);
        at += chunk.length;
      }
    }
    return Buffer.from(list);
  }

  /** Needs no temporary name: every writer of an object writes the same bytes, and one that was cut short is redone. */
  private async write(name: string, bytes: Uint8Array): Promise<void> {
    const path = join(this.objects, name);
    // Usually the old content of a save is the new content of the last one, which was checked and flushed then.
    const known = this.flushed.has(path) ? await this.disk.lstat(path) : undefined;
    if (known?.size === bytes.length && known.mtimeMs === this.flushed.get(path)) return;
    const file = await this.disk.openPrivate(path, 'overwriteOrCreate');
    try {
      const { size } = await file.stat();
      if (size === bytes.length && (await file.startsWith(bytes))) return;
      if (size > bytes.length) await file.truncate(bytes.length);
      await file.write(bytes, 0);
    } finally {
      await file.close();
    }
  }

  private async readObject(hash: string, suffix = ''): Promise<Buffer | undefined> {
    return HASH.test(hash)
      ? this.disk.readFile(join(this.objects, hash + suffix)).catch(ignoring('ENOENT'))
      : undefined;
  }
}

export class DamagedCopy extends Error {}

/** Parses lines of JSON, skipping any that was cut short or damaged. What a power cut lost can read as zeros. */
export function parseLines<T>(bytes: Buffer | undefined): T[] {
  return (bytes?.toString().split(/[\n\0]+/) ?? []).flatMap((line) => {
    try {
      return /^[[{]/.test(line) ? [JSON.parse(line) as T] : [];
    } catch {
      return [];
    }
  });
}

function openLog(path: string): number {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return openSync(path, 'a', 0o600);
}

const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash('sha256').update(`${byte}`).digest().readInt32LE(),
);

/** Content-defined chunking with a gear hash: a cut depends only on the bytes before it, so an insertion moves few. */
function chunkLength(bytes: Uint8Array, minBytes: number): number {
  const limit = Math.min(bytes.length, 4 * minBytes);
  const mask = ~(-1 >>> Math.log2(minBytes));
  for (let at = minBytes, hash = 0; at < limit; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] as number] as number)) | 0;
    if ((hash & mask) === 0) return at + 1;
  }
  return limit;
}
