import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '@deskhand/api';
import type { Boundary } from './boundary';
import { isWithin } from './folders';

/** Caches without which a tool fails or complains: their usual places in the home folder, and their names in ours. */
const CACHES = {
  npm_config_cache: ['.npm', 'npm'],
  YARN_CACHE_FOLDER: ['.cache/yarn', 'yarn'],
  PIP_CACHE_DIR: ['.cache/pip', 'pip'],
  UV_CACHE_DIR: ['.cache/uv', 'uv'],
  GOCACHE: ['.cache/go-build', 'go-build'],
} as const;
/** Moving these also takes what the user has downloaded out of sight, so only the strict sandbox does. */
const STORES = {
  XDG_CACHE_HOME: ['.cache', ''],
  CARGO_HOME: ['.cargo', 'cargo'],
  GOPATH: ['go', 'go'],
  BUN_INSTALL_CACHE_DIR: ['.bun/install/cache', 'bun'],
} as const;

/** Points temp files and caches at the sandbox's own folders, unless they can be written where they are. */
export function environmentInside(
  env: Environment,
  { writable, strict }: Boundary,
  temp: string,
  cache?: string,
): Environment {
  if (writable.includes('/')) return env;
  const moved: Record<string, string> = {};
  const keepWritable = (name: string, current: string | undefined, replacement: string) => {
    if (!current || !isWithin(writable, current)) moved[name] = replacement;
  };
  keepWritable('TMPDIR', env.TMPDIR, temp);
  for (const name of ['TMP', 'TEMP'].filter((other) => env[other])) keepWritable(name, env[name], temp);
  const caches = cache ?? join(moved.TMPDIR ?? env.TMPDIR ?? temp, '.cache');
  for (const [name, [usual, own]] of Object.entries({ ...CACHES, ...(strict && STORES) })) {
    keepWritable(name, env[name] ?? env[name.toUpperCase()] ?? join(env.HOME ?? homedir(), usual), join(caches, own));
  }
  return { ...env, ...moved };
}

/** Adds git settings as `git -c` would. */
export function withGitConfig(env: Environment, settings: readonly (readonly [string, string])[]): Environment {
  if (settings.length === 0) return env;
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const added = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, ...(Object.fromEntries(added) as Environment), GIT_CONFIG_COUNT: `${first + settings.length}` };
}
