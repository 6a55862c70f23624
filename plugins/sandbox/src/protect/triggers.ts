import { readdirSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, readSmall, realOf, statsOf } from './disk';
import type { Protection } from './names';
import { commonFolderOf, gitFolderOf, namedByConfig } from './repository';

/** A file or folder that makes another program run something. Equal fingerprints mean that it is no news. */
export interface Trigger {
  readonly path: string;
  readonly fingerprint: string;
  /** The text of a git config, which is judged line by line instead. */
  readonly config?: string;
}

const linkAt = (path: string) => (statsOf(path)?.isSymbolicLink() ? attempt(() => readlinkSync(path)) : undefined);

/** Those that exist in a project. A link on the way to one counts too. */
export function editorTriggers(project: string, { editorFiles }: Protection): Trigger[] {
  const parents = editorFiles
    .map((name) => join(project, dirname(name)))
    .filter((path) => path !== project && linkAt(path));
  return [...new Set([...parents, ...editorFiles.map((name) => join(project, name))])]
    .filter((path) => statsOf(path))
    .map((path) => ({ path, fingerprint: `${path}\0${linkAt(path) ?? ''}` }));
}

/** Their fingerprints hold no folder, so a repository can be moved or copied with what the user put in it. */
export function gitTriggers(gitFolder: string, { gitConfig, gitHooks }: Protection): Trigger[] {
  const configs = (gitConfig ? ['config', 'config.worktree'] : []).flatMap((name): Trigger[] => {
    const path = join(gitFolder, name);
    if (!statsOf(path)) return [];
    const link = linkAt(path);
    const config = link ? undefined : readSmall(path);
    return [{ path, fingerprint: link ? `${name}\0${link}` : path, ...(config !== undefined && { config }) }];
  });
  return [...configs, ...(gitHooks ? hookTriggers(join(gitFolder, 'hooks')) : [])];
}

function hookTriggers(folder: string): Trigger[] {
  const stats = statsOf(folder);
  const names = stats?.isDirectory() ? attempt(() => readdirSync(folder)) : undefined;
  if (!names) return stats ? [{ path: folder, fingerprint: `hooks\0${linkAt(folder) ?? folder}` }] : [];
  // No hook has a dot in its name.
  return names
    .filter((name) => !name.includes('.'))
    .map((name) => {
      const path = join(folder, name);
      return {
        path,
        fingerprint: `${name}\0${linkAt(path) ?? readSmall(path) ?? `${path} ${statsOf(path)?.ctimeMs}`}`,
      };
    });
}

/** The paths in a project that make another program run something, whether they exist or not. */
export function protectedPlaces(project: string, protection: Protection, isOwnRepository: boolean): string[] {
  const dotGit = join(project, '.git');
  const isFolder = statsOf(dotGit)?.isDirectory();
  // Git rewrites a submodule's config as it works, and removes a linked worktree's files with it.
  const own = isFolder || isOwnRepository ? gitFolderOf(project) : undefined;
  const gitPlaces = (own ? [own, commonFolderOf(own) ?? own] : []).flatMap((folder) => {
    const { hooks, configs } = namedByConfig(folder, project);
    const pointers = ['config', 'config.worktree', 'commondir', 'gitdir'].map((name) => join(folder, name));
    return [
      ...(protection.gitConfig ? [...pointers, ...configs, ...(isFolder ? [] : [dotGit])] : []),
      ...(protection.gitHooks ? [join(folder, 'hooks'), ...hooks] : []),
    ];
  });
  const places = [...protection.editorFiles.map((name) => join(project, name)), ...gitPlaces];
  return [...new Set(places.map((path) => realOf(path) ?? path))].filter((path) => path !== own && path !== project);
}
