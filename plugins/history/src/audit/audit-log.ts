import fs from 'node:fs';
import { join } from 'node:path';
import { errorMessage, type Logger } from '@deskhand/api';
import { ignoreMissing } from '../ignore-missing';
import { parseRecord, serialise, type AuditRecord } from './record';

const CURRENT_FILE = 'audit.jsonl';
const FULL_FILE = /^audit-\d+-\d+\.jsonl$/;
const BATCH_DELAY_MS = 20;
const NEWLINE = 0x0a;

export interface AuditSettings {
  readonly audit: boolean;
  readonly auditFileBytes: number;
  readonly auditFilesKept: number;
}

/** The log that all of a user's servers share. Each batch is one append, so lines never interleave. */
export class AuditLog {
  private batch: string[] = [];
  private writing = Promise.resolve();
  private failing = false;
  private lastRotation = 0;

  constructor(
    readonly directory: string,
    private readonly settings: AuditSettings,
    private readonly logger: Logger,
  ) {}

  add(record: AuditRecord): void {
    if (!this.settings.audit) return;
    if (this.batch.push(`${serialise(record)}\n`) === 1) setTimeout(() => void this.flush(), BATCH_DELAY_MS);
  }

  flush(): Promise<void> {
    const text = this.batch.splice(0).join('');
    if (text !== '') this.writing = this.writing.then(() => this.write(text));
    return this.writing;
  }

  /** Every stored record, oldest first. */
  async *read(): AsyncGenerator<AuditRecord> {
    for (const name of [...(await this.fullFiles()), CURRENT_FILE]) {
      const file = await fs.promises.open(join(this.directory, name)).catch(ignoreMissing);
      if (!file) continue;
      for await (const line of file.readLines()) {
        const record = parseRecord(line);
        if (record) yield record;
      }
    }
  }

  private async write(text: string): Promise<void> {
    try {
      if ((await this.append(text)) >= this.settings.auditFileBytes) await this.rotate();
      this.failing = false;
    } catch (error) {
      if (!this.failing) this.logger.error(`The audit log is losing records: ${errorMessage(error)}`);
      this.failing = true;
    }
  }

  /** Returns the file's new size. */
  private async append(text: string): Promise<number> {
    await fs.promises.mkdir(this.directory, { recursive: true, mode: 0o700 });
    const file = await fs.promises.open(join(this.directory, CURRENT_FILE), 'a+', 0o600);
    try {
      const { size } = await file.stat();
      // A line that was cut short must not swallow the next one.
      const last = size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] : NEWLINE;
      return size + (await file.write(last === NEWLINE ? text : `\n${text}`)).bytesWritten;
    } finally {
      await file.close();
    }
  }

  /** Each full file gets a name of its own, so two servers that rotate at once overwrite nothing and need no lock. */
  private async rotate(): Promise<void> {
    this.lastRotation = Math.max(Date.now(), this.lastRotation + 1);
    const name = `audit-${this.lastRotation}-${process.pid}.jsonl`;
    await fs.promises.rename(join(this.directory, CURRENT_FILE), join(this.directory, name)).catch(ignoreMissing);
    const expired = (await this.fullFiles()).slice(0, -this.settings.auditFilesKept);
    await Promise.all(expired.map((old) => fs.promises.rm(join(this.directory, old), { force: true })));
  }

  private async fullFiles(): Promise<string[]> {
    const names = (await fs.promises.readdir(this.directory).catch(ignoreMissing)) ?? [];
    return names.filter((name) => FULL_FILE.test(name)).sort();
  }
}
