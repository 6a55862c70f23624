import { basename, join } from 'node:path';
import type { Inspect } from '../folder-index';

export interface Found {
  readonly kind: 'project' | 'git folder';
  readonly path: string;
}

/** Git takes any folder with a HEAD and objects for a repository, whatever its name. */
export const findRepositories: Inspect<Found> = (folder, entries) => {
  const has = (name: string) => entries.some((entry) => entry.name === name);
  const isGitFolder = has('HEAD') && (has('objects') || has('commondir'));
  const passedOver =
    isGitFolder || basename(folder) === '.git' ? ['objects', 'refs', 'logs', 'lfs'] : ['node_modules', 'site-packages'];
  return {
    found: [
      ...(has('.git') ? [{ kind: 'project', path: folder } as const] : []),
      ...(isGitFolder ? [{ kind: 'git folder', path: folder } as const] : []),
    ],
    children: entries
      .filter((entry) => entry.isDirectory() && !passedOver.includes(entry.name))
      .map((entry) => join(folder, entry.name)),
  };
};
