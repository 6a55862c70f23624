import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { ToolError, type ChangeStep } from '@deskhand/api';

// A stored change is one line of JSON, then the previous bytes of each rewritten file, in the order of the steps.
const VERSION = 1;

type Rewrite = Extract<ChangeStep, { kind: 'rewrite' }>;
export type StoredStep =
  | Exclude<ChangeStep, Rewrite>
  | (Omit<Rewrite, 'previous'> & { readonly previousSize: number; readonly previousSha256: string });

/** What is known of a change without reading the bytes that it replaced. */
export interface Header {
  readonly v: number;
  /** ISO 8601. */
  readonly time: string;
  readonly tool: string;
  readonly steps: readonly StoredStep[];
  /** Why the change cannot be undone, if so. It then has no bytes. */
  readonly lost?: string | undefined;
}

const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export function headerOf(tool: string, steps: readonly ChangeStep[], lost?: string): Header {
  const stored = steps.map((step): StoredStep => {
    if (step.kind !== 'rewrite') return step;
    const { previous, ...rest } = step;
    return { ...rest, previousSize: previous.length, previousSha256: lost ? '' : sha256(previous) };
  });
  return { v: VERSION, time: new Date().toISOString(), tool, steps: stored, lost };
}

export function encodeEntry(header: Header, steps: readonly ChangeStep[]): Uint8Array[] {
  const contents = header.lost ? [] : steps.flatMap((step) => (step.kind === 'rewrite' ? [step.previous] : []));
  return [Buffer.from(`${JSON.stringify(header)}\n`), ...contents];
}

/** `undefined` for an entry that was cut short, whose change therefore never began. */
export async function readHeader(file: FileHandle): Promise<Header | undefined> {
  const chunks: Buffer[] = [];
  for (let position = 0; ;) {
    const { buffer, bytesRead } = await file.read({ position });
    if (bytesRead === 0) return undefined;
    const chunk = Buffer.from(buffer.buffer, 0, bytesRead);
    const end = chunk.indexOf('\n');
    chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
    if (end >= 0) return parseHeader(Buffer.concat(chunks).toString());
    position += bytesRead;
  }
}

function parseHeader(line: string): Header | undefined {
  try {
    const header = JSON.parse(line) as Header;
    if (header.v === VERSION) return Array.isArray(header.steps) ? header : undefined;
    const lost = `its record has version ${header.v}, which needs a newer Deskhand`;
    return { v: header.v, time: String(header.time), tool: String(header.tool), steps: [], lost };
  } catch {
    return undefined;
  }
}

/** The journal is not flushed to the disk, so after a power cut the bytes may be wrong; those are never restored. */
export function decodeSteps({ steps }: Header, entry: Buffer): ChangeStep[] {
  let position = entry.indexOf('\n') + 1;
  return steps.map((step) => {
    if (step.kind !== 'rewrite') return step;
    const previous = entry.subarray(position, (position += step.previousSize));
    if (sha256(previous) !== step.previousSha256) {
      throw new ToolError(`The journal's copy of ${step.path} is damaged. Nothing was undone.`);
    }
    return { kind: 'rewrite', path: step.path, fingerprint: step.fingerprint, previous };
  });
}
