import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '@deskhand/api';
import type { Boundary } from './boundary';
import { isWithin } from './folders';

/**
 * Caches without which a tool fails or complains, and their usual places in the home folder. They are moved rather
 * than opened up, since a command could otherwise plant code there that later runs unconfined.
 */
const CACHES = {
  npm_config_cache: '.npm',
  YARN_CACHE_FOLDER: '.cache/yarn',
  PIP_CACHE_DIR: '.cache/pip',
  UV_CACHE_DIR: '.cache/uv',
  GOCACHE: '.cache/go-build',
};

/** Points temp files and caches at `temp`, unless they can be written where they are. */
export function environmentInside(env: Environment, { writable }: Boundary, temp: string): Environment {
  if (writable.includes('/')) return env;
  const moved: Record<string, string> = {};
  const keepWritable = (name: string, current: string | undefined, replacement: string) => {
    if (!current || !isWithin(writable, current)) moved[name] = replacement;
  };
  keepWritable('TMPDIR', env.TMPDIR, temp);
  for (const name of ['TMP', 'TEMP'].filter((other) => env[other])) keepWritable(name, env[name], temp);
  for (const [name, usual] of Object.entries(CACHES)) {
    const current = env[name] ?? env[name.toUpperCase()] ?? join(env.HOME ?? homedir(), usual);
    keepWritable(name, current, join(moved.TMPDIR ?? env.TMPDIR ?? temp, usual));
  }
  return { ...env, ...moved };
}
