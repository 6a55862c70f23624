import { realpath } from 'node:fs/promises';
import { realPath, type PathPolicy } from '@deskhand/api';
import { filterAsync, isWithin, outermost } from './folders';
import type { SandboxSettings } from './settings';

/** What a command may touch, as real paths. `readOnly`, `hidden` and the denied paths overrule the rest. */
export interface Boundary extends Pick<PathPolicy, 'readOnly' | 'hidden' | 'deniedGlobs' | 'isDenied'> {
  /** Holds `/` when no limit on folders is set. */
  readonly writable: readonly string[];
  /** What can be read besides the writable and the system's folders; `undefined` means everything. */
  readonly readable: readonly string[] | undefined;
  readonly network: boolean;
}

/** Each extra folder is resolved once, so that swapping it for a link later leads nowhere new. */
const resolved = new Map<string, Promise<string>>();

export async function boundaryOf(policy: PathPolicy, settings: SandboxSettings): Promise<Boundary> {
  const allowed = policy.allowed ?? ['/'];
  const writable = await stillInPlace([...allowed, ...(await resolveExtras(settings.writableDirectories, allowed))]);
  const confinesReads = settings.confineReads && !writable.includes('/');
  return {
    writable: outermost(writable),
    readable: confinesReads
      ? await stillInPlace(await resolveExtras(settings.readableDirectories, writable))
      : undefined,
    readOnly: outermost(policy.readOnly),
    hidden: outermost(policy.hidden),
    deniedGlobs: policy.deniedGlobs,
    isDenied: (path) => policy.isDenied(path),
    network: settings.network,
  };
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
