import { lstat } from 'node:fs/promises';
import type { Scope } from './scope';

const MAX_REMEMBERED = 200;
const MAX_NAMED = 5;

const WORDING = {
  folder: ['Folders that match too', ' Pass searchType: "folders" to list them.'],
  unreadable: ['Could not be searched', ''],
  unread: ['Text could not be read in', ''],
  ignored: ['Skipped by ignore rules', ' Pass includeIgnored: true to search them.'],
  hidden: ['Skipped as hidden', ' Pass includeHidden: true to search them.'],
  link: ['Links not followed', ' Pass followLinks: true to search them.'],
  document: ['Skipped as binary', ' Name a document in filePattern, or pass documents: true, to search its text.'],
  raw: ['Searched only as raw text', ' Pass documents: true to search the text that they show.'],
  legacy: ['Not UTF-8, so \\w and . miss their accented letters', ' Pass encoding, such as "windows-1252".'],
  binary: ['Skipped as not text', ''],
  cut: ['Has a match, but was not searched to its end because it is binary', ''],
} as const;
export type SkipKind = keyof typeof WORDING;

interface Entry {
  readonly reason?: string | undefined;
  /** Looked up when the reply is written, if it is not known. */
  readonly isFolder?: boolean;
}

/** What a search left out, so that "no matches" is never a guess. */
export class Skipped {
  /** `filePattern` asks for some files, and the walk has met none of them. */
  patternMatchedNothing = false;
  private readonly found = new Map<SkipKind, Map<string, Entry>>();
  private readonly overflowed = new Set<SkipKind>();

  constructor(private readonly scope: Scope) {}

  add(kind: SkipKind, path: string, entry: Entry = {}): undefined {
    if (this.overflowed.has(kind) || !this.scope.isVisible(path)) return;
    const paths = this.found.get(kind) ?? new Map<string, Entry>();
    this.found.set(kind, paths);
    if (paths.size < MAX_REMEMBERED) paths.set(path, entry);
    else this.overflowed.add(kind);
  }

  has(kind: SkipKind): boolean {
    return this.found.has(kind);
  }

  /** A line for each kind that is wanted. */
  async describe(wanted: (kind: SkipKind) => boolean): Promise<string[]> {
    const kinds = (Object.keys(WORDING) as SkipKind[]).filter(wanted);
    const lines = kinds.map(async (kind) => lineFor(kind, await this.namesOf(kind), this.overflowed.has(kind)));
    return (await Promise.all(lines)).flat();
  }

  /** A file that the query does not ask for is no loss; any folder may be. */
  private async namesOf(kind: SkipKind): Promise<string[]> {
    const { scope } = this;
    const names = [...(this.found.get(kind) ?? [])]
      .filter(([path]) => scope.isVisible(path))
      .sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1))
      .map(async ([path, { reason, ...entry }]) => {
        const isFolder = entry.isFolder ?? (await lstat(scope.real(path)).catch(() => undefined))?.isDirectory();
        if (isFolder ? scope.filter.excludesFolder(path) : !scope.isAskedFor(path)) return [];
        return `${path || '.'}${isFolder ? '/' : ''}${reason ? ` (${reason})` : ''}`;
      });
    return (await Promise.all(names)).flat();
  }
}

function lineFor(kind: SkipKind, names: readonly string[], hasMore: boolean): string[] {
  const others = names.length - MAX_NAMED;
  const shown = [...names.slice(0, MAX_NAMED), ...(hasMore ? ['many more'] : others > 0 ? [`${others} more`] : [])];
  const [heading, cure] = WORDING[kind];
  return shown.length > 0 ? [`${heading}: ${shown.join(', ')}.${cure}`] : [];
}
