import { lstat } from 'node:fs/promises';
import { formatFor, type Format } from '@deskhand/api';
import type { Scope } from './scope';

const MAX_REMEMBERED = 200;
const MAX_NAMED = 5;

const WORDING = {
  unreadable: ['Could not be searched', ''],
  ignored: ['Skipped by ignore rules', ' Pass includeIgnored: true to search them.'],
  hidden: ['Skipped as hidden', ' Pass includeHidden: true to search them.'],
  document: ['Skipped as binary', ' Name a document in filePattern to search its text.'],
  binary: ['Has a match, but was not searched to its end because it is binary', ''],
} as const;
type Kind = keyof typeof WORDING;

const IGNORING = /^(?:rg: )?DEBUG\|.*?: ignoring \.\/(.+): (?:Ignore\(IgnoreMatch\((\w+)|found (binary) data)/;
const FAILURE = /^(?:rg: )?\.\/(.*): ([^:]+?)(?: \(os error \d+\))?$/;

/** What a search left out, so that "no matches" is never a guess. */
export class Skipped {
  private readonly found = new Map<Kind, Map<string, string | undefined>>();
  private readonly overflowed = new Set<Kind>();
  private hasHeardOfPath = false;

  constructor(
    private readonly scope: Scope,
    private readonly formats: readonly Format[],
  ) {}

  add(kind: Kind, path: string, reason?: string): void {
    if (!this.scope.isVisible(path)) return;
    const paths = this.found.get(kind) ?? new Map<string, string | undefined>();
    this.found.set(kind, paths);
    if (paths.size < MAX_REMEMBERED) paths.set(path, reason);
    else this.overflowed.add(kind);
  }

  /** Takes a line of ripgrep's standard error, where `--debug` names what it passes over. False if it is a complaint. */
  hear(line: string): boolean {
    const [, path, rule, binary] = IGNORING.exec(line) ?? [];
    const [, failed, reason] = FAILURE.exec(line) ?? [];
    if (path && binary) this.addBinary(path);
    else if (path && rule === 'Gitignore') this.add('ignored', path);
    else if (path && rule === 'Hidden') this.add('hidden', path);
    else if (failed !== undefined) this.add('unreadable', failed, reason);
    // Complaints come before the walk. Later, a stray line is the rest of a name with a line break in it.
    this.hasHeardOfPath ||= /^(rg: )?(DEBUG\|.*?: ignoring )?\.\//.test(line);
    return this.hasHeardOfPath || /^(rg: )?DEBUG\|/.test(line);
  }

  private addBinary(path: string): void {
    if (!this.scope.file && /\.(xlsx|xlsm|docx|pdf)$/i.test(path) && formatFor(this.formats, path)) {
      this.add('document', path);
    }
  }

  /**
   * A line for each kind. Hidden entries are in nearly every folder, so when something was found, only those are named
   * that a search for names would have listed.
   */
  async describe(foundAny: boolean, byName: boolean): Promise<string[]> {
    const lines = (Object.keys(WORDING) as Kind[]).map(async (kind) => {
      const names = await this.namesOf(kind);
      if (kind !== 'hidden' || !foundAny) return lineFor(kind, names, this.overflowed.has(kind));
      return byName
        ? lineFor(
            kind,
            names.filter((name) => !name.endsWith('/')),
            false,
          )
        : [];
    });
    return (await Promise.all(lines)).flat();
  }

  /** A file that the query does not ask for is no loss; any folder may be. */
  private async namesOf(kind: Kind): Promise<string[]> {
    const names = [...(this.found.get(kind) ?? [])]
      .filter(([path]) => this.scope.isVisible(path))
      .sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1))
      .map(async ([path, reason]) => {
        const isFolder = (await lstat(this.scope.real(path)).catch(() => undefined))?.isDirectory();
        if (!isFolder && !this.scope.isAskedFor(path)) return [];
        return `${path || '.'}${isFolder ? '/' : ''}${reason ? ` (${reason})` : ''}`;
      });
    return (await Promise.all(names)).flat();
  }
}

function lineFor(kind: Kind, names: readonly string[], hasMore: boolean): string[] {
  const others = names.length - MAX_NAMED;
  const shown = [...names.slice(0, MAX_NAMED), ...(hasMore ? ['many more'] : others > 0 ? [`${others} more`] : [])];
  const [heading, cure] = WORDING[kind];
  return shown.length > 0 ? [`${heading}: ${shown.join(', ')}.${cure}`] : [];
}
