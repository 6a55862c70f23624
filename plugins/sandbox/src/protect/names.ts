import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { isInside, type Access, type GuardRule } from '@deskhand/api';
import type { SandboxSettings } from '../settings';

export const GIT_CONFIG = '.git/config';
export const GIT_HOOKS = '.git/hooks';
/** In a project, editors and agents start what these name without asking again. */
const EDITOR_FILES = [
  '.mcp.json',
  '.vscode/tasks.json',
  '.vscode/settings.json',
  '.vscode/mcp.json',
  '.cursor',
  '.claude',
  '.codex',
  '.gemini',
];
export const REOPEN = 'The user can make the change, or add the name to sandbox.unprotected.';

/** What is protected, as names in a project. */
export interface Protection {
  readonly editorFiles: readonly string[];
  readonly gitConfig: boolean;
  readonly gitHooks: boolean;
}

export function protectionOf({ unprotected }: SandboxSettings): Protection {
  const holds = (name: string) => !unprotected.some((open) => isInside(open, name));
  return { editorFiles: EDITOR_FILES.filter(holds), gitConfig: holds(GIT_CONFIG), gitHooks: holds(GIT_HOOKS) };
}

/** Keeps the file tools from writing what another program runs. */
export function fileRule(settings: SandboxSettings): GuardRule {
  return {
    name: 'sandbox.strict',
    cure: REOPEN,
    path(real, access, allowed) {
      if (access === 'read' || !settings.strict) return undefined;
      const root = allowed?.filter((folder) => isInside(folder, real)).sort((a, b) => b.length - a.length)[0];
      const name = protectedName(real, root ?? sep, access, protectionOf(settings));
      return name && `${name} is protected, because another program runs what it names without asking.`;
    },
  };
}

function protectedName(real: string, root: string, access: Access, protection: Protection): string | undefined {
  const path = `/${relative(root, real).replaceAll(sep, '/').toLowerCase()}/`;
  const name = [...protection.editorFiles, ...(path.startsWith('/.git/') ? ['.git'] : [])].find((own) =>
    path.startsWith(`/${own}/`),
  );
  // Removing a project that lies in the workspace, such as a clone, makes nothing run.
  if (access === 'remove' && !name && path !== '/.vscode/' && existsSync(real)) return undefined;
  // A link that is moved to this name would supply the files in it.
  const editorFile = protection.editorFiles.find(
    (own) => path.includes(`/${own}/`) || (access === 'remove' && path.endsWith(`/${dirname(own)}/`)),
  );
  if (editorFile) return editorFile;
  if (protection.gitHooks && isHook(real, path)) return GIT_HOOKS;
  return protection.gitConfig && decidesGitConfig(real, path) ? GIT_CONFIG : undefined;
}

/** Git takes any folder with a HEAD for a repository, whatever its name. */
const isRepository = (folder: string) => existsSync(join(folder, 'HEAD'));

function isHook(real: string, path: string): boolean {
  const hooks = [real, dirname(real)].find((place) => basename(place).toLowerCase() === 'hooks');
  return /\/\.git\/hooks\//.test(path) || (hooks !== undefined && isRepository(dirname(hooks)));
}

function decidesGitConfig(real: string, path: string): boolean {
  if (path.endsWith('/.git/') || basename(real) === 'HEAD') return true;
  return (
    /\/(config|config\.worktree|commondir)\/$/.test(path) && (path.includes('/.git/') || isRepository(dirname(real)))
  );
}
