import type { Step } from '@deskhand/api';

/** Every path that these steps touch. A move has two, and its source comes first. */
export const pathsOf = (steps: readonly { readonly path: string; readonly from?: string | undefined }[]) =>
  steps.flatMap(({ path, from }) => (from ? [from, path] : [path]));

/** True for a file that is on record only because another changed with it: part of a database, or git's index. */
export const isUnchanged = ({ before, after }: Step) =>
  before?.kind === 'file' &&
  after?.kind === 'file' &&
  !!before.sha256 &&
  before.sha256 === after.sha256 &&
  before.mode === after.mode &&
  before.uid === after.uid &&
  before.gid === after.gid &&
  before.acl === after.acl;
