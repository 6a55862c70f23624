import { tag } from '../ooxml/markup';
import type { CellWriter } from './cell-writer';
import type { Rows } from './content';
import type { Value } from './values';

/** In characters. Longer text wraps. */
const [MIN_WIDTH, FORMATTED_WIDTH, MAX_WIDTH] = [10, 14, 60];
/** In points. */
const [LINE_HEIGHT, MAX_ROW_HEIGHT] = [15, 409];

const [PLAIN, HEADING, NUMBER_HEADING, WRAPPED] = [0, 1, 2, 3];
const font = (weight: string) => `<font>${weight}<sz val="11"/><name val="Calibri"/><family val="2"/></font>`;
const FORMAT = { numFmtId: 0, fontId: 0, fillId: 0, borderId: 0 };
const format = (fontId: number, alignment = {}) =>
  tag('xf', { ...FORMAT, fontId, xfId: 0, applyFont: 1, applyAlignment: 1 }, tag('alignment', alignment));
const list = (name: string, ...items: string[]) => tag(name, { count: items.length }, items.join(''));

/** The styles of a new workbook. */
export const STYLES = [
  list('fonts', font(''), font('<b/>')),
  list('fills', ...['none', 'gray125'].map((patternType) => tag('fill', {}, tag('patternFill', { patternType })))),
  list('borders', '<border><left/><right/><top/><bottom/><diagonal/></border>'),
  list('cellStyleXfs', tag('xf', FORMAT)),
  list(
    'cellXfs',
    format(0),
    format(1),
    format(1, { horizontal: 'right' }),
    format(0, { vertical: 'top', wrapText: 1 }),
  ),
  list('cellStyles', '<cellStyle name="Normal" xfId="0" builtinId="0"/>'),
].join('');

/** How a new sheet looks: columns and rows that fit and, if its first row is all text, bold headings. */
export class Layout {
  private readonly hasHeadings: boolean;

  constructor(
    private readonly rows: Rows,
    private readonly writer: CellWriter,
  ) {
    this.hasHeadings = rows.length > 1 && !!rows[0]?.every((value) => value === null || this.isText(value));
  }

  /** Takes a 0-based index. The height is stated where text wraps, since LibreOffice would not grow the row. */
  row(index: number): { height: number | undefined; styleOf: (column: number) => number } {
    const lines = this.rows[index]?.reduce<number>((most, value) => Math.max(most, this.lines(value)), 1) ?? 1;
    if (lines > 1) return { height: Math.min(lines * LINE_HEIGHT, MAX_ROW_HEIGHT), styleOf: () => WRAPPED };
    return { height: undefined, styleOf: (column) => (index === 0 && this.hasHeadings ? this.heading(column) : PLAIN) };
  }

  /** A formatted number is longer than a plain one, and shows as #### if it does not fit. */
  columns(hasNumberFormats: boolean): string {
    const widths: number[] = [];
    for (const values of this.rows) {
      for (const [column, value] of values.entries()) {
        const lines = value === null || this.writer.isFormula(value) ? [] : lineWidths(String(value));
        const isNumber = typeof value === 'number' || this.writer.isFormula(value);
        if (hasNumberFormats && isNumber) lines.push(Math.max(FORMATTED_WIDTH, (lines[0] ?? 0) + 6));
        widths[column] = lines.reduce((widest, width) => Math.max(widest, width), widths[column] ?? MIN_WIDTH);
      }
    }
    const columns = widths.map((width, index) =>
      tag('col', { min: index + 1, max: index + 1, width: Math.min(width, MAX_WIDTH) + 2, customWidth: 1 }),
    );
    return columns.length > 0 ? tag('cols', {}, columns.join('')) : '';
  }

  private heading(column: number): number {
    const below = this.rows[1]?.[column] ?? null;
    return typeof below === 'number' || this.writer.isFormula(below) ? NUMBER_HEADING : HEADING;
  }

  private isText(value: Value): boolean {
    return typeof value === 'string' && !this.writer.isFormula(value);
  }

  private lines(value: Value): number {
    if (!this.isText(value)) return 1;
    return lineWidths(String(value)).reduce((sum, width) => sum + Math.max(1, Math.ceil(width / MAX_WIDTH)), 0);
  }
}

/** East Asian characters are twice as wide. */
const lineWidths = (text: string) =>
  text
    .replace(/[\u2e80-\ud7af\uff01-\uff60]/g, '  ')
    .split('\n')
    .map((line) => line.length);
