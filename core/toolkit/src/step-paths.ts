import { join, relative } from 'node:path';
import type { Permissions, Step } from '@deskhand/api';
import { isInside } from './is-inside';

/** Every path that these steps touch. A move has two, and its source comes first. */
export const pathsOf = (steps: readonly { readonly path: string; readonly from?: string | undefined }[]) =>
  steps.flatMap(({ path, from }) => (from ? [from, path] : [path]));

/** Where a move puts what is at or below `place`. Empty if it takes none of that along. */
export function followMove(place: string, from: string, to: string): string[] {
  if (isInside(from, place)) return [join(to, relative(from, place))];
  return isInside(place, from) ? [to] : [];
}

export const samePermissions = (a: Permissions, b: Permissions) =>
  a.mode === b.mode && a.uid === b.uid && a.gid === b.gid && a.acl === b.acl;

/** True for a file that is on record only because another changed with it: part of a database, or git's index. */
export const isUnchanged = ({ before, after }: Step) =>
  before?.kind === 'file' &&
  after?.kind === 'file' &&
  !!before.sha256 &&
  before.sha256 === after.sha256 &&
  samePermissions(before, after);
