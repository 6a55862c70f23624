// A server's working copies, which last only as long as it does. Those that a command needs move on to the journal.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { isAlive, processStat } from '@deskhand/toolkit';
import { Disk, isUntouched, sha256, type Stamp } from '@deskhand/toolkit/disk';
import { succeeds } from './places';

const FORMAT_FOLDER = 'checkpoints/v2';
/** Smaller files are copied through memory. */
const QUICK_BYTES = 256 * 1024;
/** Copies always leave this much of the disk free. */
const SPARE_BYTES = 100_000_000;
/** A write within one page of memory is not torn if the process is killed. */
const PAGE_BYTES = 4096;
const DAY_MS = 86_400_000;
/** A server that runs a command has a heartbeat each second. After this long without one, it counts as dead. */
const SILENCE_MS = 600_000;

const disk = new Disk();

/** An id for this machine and container, since a PID means nothing outside them. */
function machine(): string {
  const namespace = fs.existsSync('/proc/self/ns/pid') ? fs.readlinkSync('/proc/self/ns/pid') : '';
  return sha256(Buffer.from(hostname() + namespace)).slice(0, 8);
}

const newFolderName = () =>
  [machine(), process.pid, processStat(process.pid)?.started ?? 0, randomBytes(4).toString('hex')].join('-');

/** Whether a hard link or an open file still has the content that was seen. A link changes the ctime. */
export const hasSameContent = (seen: Stamp, now: Stamp | undefined) =>
  seen.ino === now?.ino && seen.size === now.size && seen.mtimeMs === now.mtimeMs;

export class Copies {
  private count = 0;
  private isMade = false;

  private constructor(readonly folder: string) {}

  static create(stateDirectory: string): Copies {
    return new Copies(join(stateDirectory, FORMAT_FOLDER, newFolderName()));
  }

  /** Takes over the folders of servers that were killed. */
  async *abandoned(maxDays: number): AsyncGenerator<Copies> {
    const parent = dirname(this.folder);
    // Version 1 held only a cache, which its servers make again if they still run.
    await disk.removeTree(join(dirname(parent), 'v1')).catch(() => {});
    for (const name of await fs.promises.readdir(parent).catch(() => [])) {
      const [host, pid, started] = name.split('-');
      const other = new Copies(join(parent, name));
      const isOver =
        host === machine()
          ? !isAlive(Number(pid)) || String(processStat(Number(pid))?.started ?? 0) !== started
          : await other.isSilent(maxDays);
      const taken = new Copies(join(parent, newFolderName()));
      // Of two servers that find it at once, only one can rename it.
      if (isOver && (await succeeds(fs.promises.rename(other.folder, taken.folder)))) yield taken;
    }
  }

  /** The name of each snapshot's log in the folders of other servers. */
  async *otherLogs(): AsyncGenerator<[Copies, string]> {
    const parent = dirname(this.folder);
    for (const name of await disk.names(parent)) {
      const other = new Copies(join(parent, name));
      if (other.folder === this.folder) continue;
      for (const log of await disk.names(other.folder)) if (log.endsWith('.log')) yield [other, log];
    }
  }

  /** Whether someone has removed the folder. */
  get isLost(): boolean {
    return this.isMade && !fs.existsSync(this.folder);
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  makeFolder(): void {
    if (!this.isMade) fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.isMade = true;
  }

  newName(suffix = ''): string {
    this.makeFolder();
    return `${this.count++}${suffix}`;
  }

  /** Returns the copy's name, or `undefined` if the file is no longer as it was seen. */
  async copy(path: string, seen: Stamp): Promise<string | undefined> {
    const name = this.newName();
    const to = this.pathOf(name);
    try {
      const isGood = await disk.using(path, 'read', async (file) => {
        const first = await file.stat();
        if (!hasSameContent(seen, first)) return false;
        if (seen.size <= QUICK_BYTES) fs.writeFileSync(to, await file.read(0, seen.size), { mode: 0o600 });
        else await this.copyLarge(process.platform === 'linux' ? `/proc/self/fd/${file.fd}` : path, to, seen.size);
        return isUntouched(first, await file.stat());
      });
      if (isGood) return name;
    } catch (error) {
      this.remove(name);
      throw error;
    }
    this.remove(name);
    return undefined;
  }

  /** Returns the hard link's name, or `undefined` if none can be made. */
  async link(path: string, seen: Stamp): Promise<string | undefined> {
    const name = this.newName('.link');
    const isLinked = await disk.tryLink(path, this.pathOf(name)).catch(() => false);
    // Its owner can link to a file that nobody may read, which would keep nothing.
    if (isLinked && (await disk.lstat(this.pathOf(name)))?.ino === seen.ino && isReadable(this.pathOf(name)))
      return name;
    this.remove(name);
    return undefined;
  }

  /** A descriptor, if the copy is whole and still has the content that was seen. */
  open(name: string, seen: Stamp, isImmutable = false): number | undefined {
    const stats = fs.lstatSync(this.pathOf(name), { throwIfNoEntry: false });
    const isGood = name.endsWith('.link') && !isImmutable ? hasSameContent(seen, stats) : stats?.size === seen.size;
    return isGood ? fs.openSync(this.pathOf(name), 'r') : undefined;
  }

  /** Replaces a file so that a kill leaves the old text or the new. A short one is padded with spaces. */
  writeJson(name: string, value: unknown): void {
    const path = this.pathOf(name);
    const json = JSON.stringify(value);
    const text = json + ' '.repeat(Math.max(0, PAGE_BYTES - Buffer.byteLength(json)));
    // This runs twice for each line sent to a live program, and ext4 flushes a file that is renamed over another.
    if (fs.statSync(path, { throwIfNoEntry: false })?.size === PAGE_BYTES && Buffer.byteLength(text) === PAGE_BYTES)
      return fs.writeFileSync(path, text, { flag: 'r+' });
    fs.writeFileSync(`${path}.new`, text, { mode: 0o600 });
    fs.renameSync(`${path}.new`, path);
  }

  remove(name: string): void {
    try {
      fs.unlinkSync(this.pathOf(name));
    } catch {
      // It will be removed with the folder.
    }
  }

  /** Free space on the state folder's disk, which holds the journal too. */
  async freeBytes(): Promise<number> {
    const stats = await fs.promises.statfs(this.folder).catch(() => undefined);
    return stats ? stats.bavail * stats.bsize : 0;
  }

  async removeAll(): Promise<void> {
    this.isMade = false;
    await disk.removeTree(this.folder).catch(() => {});
  }

  private async copyLarge(from: string, to: string, size: number): Promise<void> {
    if ((await this.freeBytes()) < size + SPARE_BYTES) throw new Error('the disk is nearly full');
    await fs.promises.copyFile(from, to, fs.constants.COPYFILE_FICLONE);
    await fs.promises.chmod(to, 0o600);
  }

  private async isSilent(maxDays: number): Promise<boolean> {
    const runs = (await fs.promises.readdir(this.folder).catch(() => [])).filter((name) => name.endsWith('.run'));
    const times = await disk.lstatAll([this.folder, ...runs.map((name) => this.pathOf(name))]);
    const age = Date.now() - Math.max(...times.map((stats) => stats?.mtimeMs ?? Date.now()));
    return age > (runs.length > 0 ? SILENCE_MS : maxDays * DAY_MS);
  }
}

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
