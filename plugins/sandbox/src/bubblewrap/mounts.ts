import { readlink, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { isInside, realPath } from '@deskhand/api';
import type { Boundary } from '../boundary';
import { ancestors, filterAsync, isWithin, kindOf, outermost } from '../folders';
import type { Denied } from './denied-files';

const SYSTEM_FOLDERS = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/etc',
  '/opt',
  '/nix',
  '/snap',
  '/sys',
  // The rest are where the link /etc/resolv.conf may lead.
  '/run/systemd/resolve',
  '/run/resolvconf',
  '/run/NetworkManager',
  '/mnt/wsl/resolv.conf',
];

const OWN_DEV_AND_PROC = ['--dev', '/dev', '--proc', '/proc'];

const bind = (option: string, paths: readonly string[]) => paths.flatMap((path) => [option, path, path]);
const isInDev = (path: string) => isInside('/dev', path);
const exists = async (path: string) => ['folder', 'file'].includes(await kindOf(path));

/** The file system that a command sees. Each mount covers those before it. */
export async function mountArguments(boundary: Boundary, denied: Denied, temp: string): Promise<string[]> {
  const { writable, readable } = boundary;
  const hasPrivateTemp = !isWithin(writable, '/tmp');
  const keptInTemp = hasPrivateTemp ? await neededFromTemp(boundary) : [];
  const isVisible = (path: string) =>
    (!hasPrivateTemp || !isInside('/tmp', path) || isWithin(keptInTemp, path)) &&
    (!readable || isWithin([...writable, ...readable, ...SYSTEM_FOLDERS], path));

  const toHide = outermost([...boundary.hidden, ...denied.paths, ...(await launcherSockets(boundary))]);
  const hidden = await filterAsync(toHide.filter(isVisible), exists);
  const readOnly = await filterAsync(overlaps(boundary.readOnly, writable), exists);
  // When reads are confined, a kept entry is only an empty frame around the folders that are mounted in it.
  const frames = readable && keptInTemp.filter((path) => ![...writable, ...readable].includes(path));
  return [
    ...(readable ? await systemFolders() : bind('--ro-bind', ['/'])),
    ...(hasPrivateTemp ? await privateTemp(temp, keptInTemp, frames) : []),
    ...bind('--ro-bind', readable ?? []),
    ...bind('--bind', writable),
    ...pinAncestors([...readOnly, ...hidden.filter((path) => !denied.movable.has(path))], writable),
    ...bind(
      '--ro-bind-try',
      readOnly.filter((path) => !isInDev(path)),
    ),
    ...OWN_DEV_AND_PROC,
    // Root could otherwise have the kernel start a program, through /proc/sys/kernel/core_pattern for one.
    ...bind('--ro-bind-try', ['/proc/sys', ...(writable.includes('/') ? ['/sys'] : [])]),
    ...bind('--dev-bind', writable.filter(isInDev)),
    ...bind('--ro-bind-try', readOnly.filter(isInDev)),
    ...(await Promise.all(hidden.map(cover))).flat(),
    ...(frames ? [...frames, '/'] : []).flatMap((path) => ['--remount-ro', path]),
  ];
}

/** The parts that two lists of folders have in common. */
function overlaps(a: readonly string[], b: readonly string[]): string[] {
  return outermost([...a.filter((path) => isWithin(b, path)), ...b.filter((path) => isWithin(a, path))]);
}

async function systemFolders(): Promise<string[]> {
  const mount = async (folder: string) =>
    (await kindOf(folder)) === 'link' ? ['--symlink', await readlink(folder), folder] : bind('--ro-bind-try', [folder]);
  return (await Promise.all(SYSTEM_FOLDERS.map(mount))).flat();
}

/** The entries of the real /tmp that must show through the private one. */
function neededFromTemp({ writable, readable }: Boundary): Promise<string[]> {
  const needed = [...writable, ...(readable ?? [homedir(), ...(process.env.PATH ?? '').split(delimiter)])];
  const entries = needed.flatMap((path) => /^\/tmp\/[^/.][^/]*|^\/tmp\/\.[^/]{2,}/.exec(path)?.[0] ?? []);
  return filterAsync([...new Set(entries)], exists);
}

/** Each kept entry is a mount of its own, so that no command can lay links on the way to a later mount. */
async function privateTemp(temp: string, kept: readonly string[], frames?: readonly string[]): Promise<string[]> {
  for (const entry of kept) {
    const mountPoint = join(temp, entry.slice('/tmp'.length));
    if ((await kindOf(mountPoint)) === 'link') await rm(mountPoint);
  }
  return ['--bind', temp, '/tmp', ...(frames?.flatMap((path) => ['--tmpfs', path]) ?? bind('--ro-bind', kept))];
}

/**
 * A folder with a mount on it cannot be renamed, even when a later mount covers that one. So a protected path cannot
 * be moved aside with its parent, and yet renames among the parents' other entries do not cross a mount.
 */
function pinAncestors(protectedPaths: readonly string[], writable: readonly string[]): string[] {
  const movable = protectedPaths
    .flatMap(ancestors)
    .filter((path) => isWithin(writable, path) && !writable.includes(path));
  const deepestFirst = [...new Set(movable)].sort((a, b) => b.length - a.length);
  // Covering `/` itself would drop the mounts under it, so its entries are covered instead.
  const roots = writable.includes('/')
    ? outermost(movable)
    : writable.filter((root) => movable.some((path) => isInside(root, path)));
  return [...deepestFirst.flatMap((path) => ['--tmpfs', path]), ...bind('--bind', roots)];
}

/** A folder shows as empty. A file cannot be opened, so that nothing mistakes it for an empty one and commits that. */
async function cover(path: string): Promise<string[]> {
  return (await kindOf(path)) === 'folder' ? ['--tmpfs', path, '--remount-ro', path] : ['--ro-bind', '/dev/null', path];
}

/** The best-known services that start programs on request, which would then run unconfined. */
async function launcherSockets({ writable }: Boundary): Promise<string[]> {
  const runtime = process.env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  const sockets = [
    ...['/run', runtime].flatMap((folder) =>
      ['docker.sock', 'podman/podman.sock', 'systemd/private'].map((name) => join(folder, name)),
    ),
    join(runtime, 'bus'),
    '/run/dbus/system_bus_socket',
  ];
  const real = await Promise.all((await filterAsync(sockets, exists)).map((socket) => realPath(socket)));
  return real.filter((socket) => !isWithin(writable, socket));
}
