import { basename, dirname, sep } from 'node:path';
import { errorMessage, isToolError, ToolError, type PathPolicy, type ResolvedPath } from '@deskhand/api';
import { baseName, nameTest, splitFilePattern, type NameTest } from './names';
import type { Query } from './query';
import type { Services } from './searches';

/** Reading the files in these can block for ever. */
const SYSTEM_FOLDERS = ['/proc', '/sys', '/dev'];

/** Where a search looks. Its paths start at `folder` and have `/` separators. */
export class Scope {
  /** The real folder that ripgrep runs in. */
  readonly folder: string;
  /** The one file to search, when the root is not a folder. */
  readonly file: string | undefined;
  private readonly isNamed: NameTest;

  constructor(
    private readonly query: Query,
    readonly root: ResolvedPath,
    isFolder: boolean,
    public policy: PathPolicy,
  ) {
    this.folder = isFolder ? root.real : dirname(root.real);
    this.file = isFolder ? undefined : basename(root.real);
    this.isNamed = nameTest(query);
  }

  /** As the agent sees it: under the name that it gave to the root, even if that is a link. */
  absolute(path: string): string {
    return this.file ? this.root.absolute : under(this.root.absolute, path);
  }

  real(path: string): string {
    return under(this.folder, path);
  }

  /** Whether the guard lets the agent know of it. */
  isVisible(path: string): boolean {
    const linked = this.root.absolute !== this.root.real;
    return this.policy.allows(this.real(path), 'read') && !(linked && this.policy.isDenied(this.absolute(path)));
  }

  /** ripgrep lets some hidden files through: those of a chosen type, and those that an ignore file names with `!`. */
  isHidden(path: string): boolean {
    return !this.query.includeHidden && !this.file && (path.startsWith('.') || path.includes('/.'));
  }

  isAskedFor(path: string): boolean {
    return this.isNamed(path);
  }

  accepts(path: string): boolean {
    return this.isNamed(path) && !this.isHidden(path) && this.isVisible(path);
  }

  /** What makes ripgrep walk this scope. */
  walkArguments(): string[] {
    const { includeHidden, includeIgnored, ignoreCase, filePattern } = this.query;
    const excluded = [
      ...splitFilePattern(filePattern).exclude,
      ...(includeIgnored ? [] : ['!.git']),
      ...(this.folder === '/' ? SYSTEM_FOLDERS.map((folder) => `!${folder}`) : []),
    ];
    return [
      ...(includeHidden ? ['--hidden'] : []),
      ...(includeIgnored ? ['--no-ignore'] : []),
      ...excluded.map((glob) => `${ignoreCase ? '--iglob' : '--glob'}=${glob}`),
      '--no-ignore-messages',
      '--path-separator=/',
      '--null',
      '--',
      `./${this.file ?? ''}`,
    ];
  }

  /** Saves ripgrep from reading files that `filePattern` cannot match. Types, unlike globs, obey ignore files. */
  typeArguments(): string[] {
    const names = splitFilePattern(this.query.filePattern).include.map(baseName);
    if (names.length === 0 || !names.every((name) => /^([\w.*-]|\{[\w.*-]+(,[\w.*-]+)*\})+$/.test(name))) return [];
    const anyCase = (name: string) => name.replace(/[a-z]/gi, (c) => `[${c.toLowerCase()}${c.toUpperCase()}]`);
    return [...names.map((name) => `--type-add=wanted:${anyCase(name)}`), '--type=wanted'];
  }
}

function under(folder: string, path: string): string {
  return (folder.endsWith(sep) ? folder : folder + sep) + (sep === '/' ? path : path.replaceAll('/', sep));
}

export async function resolveScope(query: Query, { files, guard }: Services): Promise<Scope> {
  try {
    const { path, kind } = await files.stat(query.path);
    if (kind === 'other') throw new ToolError(`${query.path} is neither a folder nor a regular file.`);
    return new Scope(query, path, kind === 'directory', await guard.paths());
  } catch (cause) {
    if (!isToolError(cause) || cause.code === 'REFUSED') throw cause;
    throw new ToolError(`Error starting search session: ${errorMessage(cause)}`, { bare: true, cause });
  }
}
