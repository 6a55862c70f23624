import { Client, defineTool } from '@deskhand/api';
import * as z from 'zod';
import { META_KEY, VIEW_TOOL } from './contract';
import { showsPages } from './pages';
import { sources } from './views/sources';

/** Only the pages send these, so they take no room in the tool list. */
const subject = {
  id: z.string().default(''),
  ids: z.array(z.string()).optional(),
  connection: z.string().optional(),
  pid: z.number().int().optional(),
  command: z.string().optional(),
  output: z.boolean().optional(),
  seen: z.string().optional(),
};

export const readPageData = defineTool({
  name: VIEW_TOOL,
  title: 'Refresh a page',
  description: "Only for Deskhand's pages.",
  effect: 'read',
  input: z.object({ view: z.enum(['changes', 'diff', 'process', 'status']), ...subject }),
  _meta: { ui: { visibility: ['app'] } },
  listing: {
    deps: { client: Client },
    create: ({ client }) => ({ absent: !showsPages(client), unlistedArguments: Object.keys(subject) }),
  },
  deps: sources,
  async handler(request, deps, { signal }) {
    const views = {
      changes: async () => (await import('./views/changes')).changesView(deps, request.ids),
      diff: async () => (await import('./views/changes')).diffView(deps, request.id),
      process: async () => (await import('./views/process')).processView(deps, request, signal),
      status: async () => (await import('./views/status')).statusView(deps),
    };
    return {
      content: [{ type: 'text', text: 'Sent to the page.' }],
      _meta: { [META_KEY]: await views[request.view]() },
    };
  },
});
