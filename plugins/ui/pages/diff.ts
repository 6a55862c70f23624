import type { FileRow } from '../src/contract';
import { disclosure, element, note, plural, scroller, type Child } from './dom';

const LINES_AT_ONCE = 300;
const MAX_LINE_LENGTH = 2000;
const LINE_CLASSES: Readonly<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

const linesOf = ({ diff }: FileRow) => (diff ? diff.replace(/\r?\n$/, '').split(/\r?\n/) : []);

/** Lines added and removed. Left out where they would be only part of the truth. */
export function counts(files: readonly FileRow[]): Child {
  const lines = files.flatMap(linesOf);
  if (lines.length === 0 || files.some((file) => file.note)) return undefined;
  const count = (mark: string) => lines.filter((line) => line.startsWith(mark)).length;
  return element(
    'span',
    'counts',
    element('span', 'good', `+${count('+')}`),
    ' ',
    element('span', 'bad', `−${count('-')}`),
  );
}

/** The folder that holds all of these files, with its last separator. */
export function commonFolder(files: readonly FileRow[]): string {
  const paths = files.flatMap(({ path, from }) => (from ? [path, from] : [path]));
  let folder = paths[0] ?? '';
  do folder = folder.replace(/[^\\/]*[\\/]?$/, '');
  while (!paths.every((path) => path.startsWith(folder)));
  return folder;
}

export function fileView(file: FileRow, folder: string, open: boolean): HTMLElement {
  const name = [file.from, file.path].flatMap((path) => path?.slice(folder.length) ?? []).join(' → ');
  const summary = [element('code', 'subject wrap', name), element('span', 'muted', file.status), counts([file])];
  const view =
    file.diff || file.note
      ? Object.assign(
          disclosure(summary, () => [...diffLines(file, name), file.note && note(file.note)]),
          { open },
        )
      : element('p', 'line', ...summary);
  view.classList.add('file');
  return view;
}

function diffLines(file: FileRow, name: string): Child[] {
  const lines = linesOf(file);
  if (lines.length === 0) return [];
  const box = scroller('diff', `Diff of ${name}`);
  const more = element('button');
  let shown = 0;
  let number = 0;
  const row = (line: string) => {
    const mark = line.charAt(0);
    if (mark === '@') number = Number(/\+(\d+)/.exec(line)?.[1]);
    const text =
      line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}… (${plural(line.length, 'character')})` : line;
    const numbered = mark === '+' || mark === ' ';
    return element(
      'div',
      LINE_CLASSES[mark],
      element('i', '', numbered ? `${number++}` : ''),
      element('span', '', text),
    );
  };
  const showMore = () => {
    box.append(...lines.slice(shown, (shown += LINES_AT_ONCE)).map(row));
    more.textContent = `Show more (${plural(lines.length - shown, 'line')} left)`;
    if (shown < lines.length) return;
    if (document.activeElement === more) box.focus();
    more.hidden = true;
  };
  more.addEventListener('click', showMore);
  showMore();
  return [box, more];
}
