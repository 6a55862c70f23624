import type { ChangeRow, DiffView } from '../src/contract';
import { commonFolder, counts, fileView } from './diff';
import { actionButton, disclosure, element, fill, note, plural, type Child } from './dom';
import { callTool, fetchView, tellModel, textOf } from './host';

const FILES_OPEN_AT_FIRST = 3;

/** One change: a line that opens to its files and the Undo button. Without `known`, the diff is fetched on opening. */
export function changeView(change: ChangeRow, undoTool: string | undefined, known?: DiffView): HTMLElement {
  const verb = element('b', '', change.kind === 'undo' ? 'Restored' : 'Changed');
  const fileCount = known ? known.files.length + known.filesLeftOut : change.fileCount;
  const path = known?.files[0]?.path ?? change.firstPath;
  const subject =
    fileCount === 1
      ? element('code', 'subject', path?.split(/[\\/]/).at(-1))
      : element('span', 'subject', plural(fileCount, 'file'));
  const time = new Date(change.time).toLocaleTimeString([], { timeStyle: 'short' });

  return disclosure(
    [verb, subject, known ? !known.filesLeftOut && counts(known.files) : element('span', 'muted', time)],
    async () => {
      const { files, filesLeftOut } = known ?? (await fetchView('diff', { id: change.id }));
      const folder = commonFolder(files);
      const where = element(
        'p',
        'note grow',
        element('code', '', change.cause),
        ` at ${time}`,
        folder && ' in ',
        element('code', '', folder),
      );
      const outcome = element('div');
      return [
        element(
          'div',
          'bar',
          where,
          undoControl(change, undoTool, outcome, () => fill(verb, 'Undone')),
        ),
        outcome,
        ...files.map((file, index) => fileView(file, folder, index < FILES_OPEN_AT_FIRST)),
        filesLeftOut > 0 && note(`${plural(filesLeftOut, 'more file')} not shown. Undo covers them too.`),
      ];
    },
  );
}

function undoControl(
  { id, lost }: ChangeRow,
  undoTool: string | undefined,
  outcome: HTMLElement,
  undone: () => void,
): Child {
  if (lost) fill(outcome, note(`This cannot be undone: ${lost}`));
  if (lost || !undoTool) return undefined;
  const button = actionButton('Undo', outcome, async () => {
    const reply = textOf(await callTool(undoTool, { id }));
    tellModel(`The user undid change ${id}:\n${reply}`);
    undone();
    outcome.tabIndex = -1;
    outcome.focus();
    button.remove();
    return element('pre', 'done', reply);
  });
  return button;
}

/** The changes with these ids, each with its counts. */
export async function changeViews(ids: readonly string[]): Promise<HTMLElement[]> {
  const { changes, undoTool } = await fetchView('changes', { ids });
  const diffOf = (id: string) => fetchView('diff', { id }).catch(() => undefined);
  return Promise.all(changes.map(async (change) => changeView(change, undoTool, await diffOf(change.id))));
}
