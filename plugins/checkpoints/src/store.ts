import { createHash } from 'node:crypto';
import { promises as fs } from 'node:fs';
import { dirname, join } from 'node:path';
import { Disk } from './disk';
import type { Limits } from './settings';

const FORMAT_FOLDER = 'checkpoints/v1';
/** Holds the folder's size in bytes. Its time is the project's last use. */
const USAGE_FILE = 'usage';
const DAY_MS = 86_400_000;
/** The share of a project's allowance that copies of former content may take. Another server may still need them. */
const SPARE_SHARE = 0.25;
/** The least that a file takes on a disk. Counting it also limits the number of tiny copies. */
const BLOCK_BYTES = 4096;

export const sha256 = (data: Uint8Array | string) => createHash('sha256').update(data).digest('hex');

/** The copies of one project's files, each named by its hash. All of a user's servers share them. */
export class Store {
  private readonly verified = new Set<string>();
  private sinceSweep = { bytes: Infinity, time: 0 };

  private constructor(
    private readonly folder: string,
    private readonly disk: Disk,
    private readonly limits: Limits,
  ) {}

  static async open(stateDirectory: string, root: string, limits: Limits): Promise<Store> {
    const folder = join(stateDirectory, FORMAT_FOLDER, sha256(root).slice(0, 16));
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    return new Store(folder, await Disk.at(folder), limits);
  }

  /** False once the copies have been removed, by another server or by hand. */
  async exists(): Promise<boolean> {
    return !!(await this.disk.look(this.folder));
  }

  async put(bytes: Buffer): Promise<string> {
    const hash = sha256(bytes);
    const path = join(this.folder, hash);
    const there = (await this.disk.look(path))?.size === bytes.length;
    if (!there || !(this.verified.has(hash) || (await this.get(hash, bytes.length)))) {
      await this.disk.writePrivate(path, bytes);
      this.sinceSweep.bytes += Math.max(bytes.length, BLOCK_BYTES);
    }
    this.verified.add(hash);
    return hash;
  }

  /** `undefined` if the copy is gone or damaged. Copies are not flushed, so a power cut can do that. */
  async get(hash: string, size: number): Promise<Buffer | undefined> {
    await this.disk.pace();
    const bytes = await this.disk.read(join(this.folder, hash), size).catch(() => undefined);
    if (bytes && sha256(bytes) === hash) return bytes;
    this.verified.delete(hash);
    return undefined;
  }

  get needsSweep(): boolean {
    const { bytes, time } = this.sinceSweep;
    return bytes > this.limits.maxProjectBytes * SPARE_SHARE || Date.now() - time > DAY_MS / 24;
  }

  /** Removes what is past the limits. `needed` are the hashes of the project's files, of `neededBytes` in all. */
  async sweep(needed: ReadonlySet<string>, neededBytes: number): Promise<void> {
    this.sinceSweep = { bytes: 0, time: Date.now() };
    const spare = (await fs.readdir(this.folder)).filter((name) => name !== USAGE_FILE && !needed.has(name));
    const looks = await this.disk.lookAll(spare.map((name) => join(this.folder, name)));
    const sized = spare.map((name, at) => ({
      path: join(this.folder, name),
      bytes: Math.max(looks[at]?.size ?? 0, BLOCK_BYTES),
      time: looks[at]?.mtimeMs ?? 0,
    }));
    const kept = await this.keepNewest(sized, this.limits.maxProjectBytes * SPARE_SHARE);
    for (const name of spare) this.verified.delete(name);
    await fs.writeFile(join(this.folder, USAGE_FILE), String(neededBytes + kept), { mode: 0o600 });

    const others = (await fs.readdir(dirname(this.folder))).map((name) => join(dirname(this.folder), name));
    const usages = [];
    for (const path of others.filter((other) => other !== this.folder)) {
      const bytes = Number(await fs.readFile(join(path, USAGE_FILE), 'utf8').catch(() => 0));
      const stats = (await this.disk.look(join(path, USAGE_FILE))) ?? (await this.disk.look(path));
      usages.push({ path, bytes: bytes || 0, time: stats?.mtimeMs ?? 0 });
    }
    await this.keepNewest(usages, Math.max(0, this.limits.maxTotalBytes - neededBytes - kept));
  }

  /** Returns the bytes that stay. */
  private async keepNewest(items: { path: string; bytes: number; time: number }[], room: number): Promise<number> {
    let kept = 0;
    for (const { path, bytes, time } of items.sort((a, b) => b.time - a.time)) {
      if (kept + bytes <= room && Date.now() - time <= this.limits.maxDays * DAY_MS) kept += bytes;
      else await fs.rm(path, { recursive: true, force: true });
    }
    return kept;
  }
}
