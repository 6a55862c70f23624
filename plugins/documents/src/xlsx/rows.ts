import { Malformed } from '../errors';
import type { Collector, XmlElement } from '../ooxml/xml';
import { columnNumber, MAX_COLUMNS, MAX_ROWS, parseArea, type Area } from './area';

export interface Cell {
  readonly row: number;
  readonly column: number;
  readonly element: XmlElement;
}

export interface Row {
  readonly number: number;
  readonly element: XmlElement;
  readonly cells: readonly Cell[];
}

/** Collects the rows of a sheet. A row or cell that does not say where it is follows the one before. */
export function eachRow(visit: (row: Row) => void): Collector {
  let number = 0;
  const take = (element: XmlElement) => {
    if (element.parent?.name !== 'sheetData') return;
    const stated = element.attributes.r ?? element.children[0]?.attributes.r?.replace(/\D+/, '');
    number = stated ? Number(stated) : number + 1;
    if (!Number.isInteger(number) || number < 1 || number > MAX_ROWS) throw new Malformed('a row has no valid number');
    const cells: Cell[] = [];
    let column = 0;
    for (const child of element.children) {
      if (child.name !== 'c') continue;
      column = columnNumber(child.attributes.r ?? '') || column + 1;
      if (column > MAX_COLUMNS) throw new Malformed(`row ${number} has a cell beyond the last column`);
      cells.push({ row: number, column, element: child });
    }
    visit({ number, element, cells });
  };
  return { name: 'row', take };
}

export const styleOf = ({ element }: Cell) => Number(element.attributes.s) || 0;

/** False for a cell that has only a style. */
export function hasContent({ element }: Cell): boolean {
  return element.children.some(({ name, text }) => (name === 'v' ? text !== '' : name === 'f' || name === 'is'));
}

export function mergedAreas(worksheet: XmlElement): Area[] {
  return (worksheet.child('mergeCells')?.children ?? []).flatMap(({ attributes }) => parseArea(attributes.ref) ?? []);
}
