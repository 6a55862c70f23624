import type { Stats } from 'node:fs';
import type { Permissions } from '@deskhand/api';
import { ignoring } from '../errors';
import { MODE_BITS, SET_ID_BITS, type Disk } from './disk';
import { runSystemProgram } from './system-program';

// Node has no calls for ACLs, so system programs are used. Only Linux needs that: there the group bits of a file with
// an ACL are the ACL's mask, and without the ACL they would give the whole group what only named users had.
const HAS_ACL_MASK = process.platform === 'linux';
const MAX_ARGUMENT_CHARACTERS = 100_000;

/** Some file systems, such as FAT, have no owners or modes; and only root may give a file away. */
export const unsupported = ignoring('EPERM', 'ENOTSUP', 'ENOSYS', 'EINVAL');

/** The mode with the group's rights cut down to those of others. */
export const withoutGroupPrivilege = (mode: number) => (mode & ~0o070) | (mode & (mode << 3) & 0o070);

/** An ACL has no effect on a private file. A private folder, which has the owner's x bit, can have a default one. */
const mayHaveAcl = (mode: number) => (mode & 0o177) !== 0;

/** The permissions of files and folders, in order. */
export async function readPermissions(
  entries: readonly { path: string; stats: Pick<Stats, 'mode' | 'uid' | 'gid' | 'ino'> }[],
): Promise<Permissions[]> {
  const marks = await aclMarks(entries.filter(({ stats }) => mayHaveAcl(stats.mode)).map(({ path }) => path));
  const acls = new Map<string, string>();
  for (const paths of batches(entries.filter(({ stats }) => marks.get(stats.ino)).map(({ path }) => path))) {
    const { ok, output } = await runSystemProgram('getfacl', ['-cnpE', '--', ...paths]);
    const texts = ok ? output.split('\n\n') : [];
    for (const [at, path] of paths.entries()) acls.set(path, texts[at]?.trim().replaceAll('\n', ',') ?? '');
  }
  return entries.map(({ path, stats: { mode, uid, gid, ino } }) => {
    const checked = !HAS_ACL_MASK || marks.has(ino) || !mayHaveAcl(mode);
    return checked ? { mode: mode & MODE_BITS, uid, gid, acl: acls.get(path) } : { mode: mode & MODE_BITS };
  });
}

/** Returns the paths that got less access than they should have. */
export async function setPermissions(disk: Disk, wanted: ReadonlyMap<string, Permissions>): Promise<string[]> {
  // A new file inherits its folder's default ACL, which the original may not have had.
  const marks = await aclMarks([...wanted].flatMap(([path, { mode = 0 }]) => (mayHaveAcl(mode) ? path : [])));
  const narrowed: string[] = [];
  // Deepest first, since a folder's new mode may block access to its entries.
  for (const [path, { mode, uid, gid, acl }] of [...wanted].sort(([a], [b]) => b.length - a.length)) {
    const stats = await disk.lstat(path);
    if (mode === undefined || !stats || stats.isSymbolicLink()) continue;
    const chown = (user: number, group: number) =>
      disk.call(path, (calls) => calls.lchown(path, user, group).then(() => true, unsupported));
    const hasGroup = gid === undefined ? !HAS_ACL_MASK : gid === stats.gid || (await chown(-1, gid));
    const hasOwner = uid !== undefined && (uid === stats.uid || (await chown(uid, -1)));
    const setAcl = async (...args: string[]) => (await runSystemProgram('setfacl', [...args, '--', path])).ok;
    const hasAcl =
      acl === undefined
        ? !marks.get(stats.ino) || gid === undefined || (await setAcl('-b'))
        : hasGroup && acl !== '' && (await setAcl('-b', '--set', acl));
    let allowed = !hasAcl ? mode & ~0o077 : hasGroup ? mode : withoutGroupPrivilege(mode);
    if (!stats.isDirectory() && !(hasOwner && hasGroup)) allowed &= ~SET_ID_BITS;
    if (allowed !== mode) narrowed.push(path);
    await disk.chmod(path, allowed).catch(unsupported);
  }
  return narrowed;
}

/**
 * Gives each entry of a copied tree its original's ACL, and with `everything` its extended attributes. GNU cp does it,
 * touching no content. Returns false if the copy's group bits cannot be trusted.
 */
export async function copyAcls(from: string, to: string, everything: boolean): Promise<boolean> {
  if (!HAS_ACL_MASK) return true;
  const what = everything
    ? ['--preserve=all', '--no-preserve=ownership,timestamps,links,context']
    : ['--preserve=mode'];
  return (await runSystemProgram('cp', ['-RPT', '--attributes-only', ...what, '--', from, to])).ok;
}

/** Whether each file has an ACL, by inode. `ls` marks those with a plus, and unlike `getfacl` is always installed. */
async function aclMarks(all: readonly string[]): Promise<Map<number, boolean>> {
  const marks = new Map<number, boolean>();
  for (const paths of HAS_ACL_MASK ? batches(all) : []) {
    const { output } = await runSystemProgram('ls', ['-ldinqL', '--', ...paths]);
    for (const [, ino, mark] of output.matchAll(/^ *(\d+) \S{10}(.)/gm)) marks.set(Number(ino), mark === '+');
  }
  return marks;
}

function* batches(paths: readonly string[]): Generator<string[]> {
  let batch: string[] = [];
  let characters = 0;
  for (const path of paths) {
    batch.push(path);
    if ((characters += path.length) < MAX_ARGUMENT_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
