import { defineTool, Files } from '@deskhand/api';
import * as z from 'zod';
import { ChangeListToken } from './providers';

export const DEFAULT_LIMIT = 20;

export const listChanges = defineTool({
  name: 'list_changes',
  title: 'List changes',
  description: 'List your changes made with the file tools, newest first, with ids for undo_change.',
  effect: 'read',
  input: z.object({ limit: z.number().int().min(1).default(DEFAULT_LIMIT) }),
  deps: { changes: ChangeListToken },
  async handler({ limit }, { changes }) {
    const list = await changes.get();
    return (await list.describe(limit)).join('\n') || list.emptyMessage;
  },
});

export const undoChange = defineTool({
  name: 'undo_change',
  title: 'Undo a change',
  description: "Undo a file tool's write, edit, move, copy or delete; by default the latest. Not shell commands.",
  effect: 'change',
  input: z.object({ id: z.string().optional() }),
  deps: { changes: ChangeListToken, files: Files },
  handler: async ({ id }, { changes, files }, call) => (await (await changes.get()).undo(id, files, call)).join('\n'),
});
