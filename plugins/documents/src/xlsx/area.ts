export const MAX_ROWS = 1_048_576;
export const MAX_COLUMNS = 16_384;

/** A rectangle of cells. Rows and columns count from 1, and the bounds are inside it. */
export interface Area {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

export const WHOLE_SHEET: Area = { top: 1, left: 1, bottom: MAX_ROWS, right: MAX_COLUMNS };

export const cellArea = (row: number, column: number): Area => ({ top: row, left: column, bottom: row, right: column });

export const cellCount = ({ top, left, bottom, right }: Area) => (bottom - top + 1) * (right - left + 1);

export const isOneCell = (area: Area) => area.top === area.bottom && area.left === area.right;

export const overlap = (a: Area, b: Area) =>
  a.top <= b.bottom && b.top <= a.bottom && a.left <= b.right && b.left <= a.right;

export const holds = (area: Area, row: number, column: number) =>
  row >= area.top && row <= area.bottom && column >= area.left && column <= area.right;

/** The number of the column whose letters start `reference`; 0 if there are none. */
export function columnNumber(reference: string): number {
  let column = 0;
  for (let index = 0; index < reference.length; index++) {
    const letter = (reference.charCodeAt(index) | 0x20) - 0x60;
    if (letter < 1 || letter > 26) break;
    column = column * 26 + letter;
  }
  return column;
}

export function columnName(column: number): string {
  return column < 1 ? '' : columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

export const cellName = (row: number, column: number) => `${columnName(column)}${row}`;

export function areaName(area: Area): string {
  const first = cellName(area.top, area.left);
  return isOneCell(area) ? first : `${first}:${cellName(area.bottom, area.right)}`;
}

/** Reads `B2`, `B2:D9`, `B:D`, `2:9` or `B2:D`, with or without `$`. */
export function parseArea(text = ''): Area | undefined {
  const match = /^([A-Z]{0,3})(\d*)(?::([A-Z]{0,3})(\d*))?$/i.exec(text.replaceAll('$', ''));
  if (!match) return undefined;
  const [, fromColumn = '', fromRow = '', toColumn = fromColumn, toRow = fromRow] = match;
  const complete = text.includes(':') ? (fromColumn && toColumn) || (fromRow && toRow) : fromColumn && fromRow;
  if (!complete) return undefined;
  const rows = [Number(fromRow || 1), Number(toRow || MAX_ROWS)];
  const columns = [columnNumber(fromColumn) || 1, columnNumber(toColumn) || MAX_COLUMNS];
  const [top, bottom] = [Math.min(...rows), Math.max(...rows)];
  const [left, right] = [Math.min(...columns), Math.max(...columns)];
  return top >= 1 && bottom <= MAX_ROWS && right <= MAX_COLUMNS ? { top, left, bottom, right } : undefined;
}

/** The smallest area that holds both. */
export function union(a: Area | undefined, b: Area): Area {
  if (!a) return b;
  return {
    top: Math.min(a.top, b.top),
    left: Math.min(a.left, b.left),
    bottom: Math.max(a.bottom, b.bottom),
    right: Math.max(a.right, b.right),
  };
}
