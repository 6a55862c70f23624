import { dirname, join, relative, sep } from 'node:path';
import type { DirectoryEntry } from '@deskhand/api';
import ignore, { type Ignore } from 'ignore';
import { isGrammar, languageOfName, type Grammar } from '../languages';
import { readText, type Reader } from './reader';

export const MAX_ENTRIES = 50_000;
const NEVER_OURS = /^\.|^(node_modules|__pycache__|site-packages)$|\.min\.js$/;

export interface FoundFile {
  readonly path: string;
  /** Relative to the folder, with `/`. */
  readonly name: string;
  readonly grammar: Grammar;
}

interface IgnoreFile {
  readonly folder: string;
  readonly rules: Ignore;
}

/** The source files in a folder, shallowest first. Links, hidden entries and what git ignores are left out. */
export async function findSourceFiles(reader: Reader, root: string) {
  const found: FoundFile[] = [];
  const queue = [{ folder: root, inherited: await ignoreFilesAbove(reader, root) }];
  let entriesSeen = 0;
  let unreadFolders = 0;
  for (const { folder, inherited } of queue) {
    reader.signal.throwIfAborted();
    const listing = entriesSeen < MAX_ENTRIES ? reader.files.list(folder) : undefined;
    const entries = await (folder === root ? listing : listing?.catch(() => undefined));
    if (!entries) {
      unreadFolders++;
      continue;
    }
    entriesSeen += entries.length;
    const ignoreFiles = [...inherited, ...(await ignoreFilesIn(reader, folder, entries))];
    for (const { name, kind, isLink } of entries) {
      const path = join(folder, name);
      const grammar = languageOfName(name);
      if (isLink || NEVER_OURS.test(name) || isIgnored(ignoreFiles, path, kind)) continue;
      if (kind === 'directory') queue.push({ folder: path, inherited: ignoreFiles });
      else if (kind === 'file' && isGrammar(grammar)) found.push({ path, name: nameIn(root, path), grammar });
    }
  }
  return { found, unreadFolders };
}

const nameIn = (folder: string, path: string) => relative(folder, path).replaceAll(sep, '/');

/** The nearest file that has an opinion decides. */
function isIgnored(ignoreFiles: readonly IgnoreFile[], path: string, kind: DirectoryEntry['kind']): boolean {
  const verdicts = ignoreFiles.map(({ folder, rules }) =>
    rules.test(nameIn(folder, path) + (kind === 'directory' ? '/' : '')),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

async function ignoreFilesIn(
  reader: Reader,
  folder: string,
  entries: readonly DirectoryEntry[],
): Promise<IgnoreFile[]> {
  const own = entries.filter(({ name }) => name === '.gitignore' || name === '.ignore');
  const texts = await Promise.all(own.map(({ name }) => readText(reader, join(folder, name)).catch(() => '')));
  return texts.map((text) => ({ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }));
}

/** Those from the top of the repository down. They do not apply to a folder that they ignore, since it was asked for. */
async function ignoreFilesAbove(reader: Reader, root: string): Promise<IgnoreFile[]> {
  const above: IgnoreFile[] = [];
  for (let folder = root; reader.mayRead(folder); folder = dirname(folder)) {
    const entries = await reader.files.list(folder).catch(() => []);
    if (folder !== root) above.unshift(...(await ignoreFilesIn(reader, folder, entries)));
    if (entries.some(({ name }) => name === '.git')) return isIgnored(above, root, 'directory') ? [] : above;
    if (folder === dirname(folder)) break;
  }
  return [];
}
