import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { contentsOf, onlyOnPosix } from '../files/support.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

/** On a busy machine, a command would otherwise start before the copies have been made. */
export const PATIENT = { maxWaitSeconds: 60 };

export const idIn = (reply) => /undo_change id: (\w+)/.exec(reply)?.[1];

/** Each entry's content and mode. */
export function stateOf(folder) {
  const entries = Object.entries(contentsOf(folder));
  return Object.fromEntries(entries.map(([name, content]) => [name, [lstatSync(join(folder, name)).mode, content]]));
}

/** A server whose working folder looks like a repository. No git is needed. */
export async function startInProject(context, files, { space = scratch(), config } = {}) {
  onlyOnPosix(context);
  space.writeAll({ '.git/HEAD': 'ref: refs/heads/main\n', ...files });
  const server = await startServer({
    space,
    config: { ...config, checkpoints: { ...PATIENT, ...config?.checkpoints } },
  });
  const run = (command, more) => server.ok('start_process', { command, timeout_ms: 60_000, ...more });
  return { ...server, run };
}
