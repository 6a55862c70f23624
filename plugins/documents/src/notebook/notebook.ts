/** Notebooks store a text either whole or as a list of lines. */
type Lines = string | readonly string[];

interface Output {
  readonly text?: Lines;
  readonly data?: Readonly<Record<string, Lines>>;
  readonly ename?: string;
  readonly evalue?: string;
}

export interface Cell {
  readonly cell_type: string;
  readonly source?: Lines;
  readonly outputs?: readonly Output[];
}

export interface Notebook {
  readonly cells: readonly Cell[];
  readonly nbformat_minor?: number;
}

const MAX_OUTPUT_LENGTH = 400;

export const joined = (lines: Lines | undefined) => [lines ?? ''].flat().join('');

/** `undefined` if the text is not a notebook of version 4. */
export function parseNotebook(text: string): Notebook | undefined {
  try {
    const notebook = JSON.parse(text.replace(/^\uFEFF/, '')) as Notebook;
    const texts = notebook.cells.flatMap((cell) => [cell.cell_type, cell.source ?? ''].flat());
    return texts.every((each) => typeof each === 'string') ? notebook : undefined;
  } catch {
    return undefined;
  }
}

export function outputText({ outputs = [] }: Cell): string {
  const texts = outputs.map(({ text, data = {}, ename, evalue }) => {
    if (ename) return `${ename}: ${evalue}`;
    const images = Object.keys(data).filter((type) => type.startsWith('image/'));
    return images.length > 0
      ? `(${images[0]})`
      : joined(text ?? data['text/plain']).trimEnd() || `(${Object.keys(data).join()})`;
  });
  return texts.join('\n');
}

/** A cell's source, and the start of what it printed. */
export function cellView(cell: Cell, index: number): string {
  const output = outputText(cell);
  const cut = output.length > MAX_OUTPUT_LENGTH ? `, first ${MAX_OUTPUT_LENGTH} of ${output.length} characters` : '';
  const shown = output && `\n<!-- Output${cut} -->\n${output.slice(0, MAX_OUTPUT_LENGTH)}`;
  return `<!-- Cell ${index}: ${cell.cell_type} -->\n${joined(cell.source)}${shown}`;
}
