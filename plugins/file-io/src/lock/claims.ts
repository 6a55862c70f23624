import { join } from 'node:path';
import { errorMessage, isInside, type Logger } from '@deskhand/api';
import { repairTornWrite } from '../change/in-place';
import type { Disk } from '../disk/disk';
import { hasCode, ignoring } from '../errors';
import { Claim, parseClaim, type Leftover } from './claim';
import { Owner } from './owner';

/** How long a claim outlasts its last heartbeat. A server that is known to be running may merely be suspended. */
const EXPIRY_MS = { gone: -Infinity, unknown: 15_000, running: 600_000 };

export function overlap(a: readonly string[], b: readonly string[]): boolean {
  return a.some((one) => b.some((other) => isInside(one, other) || isInside(other, one)));
}

/** The folder in which the servers of one user see each other's claims. */
export class Claims {
  private readonly owner = new Owner();
  private warned = false;

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    private readonly logger: Logger,
  ) {}

  create(keys: readonly string[]): Claim {
    return new Claim(this.disk, this.folder, this.owner.nameClaim(), keys);
  }

  /** Publishes a claim, and returns the names of the others that stand in its way. */
  async publish(claim: Claim): Promise<string[]> {
    try {
      await claim.publish().catch(async (error: unknown) => {
        if (!hasCode(error, 'ENOENT')) throw error;
        await this.disk.mkdir(this.folder, { recursive: true, mode: 0o700 });
        await claim.publish();
      });
    } catch (error) {
      if (!hasCode(error, 'EROFS', 'EACCES', 'EPERM', 'ENOSPC', 'EDQUOT', 'ENOTDIR', 'ENOENT')) throw error;
      // A read-only home must not stop all work. The check before each rename still notices another writer.
      if (!this.warned) this.logger.warn(`Files are not locked against other servers: ${errorMessage(error)}`);
      this.warned = true;
      return [];
    }
    return this.rivalsOf(claim.keys, claim.name);
  }

  /** Clears up after servers that were killed, so that even a first read sees no half-written file. */
  async recoverAbandoned(): Promise<void> {
    await this.rivalsOf([]).catch((error: unknown) => {
      if (!hasCode(error, 'ENOENT')) this.logger.warn(`Cannot read the lock folder: ${errorMessage(error)}`);
    });
  }

  private async rivalsOf(keys: readonly string[], ownName?: string): Promise<string[]> {
    const rivals: string[] = [];
    for (const entry of await this.disk.readdir(this.folder)) {
      const name = /^(.*)\.lock$/.exec(entry.name)?.[1];
      if (name === undefined || name === ownName) continue;
      const path = join(this.folder, entry.name);
      const stats = await this.disk.lstat(path);
      const content = stats && (await this.disk.readFile(path).catch(ignoring('ENOENT')));
      if (!stats || !content) {
        // It was released, or another server has taken it over under a name that this listing lacks.
        if (this.owner.stateOf(name) !== 'running') return this.rivalsOf(keys, ownName);
        continue;
      }
      const other = parseClaim(content.toString());
      if (Date.now() - stats.mtimeMs > EXPIRY_MS[this.owner.stateOf(name)]) {
        await this.recover(path, other.leftovers);
        return this.rivalsOf(keys, ownName);
      }
      if (!other.keys || overlap(keys, other.keys)) rivals.push(name);
    }
    return rivals;
  }

  /** Renaming the claim to one of our own picks a single server for the job, and keeps the files locked meanwhile. */
  private async recover(abandoned: string, leftovers: readonly Leftover[]): Promise<void> {
    const { path } = this.create([]);
    try {
      await this.disk.rename(abandoned, path);
      await this.disk.call(path, (calls) => calls.utimes(path, new Date(), new Date()));
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return;
      throw error;
    }
    for (const leftover of leftovers) {
      const cleared =
        'patch' in leftover ? repairTornWrite(this.disk, leftover.patch) : this.removeTemporary(leftover.temporary);
      await cleared.catch((error: unknown) => this.logger.warn(`After an interrupted change: ${errorMessage(error)}`));
    }
    await this.disk.unlink(path).catch(ignoring('ENOENT'));
  }

  /** Renamed first, so that an owner who wakes up after all cannot put a half-removed copy in place. */
  private async removeTemporary(path: string): Promise<void> {
    await this.disk.rename(path, `${path}~`).catch(ignoring('ENOENT'));
    await this.disk.removeTree(`${path}~`);
  }
}
