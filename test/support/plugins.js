import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BIN } from './server.js';

const API = pathToFileURL(join(BIN, '../plugin.js')).href;
const ZOD = import.meta.resolve('zod');

/**
 * Writes a one-file plugin and returns its path. `members` is source text for inside `definePlugin({ … })`, and
 * `prelude` for before it. Both can use `api`, `z` and `tool(name, handler, more)`.
 */
export function writePlugin(space, name, members = '', prelude = '') {
  return space.write(
    join(space.root, 'plugins', `${name}.mjs`),
    `import * as api from '${API}';
import * as z from '${ZOD}';
const tool = (name, handler, more) =>
  api.defineTool({ name, title: name, description: name, effect: 'read', input: z.object({}), handler, ...more });
${prelude}
export default api.definePlugin({ name: '${name}', version: '1.2.3', apiVersion: '1.0', ${members} });
`,
  );
}
