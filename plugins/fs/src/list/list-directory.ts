import { CommonSettings, defineTool, Files, Guard } from '@deskhand/api';
import * as z from 'zod';

export const listDirectory = defineTool({
  name: 'list_directory',
  title: 'List folder',
  description: 'List a folder as [DIR] and [FILE] lines.',
  effect: 'read',
  input: z.object({
    path: z.string(),
    depth: z.int().min(0).default(2).describe('Default 2; 1 is direct children only'),
    includeIgnored: z.boolean().default(false).describe('Also open .git and git-ignored folders'),
    offset: z.int().min(0).default(0).describe('Entries to skip'),
  }),
  deps: { files: Files, guard: Guard, common: CommonSettings },
  async handler(request, deps, call) {
    const { listTree } = await import('./list-tree');
    return listTree(deps, request, call.signal);
  },
});
