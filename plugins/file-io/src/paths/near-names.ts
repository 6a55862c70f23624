import { basename, dirname, join, parse } from 'node:path';
import type { ResolvedPath } from '@deskhand/api';
import { distance } from 'fastest-levenshtein';
import type { Context } from '../context';

const MAX_SUGGESTIONS = 3;
const MAX_COMPARED_NAMES = 20_000;

/** Paths that a missing one may have meant. Its first missing part is taken to be the mistake. */
export async function nearNames({ disk, policy }: Context, path: ResolvedPath): Promise<string[]> {
  let wrong = path.real;
  while (dirname(wrong) !== wrong && !(await disk.lstat(dirname(wrong)))) wrong = dirname(wrong);
  const [folder, wanted, rest] = [dirname(wrong), basename(wrong).toLowerCase(), path.real.slice(wrong.length)];
  const names = (await disk.readdir(folder, Infinity)).slice(0, MAX_COMPARED_NAMES).map(({ name }) => name);
  const ranked = names
    .map((name) => ({ name, cost: costOf(wanted, name.toLowerCase()) }))
    .filter(({ cost }) => cost <= Math.max(1, Math.min(3, wanted.length / 4)))
    .sort((a, b) => a.cost - b.cost);
  const found: string[] = [];
  for (const { name } of ranked) {
    const near = join(folder, name);
    const hidden = (real: string) => !policy.allows(real, 'read') || policy.isDenied(asGiven(path, real));
    if (found.length === MAX_SUGGESTIONS || hidden(near)) continue;
    const isFolder = rest !== '' && (await disk.lstat(near))?.isDirectory();
    if (rest === '' || isFolder)
      found.push(!hidden(near + rest) && (await disk.lstat(near + rest)) ? near + rest : near);
  }
  return found;
}

/** Another extension, or two letters the wrong way round, is one mistake. */
function costOf(wanted: string, name: string): number {
  const edits = distance(wanted, name);
  const letters = (text: string) => text.split('').sort().join('');
  const oneMistake = parse(wanted).name === parse(name).name || (edits === 2 && letters(wanted) === letters(name));
  return oneMistake ? Math.min(1, edits) : edits;
}

/** A sibling's path through the same links, which `deniedPaths` may cover although its real path is allowed. */
function asGiven(path: ResolvedPath, real: string): string {
  return dirname(real) === dirname(path.real) ? join(dirname(path.absolute), basename(real)) : real;
}
