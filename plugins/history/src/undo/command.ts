import { defineCommand, errorMessage, Files, ToolError } from '@deskhand/api';
import { inert } from '../audit/record';
import { ChangeListToken } from './providers';
import { DEFAULT_LIMIT } from './tools';

export const undoCommand = defineCommand({
  name: 'undo',
  description: 'undo the latest change that the file tools made, or the one with this id',
  arguments: '[id]',
  options: {
    '--list': 'print the stored changes, newest first, and undo nothing',
    '--limit <n>': `with --list, how many to print (default: ${DEFAULT_LIMIT})`,
  },
  deps: { changes: ChangeListToken, files: Files },
  async run({ args: [id], options, call, print }, { changes, files }) {
    const list = await changes.get();
    if (options.list) {
      const limit = Number(options.limit ?? DEFAULT_LIMIT);
      if (!Number.isInteger(limit) || limit < 1) throw new ToolError('--limit takes a whole number, 1 or more.');
      return print((await list.describe(limit)).join('\n') || list.emptyMessage);
    }
    if (options.limit !== undefined) throw new ToolError('--limit goes with --list. Nothing was undone.');
    // Messages quote file names, which must not drive the terminal.
    const lines = await list.undo(id, files, call).catch((error: unknown) => {
      throw new ToolError(errorMessage(error).split('\n').map(inert).join('\n'), { cause: error });
    });
    print(lines.map(inert).join('\n'));
  },
});
