import { absolutePath, ChangeSources, defineCommand, Files, Guard, Journal, ToolError } from '@deskhand/api';
import { errorMessage } from '@deskhand/toolkit';
import { inert } from '../audit/record';
import { CallHistoryToken } from '../calls/providers';
import { currentProject, realForms, textOf } from '../terminal';
import { LogToken } from './providers';
import { DEFAULT_LIMIT } from './tools';

/** Messages quote names and content, which must not drive the terminal. */
const forTerminal = (text: string) => text.replace(/[^\n\t]+/g, inert);

export const undoCommand = defineCommand({
  name: 'undo',
  description: 'undo the latest change, or any change by its id',
  arguments: '[id]',
  options: {
    '--list': 'print the stored changes, newest first, and undo nothing',
    '--limit <n>': `with --list, how many to print (default: ${DEFAULT_LIMIT})`,
    '--to <id>': 'undo this change and all later ones, in the project that you are in',
    '--all': 'with --to, in every project',
    '--path <path>': 'only what happened to this file or folder',
    '--merge': 'keep later edits to the same files, unless they conflict',
    '--force': 'undo also what has changed since or may be your own work; it is kept for a redo',
    '--dry-run': 'print the diff, and undo nothing',
    '--forget <path>': 'remove every stored copy of this file or folder, for good',
  },
  deps: {
    log: LogToken,
    files: Files,
    journal: Journal,
    guard: Guard,
    history: CallHistoryToken,
    sources: ChangeSources,
  },
  async run({ args: [id], options, call, print }, { log, files, journal, guard, history, sources }) {
    for (const line of await files.recover()) print(inert(line));
    if (typeof options.forget === 'string') {
      // Other options would be ignored, and `--dry-run` would then remove the copies for good.
      const hasOthers = id !== undefined || Object.keys(options).length > 1;
      if (hasOthers) throw new ToolError('--forget takes no id or other option. Nothing was removed.');
      const path = options.forget;
      const { forget } = await import('./forget');
      // This also clears the working copies that a killed server or an earlier release left.
      await (await log()).flush();
      return print(
        await history.recordUndo({ forget: absolutePath(path) }, call, () => forget(journal, sources, path)),
      );
    }
    if (!options.dryRun) await journal.prune();
    const [to, path] = [textOf(options.to), textOf(options.path)];
    if (options.list) {
      const limit = Number(options.limit ?? DEFAULT_LIMIT);
      if (!Number.isInteger(limit) || limit < 1) throw new ToolError('--limit takes a whole number, 1 or more.');
      return print(await (await log()).describe(limit, path === undefined ? undefined : await realForms(path)));
    }
    if (options.limit !== undefined) throw new ToolError('--limit goes with --list. Nothing was undone.');
    if (options.all && to === undefined) throw new ToolError('--all goes with --to. Nothing was undone.');
    const paths = path === undefined ? undefined : [path];
    const within = to === undefined || paths || options.all ? undefined : await currentProject(guard);
    const { force, merge, dryRun } = options as Record<string, boolean | undefined>;
    const request = { id, to, within, paths, force, merge, dryRun };
    const lines = await (await log()).undo(request, call).catch((error: unknown) => {
      throw new ToolError(forTerminal(errorMessage(error)), { cause: error });
    });
    print(lines.map((line) => line.replace(/[^\t]+/g, inert)).join('\n'));
  },
});
