import { basename, dirname, join } from 'node:path';
import { ToolError, type Access, type PathInput, type ResolvedPath } from '@deskhand/api';
import type { Disk } from '@deskhand/toolkit/disk';
import type { Context } from '../context';
import { toAbsolute } from './absolute';
import { followLinks } from './follow-links';
import { findLookAlikes, mayHaveLookAlike, spellOut } from './look-alikes';

/** Finds what a path means and asks the guard. With `remove`, a link at the end stands for itself. */
export async function resolvePath(context: Context, input: PathInput, access: Access): Promise<ResolvedPath> {
  const path = await locate(context, named(input), access);
  context.policy.check(path, access);
  return path;
}

/**
 * For the new name in a move or copy. Its last part is taken literally, or no file could be renamed to a look-alike.
 * It is checked as `remove` even when free, since a link put there would redirect a protected place below it.
 */
export async function resolveDestination(context: Context, input: PathInput): Promise<ResolvedPath> {
  const { given, absolute } = named(input);
  const folder = await locate(context, { given, absolute: dirname(absolute) }, 'write');
  const name = basename(absolute);
  const path = { ...folder, absolute: join(folder.absolute, name), real: join(folder.real, name) };
  context.policy.check(path, 'write');
  context.policy.check(path, 'remove');
  return path;
}

/** Wraps a real path from the journal. The caller must still ask the guard. */
export const asResolved = (real: string): ResolvedPath => ({ given: real, absolute: real, real });

type NamedPath = Omit<ResolvedPath, 'real'>;

/** A path that was resolved before is followed again, since a link in it may have changed. */
function named(input: PathInput): NamedPath {
  return typeof input === 'string' ? { given: input, absolute: toAbsolute(input) } : input;
}

async function locate({ disk, policy }: Context, path: NamedPath, access: Access): Promise<ResolvedPath> {
  const relocated = access === 'read' ? policy.relocated?.(path.absolute) : undefined;
  const exact = Object.assign({}, path, { real: await realOf(disk, relocated ?? path.absolute, access) });
  if (!mayHaveLookAlike(path.absolute) || (await disk.lstat(exact.real).catch(() => undefined))) return exact;
  const found: ResolvedPath[] = [];
  for (const absolute of await findLookAlikes(disk, path.absolute)) {
    const real = await realOf(disk, absolute, access);
    const note = `No path has exactly that name, so its look-alike was used: ${spellOut(absolute)}`;
    if (policy.allows(real, 'read') && !policy.isDenied(absolute)) found.push({ ...path, absolute, real, note });
  }
  if (found.length <= 1) return found[0] ?? exact;
  const choices = found.map(({ absolute }) => `\n${spellOut(absolute)}`).join('');
  throw new ToolError(`${path.given} does not exist, and several paths look like it. Give one exactly:${choices}`, {
    code: 'AMBIGUOUS',
  });
}

async function realOf(disk: Disk, absolute: string, access: Access): Promise<string> {
  if (access !== 'remove') return followLinks(disk, absolute);
  const entry = join(await followLinks(disk, dirname(absolute)), basename(absolute));
  if (process.platform === 'linux' || (await disk.lstat(entry))?.isSymbolicLink()) return entry;
  return followLinks(disk, entry);
}
