import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod';
import { ToolError, type ChangeStep, type ChangeSummary, type FileDiff } from '@deskhand/api';

// A stored change is one line of JSON, then the `previous` bytes of its steps, in order.
const VERSION = 2;
/** Version 1 has no origin, and no steps of the kinds `replace` and `truncate`. */
const READABLE_VERSIONS = [1, VERSION];

type WithoutBytes<S> = S extends unknown ? Omit<S, 'previous'> : never;
export type StepOutline = WithoutBytes<ChangeStep>;
type StoredStep = StepOutline & { readonly previousSize?: number; readonly previousSha256?: string };

/** How a change came about. */
export interface Origin {
  /** The `id` of the `Change`, by which a recovery names it. */
  readonly change?: string | undefined;
  /** The command line that made it, or that made what it undoes. */
  readonly command?: string | undefined;
  /** The id of a change, then those of its earlier undos and redos. This entry takes back the last of them. */
  readonly undoes?: readonly string[] | undefined;
}

/** What is known of a change without reading the bytes that it replaced. */
export interface Header extends Origin {
  readonly v: number;
  /** ISO 8601. */
  readonly time: string;
  readonly tool: string;
  readonly steps: readonly StoredStep[];
  /** Why the change cannot be undone, if so. It then has no bytes. */
  readonly lost?: string | undefined;
}

/** What it takes to list a change. */
const listable = z.object({
  time: z.string(),
  tool: z.string(),
  command: z.string().optional(),
  undoes: z.array(z.string()).optional(),
  lost: z.string().optional(),
  steps: z.array(z.object({ path: z.string(), from: z.string().optional() })),
});

export const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export const kindOf = ({ undoes = [], command }: Header): ChangeSummary['kind'] =>
  undoes.length % 2 === 1 ? 'undo' : command === undefined ? 'files' : 'command';

export const pathsOf = (steps: readonly StepOutline[]) =>
  steps.flatMap((step) => (step.kind === 'move' ? [step.from, step.path] : [step.path]));

/** The size of what is kept beside the entry. */
export const keptBytes = (steps: readonly StepOutline[]) =>
  steps.reduce((sum, step) => sum + (step.kind === 'delete' ? step.size : 0), 0);

export function statusOf(step: StepOutline): FileDiff['status'] {
  if (step.kind === 'replace') return !step.before ? 'added' : step.after ? 'changed' : 'removed';
  if (step.kind === 'mkdir' || step.kind === 'create') return 'added';
  return step.kind === 'delete' ? 'removed' : step.kind === 'move' ? 'moved' : 'changed';
}

export function headerOf(tool: string, steps: readonly ChangeStep[], lost?: string, origin: Origin = {}): Header {
  const stored = steps.map((step): StoredStep => {
    if (!('previous' in step)) return step;
    const { previous, ...rest } = step;
    return { ...rest, previousSize: previous.length, previousSha256: lost ? '' : sha256(previous) };
  });
  return { v: VERSION, time: new Date().toISOString(), tool, ...origin, steps: stored, lost };
}

export function encodeEntry(header: Header, steps: readonly ChangeStep[]): Uint8Array[] {
  const contents = header.lost ? [] : steps.flatMap((step) => ('previous' in step ? [step.previous] : []));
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
    if (READABLE_VERSIONS.includes(header.v) && listable.safeParse(header).success) return header;
    const lost = `its record ${header.v > VERSION ? `has version ${header.v}, which needs a newer Deskhand` : 'is damaged'}`;
    return { v: header.v, time: String(header.time), tool: String(header.tool), steps: [], lost };
  } catch {
    return undefined;
  }
}

/** The journal is not flushed to the disk, so after a power cut the bytes may be wrong; those are never restored. */
export function decodeSteps({ steps }: Header, entry: Buffer): ChangeStep[] {
  let position = entry.indexOf('\n') + 1;
  return steps.map((stored) => {
    const { previousSize = 0, previousSha256, ...step } = stored;
    if (previousSha256 === undefined) return stored as ChangeStep;
    const previous = entry.subarray(position, (position += previousSize));
    if (sha256(previous) !== previousSha256) {
      throw new ToolError(`The journal's copy of ${step.path} is damaged. Nothing was undone.`);
    }
    return { ...step, previous } as ChangeStep;
  });
}
