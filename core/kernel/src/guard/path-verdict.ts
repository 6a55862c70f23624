import { errorMessage, isInside, type Access, type GuardedPath, type GuardRule } from '@deskhand/api';
import type { ConfigStore } from '../config/store';
import type { Folder, ResolvedLimits } from './path-limits';

export interface PathContext {
  readonly store: ConfigStore;
  readonly limits: ResolvedLimits;
  /** The client's MCP roots, when they apply. */
  readonly roots: readonly Folder[] | undefined;
  readonly rules: readonly GuardRule[];
}

export interface PathRefusal {
  readonly why: string;
  readonly rule: string;
  /** What the person can do about it. */
  readonly cure: string;
}

const ASK_TO_CHANGE = 'The user can change that setting and restart the client.';
const OWN_FILES = { rule: "Deskhand's own files are protected", cure: 'The user can reach them outside Deskhand.' };

/** Why the path may not be used, if it may not. */
export function judgePath(context: PathContext, path: GuardedPath, access: Access): PathRefusal | undefined {
  return (
    outsideFolders(context, path) ??
    concealed(context, path) ??
    (access === 'read' ? undefined : unchangeable(context, path, access)) ??
    againstPluginRules(context.rules, path, access)
  );
}

function settingRule(store: ConfigStore, key: string, item?: string) {
  const which = item === undefined ? key : `"${item}" in ${key}`;
  return { rule: `${which}, set in ${store.sourceOf(key, item)}`, cure: ASK_TO_CHANGE };
}

function outsideFolders({ store, limits, roots }: PathContext, { real }: GuardedPath): PathRefusal | undefined {
  const misses = (folders: readonly Folder[]) => !folders.some((folder) => isInside(folder.real, real));
  const why = (folders: readonly Folder[]) =>
    `Must be within one of these directories: ${folders.map((folder) => folder.configured).join(', ') || NONE}`;
  if (limits.allowed && misses(limits.allowed)) {
    return { why: why(limits.allowed), ...settingRule(store, 'allowedDirectories') };
  }
  if (roots && misses(roots)) {
    const { rule } = settingRule(store, 'useClientRoots');
    return { why: why(roots), rule, cure: 'The user can open that folder in the client.' };
  }
  return undefined;
}

const NONE = '(none: the limits have no folder in common)';

function concealed({ store, limits }: PathContext, { absolute, real }: GuardedPath): PathRefusal | undefined {
  if (limits.hidden.some((folder) => isInside(folder.real, real))) {
    return { why: "It is part of Deskhand's private state.", ...OWN_FILES };
  }
  const denied = limits.denied.find((own) => own.matches(real) || (absolute !== real && own.matches(absolute)));
  return denied && { why: 'It is a denied path.', ...settingRule(store, 'deniedPaths', denied.pattern) };
}

function unchangeable({ store, limits }: PathContext, path: GuardedPath, access: Access): PathRefusal | undefined {
  if (store.settings.readOnly) return { why: 'This server is read-only.', ...settingRule(store, 'readOnly') };
  // The configured name counts too: it may be a link, which could otherwise be replaced.
  const touches = (folder: Folder) =>
    [folder.real, folder.configured].some(
      (place) => isInside(place, path.real) || (access === 'remove' && isInside(path.real, place)),
    );
  const readOnly = limits.readOnly.find(touches);
  if (readOnly) {
    const why = `${readOnly.configured} is read-only.`;
    return { why, ...settingRule(store, 'readOnlyDirectories', readOnly.configured) };
  }
  const own = limits.own.find(touches) ?? limits.hidden.find(touches);
  return own && { why: `${own.configured} is reserved for Deskhand's config, state or code.`, ...OWN_FILES };
}

function againstPluginRules(rules: readonly GuardRule[], path: GuardedPath, access: Access): PathRefusal | undefined {
  for (const rule of rules) {
    let why: string | undefined;
    try {
      why = rule.path?.(path.real, access);
    } catch (error) {
      why = `The rule failed: ${errorMessage(error)}`;
    }
    if (why !== undefined) {
      return { why, rule: `"${rule.name}", added by a plugin`, cure: 'The user can reconfigure that plugin.' };
    }
  }
  return undefined;
}
