import { join } from 'node:path';
import { ToolError, type DirectoryEntry, type Files } from '@deskhand/api';

const MAX_SORTED_ENTRIES = 50_000;
const AT_ONCE = 16;

export type Order = 'name' | 'size' | 'modified';

export interface Entry extends DirectoryEntry {
  /** Absent if it was not asked for, or cannot be known. */
  readonly facts?: { readonly size: number; readonly modified: Date } | undefined;
}

/** The entries from `start` up to `end` in that order, largest or newest first, with their facts if those are needed. */
export async function pageOfEntries(
  files: Files,
  folder: string,
  entries: readonly DirectoryEntry[],
  { sort, details, start, end }: { sort: Order; details: boolean; start: number; end: number },
  signal: AbortSignal,
): Promise<readonly Entry[]> {
  if (sort === 'name')
    return details ? withFacts(files, folder, entries.slice(start, end), signal) : entries.slice(start, end);
  if (entries.length > MAX_SORTED_ENTRIES) {
    throw new ToolError(`${folder} has over ${MAX_SORTED_ENTRIES} entries, which can be sorted only by name.`);
  }
  const rank = ({ kind, facts }: Entry) =>
    (sort === 'modified' ? facts?.modified.getTime() : kind === 'file' ? facts?.size : undefined) ??
    Number.MIN_SAFE_INTEGER;
  return (await withFacts(files, folder, entries, signal)).sort((a, b) => rank(b) - rank(a)).slice(start, end);
}

async function withFacts(files: Files, folder: string, entries: readonly DirectoryEntry[], signal: AbortSignal) {
  const known: Entry[] = [];
  for (let at = 0; at < entries.length; at += AT_ONCE) {
    signal.throwIfAborted();
    const looks = entries.slice(at, at + AT_ONCE).map(async (entry) => ({
      ...entry,
      // A link out of the allowed folders is of the kind "other", and asking about it would be audited as a refusal.
      facts: entry.kind === 'other' ? undefined : await files.stat(join(folder, entry.name)).catch(() => undefined),
    }));
    known.push(...(await Promise.all(looks)));
  }
  return known;
}

/** As in ` (120 bytes, 2026-01-31 09:05Z)`. */
export function describeFacts({ kind, facts }: Entry): string {
  if (!facts) return '';
  const time = (facts.modified.toJSON() ?? 'no date').replace(/T(.{5}).*/, ' $1Z');
  return kind === 'file' ? ` (${facts.size} bytes, ${time})` : ` (${time})`;
}
