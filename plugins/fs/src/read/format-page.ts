import type { LinePage } from '@deskhand/api';

export interface PageStyle {
  readonly offset: number;
  readonly maxBytes: number;
  readonly column?: number | undefined;
  /** Set if the place was given as a 1-based line. The reply then counts that way too. */
  readonly line?: number | undefined;
  readonly lineNumbers?: boolean | undefined;
}

/** Notes go above the blank line, so that everything below it is the file's own text. */
export function formatPage(plain: LinePage, style: PageStyle): string {
  const first = style.offset >= 0 ? style.offset + 1 : firstOfTail(plain, style.offset);
  const page = style.lineNumbers && first !== undefined ? numbered(plain, first, style) : plain;
  const countsFromOne = style.line !== undefined || style.lineNumbers === true;
  let head = header(page, style.offset, Number(countsFromOne));
  if (page.encoding !== 'utf-8') head += `\n[Encoding: ${page.encoding}]`;
  if (page.path.note) head += `\n[${page.path.note}]`;
  if (style.lineNumbers && first === undefined)
    head += '\n[No line numbers: the file is too large to count from its end]';
  if (page.next) {
    const { offset, column } = page.next;
    const line = countsFromOne && offset >= 0 ? `line: ${offset + 1}` : `offset: ${offset}`;
    const place = column > 0 ? `${line}, column: ${column}` : line;
    head += `\n[Cut at the reply's size limit${column > 0 ? ', within a line' : ''}. Continue with read_file ${place}]`;
  }
  return `${head}\n\n${page.lines.join('\n')}`;
}

function firstOfTail({ totalLines }: LinePage, offset: number): number | undefined {
  return totalLines === undefined ? undefined : Math.max(0, totalLines + offset) + 1;
}

/** The numbers take room, so the page may end sooner. */
function numbered(page: LinePage, first: number, { maxBytes }: PageStyle): LinePage {
  let room = maxBytes;
  const lines = page.lines
    .map((text, index) => `${first + index}:${text}`)
    .filter((text, index) => (room -= Buffer.byteLength(text) + 1) >= 0 || index === 0);
  if (lines.length === page.lines.length) return { ...page, lines };
  return { ...page, lines, next: { offset: first - 1 + lines.length, column: 0 } };
}

function header({ lines: { length }, totalLines }: LinePage, offset: number, base: number): string {
  const from = offset > 0 ? `line ${offset + base}` : 'start';
  const part = offset < 0 ? `last ${length} lines` : `${length} lines from ${from}`;
  if (totalLines === undefined) return `[Reading ${part}]`;
  const remaining = offset < 0 ? '' : `, ${Math.max(0, totalLines - offset - length)} remaining`;
  return `[Reading ${part} (total: ${totalLines} lines${remaining})]`;
}
