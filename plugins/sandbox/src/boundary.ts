import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { realPath, type PathPolicy } from '@deskhand/api';
import { filterAsync, isWithin, outermost } from './folders';
import { protectionOf } from './protect/names';
import { outsideGitData } from './protect/repository';
import type { SandboxSettings } from './settings';

/** What a command may touch, as real paths. `readOnly`, `hidden` and the denied paths overrule the rest. */
export interface Boundary extends Pick<PathPolicy, 'readOnly' | 'hidden' | 'deniedGlobs' | 'isDenied'> {
  /** Holds `/` when no limit on folders is set. */
  readonly writable: readonly string[];
  /** What can be read besides the writable and the system's folders; `undefined` means everything. */
  readonly readable: readonly string[] | undefined;
  /** `sandbox.readableDirectories`, which also show inside the sandbox's own `~/.cache`. */
  readonly shown: readonly string[];
  /** The part of `writable` that holds the allowed folders' git data. */
  readonly gitData: readonly string[];
  /** Read-only because another program runs what they name. */
  readonly locked: readonly string[];
  /** Names of that kind, for a mechanism that can protect a path before it exists. */
  readonly reserved: readonly string[];
  readonly network: boolean;
  /** When set, the only way out is the proxy. */
  readonly hosts: readonly string[] | undefined;
  readonly strict: boolean;
  readonly allowedSockets: readonly string[];
}

/** Each extra folder is resolved once, so that swapping it for a link later leads nowhere new. */
const resolved = new Map<string, Promise<string>>();

export async function boundaryOf(policy: PathPolicy, settings: SandboxSettings): Promise<Boundary> {
  const allowed = policy.allowed ?? ['/'];
  const { strict, network, allowedHosts } = settings;
  const listed = await stillInPlace([...allowed, ...(await resolveExtras(settings.writableDirectories, allowed))]);
  const gitData = strict ? [...new Set(allowed.flatMap((folder) => outsideGitData(folder, listed) ?? []))] : [];
  const writable = outermost([...listed, ...gitData]);
  const shown = await stillInPlace(await resolveExtras(settings.readableDirectories, writable));
  const { editorFiles } = protectionOf(settings);
  return {
    writable,
    readable: settings.confineReads && !writable.includes('/') ? shown : undefined,
    shown,
    gitData,
    locked: [],
    reserved: strict ? allowed.flatMap((folder) => editorFiles.map((name) => join(folder, name))) : [],
    readOnly: outermost(policy.readOnly),
    hidden: outermost(policy.hidden),
    deniedGlobs: policy.deniedGlobs,
    isDenied: (path) => policy.isDenied(path),
    network,
    hosts: network && allowedHosts ? allowedHosts : undefined,
    strict,
    allowedSockets: await resolveExtras(settings.allowedSockets, writable),
  };
}

export function describeBoundary({ writable, readOnly, readable, network, hosts, strict }: Boundary): string[] {
  const writes = isWithin(writable, '/')
    ? "They cannot change read-only folders or Deskhand's own files."
    : `They can write only in ${[...writable, '$TMPDIR'].join(', ')}.`;
  const changesNothing = readOnly.includes('/');
  const there = changesNothing ? `in ${writable.join(', ')}` : 'there';
  return [
    changesNothing ? 'They can change none of your files.' : writes,
    ...(readable ? [`They can read only ${there} and in ${[...readable, "the system's folders"].join(', ')}.`] : []),
    ...(network ? [] : ['They have no network.']),
    ...(hosts ? [`They reach ${hosts.length > 0 ? `only ${hosts.join(', ')}` : 'no host'}.`] : []),
    ...(strict ? ["Git's config and hooks and editors' task files are protected, and secret variables withheld."] : []),
  ];
}

/** One that lies in a writable folder adds nothing, and a command may have made it a link to anywhere. */
function resolveExtras(extras: readonly string[], writable: readonly string[]): Promise<string[]> {
  const resolveOnce = (folder: string) => {
    const real = resolved.get(folder) ?? realPath(folder).catch(() => folder);
    resolved.set(folder, real);
    return real;
  };
  return Promise.all(
    outermost(extras)
      .filter((folder) => !isWithin(writable, folder))
      .map(resolveOnce),
  );
}

/** Leaves out those that are missing, or have become links. */
function stillInPlace(paths: readonly string[]): Promise<string[]> {
  return filterAsync(paths, async (path) => (await realpath(path).catch(() => undefined)) === path);
}
