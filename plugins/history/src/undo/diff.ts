import { promises as disk } from 'node:fs';
import { join } from 'node:path';
import type { ChangeStep, FileDiff, Files } from '@deskhand/api';
import { structuredPatch } from 'diff';
import { sha256, statusOf } from './entry';

const MAX_DIFFED_BYTES = 4 * 1024 * 1024;
const MAX_DIFF_MS = 300;
const MAX_LINE_CHARACTERS = 500;
const EMPTY = new Uint8Array();
const OPPOSITE = { added: 'removed', removed: 'added', changed: 'changed', moved: 'moved' } as const;

export interface DiffSources {
  readonly files: Files;
  readonly keptAt: string;
  /** The content with this hash, if a later change replaced it. */
  readonly later?: (path: string, hash: string) => Promise<Uint8Array | undefined>;
}

/** What a step did; with `undoing`, what taking it back would do to the file as it is now. */
export async function diffOf(
  step: ChangeStep,
  sources: DiffSources,
  undoing: boolean,
  room: number,
): Promise<FileDiff> {
  const { path } = step;
  const status = undoing ? OPPOSITE[statusOf(step)] : statusOf(step);
  if (step.kind === 'move')
    return undoing ? { path: step.from, from: path, status } : { path, from: step.from, status };
  const other = describeOther(step, undoing);
  if (other) return { path, status, note: other };
  if (room <= 0) return { path, status, note: 'no room for its diff' };

  const now = await sources.files.read(path, MAX_DIFFED_BYTES).catch(() => undefined);
  const hash = hashLeftBy(step);
  const stale = !undoing && hash !== undefined && (!now || sha256(now) !== hash);
  const replaced = stale ? await sources.later?.(path, hash) : undefined;
  const after = statusOf(step) === 'removed' && !(undoing && now) ? EMPTY : (replaced ?? now);
  const before = await contentBefore(step, now, sources.keptAt);
  const diff = before && after && (await hunks(sources.files, undoing ? [after, before] : [before, after]));
  if (diff === undefined) return { path, status, note: 'no diff: not a text file of moderate size, or gone' };
  if (Buffer.byteLength(diff) > room) {
    const shown = Buffer.from(diff).toString('utf8', 0, room);
    return { path, status, diff: shown.slice(0, shown.lastIndexOf('\n') + 1), note: 'the diff is cut short' };
  }
  return { path, status, diff, note: stale && !replaced ? 'includes later changes' : undefined };
}

/** For a step that has no text to compare. */
function describeOther(step: ChangeStep, undoing: boolean): string | undefined {
  if (step.kind === 'mkdir') return 'folder';
  if (step.kind !== 'replace') return undefined;
  const [from, to] = undoing ? [step.after, step.before] : [step.before, step.after];
  const shown = to ?? from;
  if (shown?.kind === 'link') return `link to ${shown.target}`;
  const sameContent = from?.kind === 'file' && to?.kind === 'file' ? from.sha256 === to.sha256 : shown?.kind !== 'file';
  if (!sameContent) return undefined;
  return from?.kind === to?.kind && shown ? `mode ${shown.mode.toString(8)}` : 'folder';
}

function hashLeftBy(step: ChangeStep): string | undefined {
  if (step.kind === 'replace') return step.after?.kind === 'file' ? step.after.sha256 : undefined;
  return 'fingerprint' in step ? /^file:(.*)/.exec(step.fingerprint)?.[1] : undefined;
}

async function contentBefore(step: ChangeStep, now: Uint8Array | undefined, keptAt: string) {
  if (step.kind === 'append') return now?.subarray(0, step.previousSize);
  if (step.kind === 'truncate') return now && Buffer.concat([now.subarray(0, step.size), step.previous]);
  if (step.kind !== 'delete') return 'previous' in step ? step.previous : EMPTY;
  const kept = join(keptAt, step.keptAs ?? '');
  const stats = await disk.lstat(kept).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_DIFFED_BYTES ? disk.readFile(kept) : undefined;
}

async function hunks(files: Files, sides: readonly Uint8Array[]): Promise<string | undefined> {
  if (sides.some(({ length }) => length > MAX_DIFFED_BYTES)) return undefined;
  const [from, to] = await Promise.all(sides.map((bytes) => files.decode(bytes).catch(() => undefined)));
  const patch = from && to && structuredPatch('', '', from.text, to.text, '', '', { context: 3, timeout: MAX_DIFF_MS });
  // By convention an empty range is named by the line before it.
  const range = (first: number, count: number) => `${count === 0 ? first - 1 : first},${count}`;
  const clip = (line: string) => (line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS)}…` : line);
  return patch?.hunks
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.map(clip).join('\n')}\n`;
    })
    .join('');
}
