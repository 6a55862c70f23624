import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { realPath, ToolError } from '@deskhand/api';
import type { Boundary } from '../boundary';
import { kindOf, outermost } from '../folders';

const MAX_FOLDERS = 10_000;
const MAX_DENIED = 500;
const FOLDERS_AT_ONCE = 64;
/** Large, and not where people keep secrets. They are looked into only for a glob that names them. */
const PASSED_OVER = ['node_modules', '.git'];
const WILDCARD = /(?<!\\)[*?[{(]/;

/** What `deniedPaths` matches at one moment. Mounts can hide only what exists. */
export interface Denied {
  readonly paths: readonly string[];
  /** Those that are denied by their own name, so that moving a folder around them reveals nothing. */
  readonly movable: ReadonlySet<string>;
  readonly notices: readonly string[];
}

interface Start {
  readonly folder: string;
  /** How many levels below it can match. */
  readonly depth: number;
}

export async function findDenied(boundary: Boundary, cwd: string): Promise<Denied> {
  const { deniedGlobs, writable, readable } = boundary;
  const nearby = writable.includes('/') ? [process.cwd(), cwd] : [...writable, ...(readable ?? [])];
  const anywhere = deniedGlobs.some((glob) => !glob.startsWith('/')) ? outermost(nearby) : [];
  const starts = [
    ...(await Promise.all(deniedGlobs.filter((glob) => glob.startsWith('/')).map(startOf))),
    ...anywhere.map((folder) => ({ folder, depth: Infinity })),
  ];
  const { matches, isComplete } = await walk(starts, boundary);
  const paths = outermost(matches);
  if (paths.length > MAX_DENIED) {
    throw new ToolError(
      `Commands cannot run: deniedPaths matches ${paths.length} files, and the sandbox hides at most ${MAX_DENIED}. The user can deny their folders instead.`,
    );
  }
  return {
    paths,
    movable: new Set(paths.filter((path) => boundary.isDenied(`/\0${path.slice(path.lastIndexOf('/'))}`))),
    notices: isComplete
      ? []
      : [
          `The sandbox looked for deniedPaths in the first ${MAX_FOLDERS} folders only. Commands can read matches that lie deeper.`,
        ],
  };
}

async function startOf(glob: string): Promise<Start> {
  const segments = glob.split('/');
  const first = segments.findIndex((segment) => WILDCARD.test(segment));
  const fixed = first < 0 ? segments : segments.slice(0, first);
  const folder = fixed.join('/').replace(/\\(.)/g, '$1') || '/';
  return {
    folder: await realPath(folder).catch(() => folder),
    depth: glob.includes('**') ? Infinity : segments.length - fixed.length,
  };
}

/** Breadth first, so that if the limit ends it, the files nearest the top have been seen. */
async function walk(starts: readonly Start[], boundary: Boundary) {
  const passedOver = PASSED_OVER.filter((name) => !boundary.deniedGlobs.some((glob) => glob.split('/').includes(name)));
  const matches: string[] = [];
  const queue: Start[] = [];
  const visit = async ({ folder, depth }: Start) => {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink() || boundary.hidden.includes(path) || path === '/proc') continue;
      if (boundary.isDenied(path)) matches.push(path);
      else if (entry.isDirectory() && depth > 1 && !passedOver.includes(entry.name)) {
        queue.push({ folder: path, depth: depth - 1 });
      }
    }
  };

  for (const start of starts) {
    if (!boundary.isDenied(start.folder)) queue.push(...(start.depth > 0 ? [start] : []));
    else if ((await kindOf(start.folder)) !== 'missing') matches.push(start.folder);
  }
  let visited = 0;
  while (visited < Math.min(queue.length, MAX_FOLDERS)) {
    const batch = queue.slice(visited, Math.min(visited + FOLDERS_AT_ONCE, MAX_FOLDERS));
    visited += batch.length;
    await Promise.all(batch.map(visit));
  }
  return { matches, isComplete: visited === queue.length };
}
