import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';

const COPY_TIMEOUT_MS = 120_000;

/**
 * The mode with the group's rights cut down to everybody's. On Linux, the group bits of a file with an ACL are the
 * ACL's mask, so on a file without that ACL they would give the whole group what only named users had.
 */
export function withoutGroupPrivilege(mode: number): number {
  return (mode & ~0o070) | (mode & (mode << 3) & 0o070);
}

/**
 * Gives each entry of a copied tree its original's ACL, and with `everything` its extended attributes. Node cannot,
 * so GNU cp does it, touching no content. Returns false if the copy's group bits cannot be trusted.
 */
export async function copyAccessLists(from: string, to: string, everything: boolean): Promise<boolean> {
  // Elsewhere an ACL does not show in the mode.
  if (process.platform !== 'linux') return true;
  const program = ['/usr/bin/cp', '/bin/cp', '/run/current-system/sw/bin/cp'].find((path) => existsSync(path));
  const what = everything
    ? ['--preserve=all', '--no-preserve=ownership,timestamps,links,context']
    : ['--preserve=mode'];
  const args = ['-RPT', '--attributes-only', ...what, '--', from, to];
  if (!program) return false;
  return promisify(execFile)(program, args, { env: {}, cwd: '/', timeout: COPY_TIMEOUT_MS }).then(
    () => true,
    () => false,
  );
}
