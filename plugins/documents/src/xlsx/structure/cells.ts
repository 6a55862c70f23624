import { escapeText, tag } from '../../ooxml/markup';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';
import { cellArea, cellName, MAX_ROWS, parseArea, type Area } from '../area';
import { rangeName } from '../range';
import { SheetFormulas } from '../references';
import { eachRow, hasContent, styleOf, type Cell, type Row } from '../rows';
import type { Sheet } from '../workbook';
import { cannotMove, type RowShift } from './shift';

/** Their results depend on where things are, and not only on their values. */
const POSITIONAL = /\b(ROWS?|INDIRECT|OFFSET|CELL|ADDRESS)\(/i;

/** Makes the cells of one sheet follow a shift of rows, in that sheet or another. */
export class CellShift {
  /** The formulas whose saved results were removed, where they are now. */
  readonly unsettled: Area[] = [];
  usesIndirect = false;
  private readonly known = new SheetFormulas();
  private readonly isOwn: boolean;
  private filledRowsAbove = 0;
  private above: Row | undefined;
  private isInserted = false;

  constructor(
    private readonly source: XmlSource,
    private readonly sheet: Sheet,
    private readonly shift: RowShift,
  ) {
    this.isOwn = shift.isOwn(sheet.name);
  }

  /** Returns the rest of the sheet. */
  apply(): XmlElement {
    const worksheet = this.source.parse(eachRow((row) => this.moveRow(row)));
    const data = worksheet.child('sheetData');
    const added = this.isOwn && data && this.newRows(undefined);
    if (added) this.source.append(data, added);
    return worksheet;
  }

  private moveRow(row: Row): void {
    const { source, shift } = this;
    const { number, element, cells } = row;
    const isDeleted = this.isOwn && shift.isDeleted(number);
    for (const cell of cells) this.moveFormula(cell, isDeleted);
    if (!this.isOwn) return;
    if (number < shift.at) {
      if (cells.some(hasContent)) this.filledRowsAbove++;
      if (number === shift.at - 1) this.above = row;
      return;
    }
    if (isDeleted) return source.replace(element, '');
    if (number + shift.count > MAX_ROWS) throw cannotMove('the last rows would fall off the sheet');
    const added = this.newRows(number === shift.at ? row : undefined);
    if (added) source.insertBefore(element, added);
    source.setAttributes(element, { r: shift.row(number) });
    for (const cell of cells) source.setAttributes(cell.element, { r: cellName(shift.row(number), cell.column) });
  }

  /** As in Excel they look like the row above, unless that is the heading. */
  private newRows(below: Row | undefined): string {
    const { at, count } = this.shift;
    const model = this.filledRowsAbove > 1 ? this.above : below;
    const isDue = count > 0 && !this.isInserted;
    this.isInserted = true;
    if (!isDue || !model) return '';
    const styled = model.cells.filter(styleOf);
    const { s, customFormat } = model.element.attributes;
    const rows = Array.from({ length: count }, (_, index) => {
      const cells = styled.map(({ column, element }) =>
        tag(element.tag, { r: cellName(at + index, column), s: element.attributes.s }),
      );
      return tag(model.element.tag, { r: at + index, s, customFormat }, cells.join(''));
    });
    return rows.join('');
  }

  private moveFormula(cell: Cell, isDeleted: boolean): void {
    const { source, shift, sheet, isOwn } = this;
    const element = cell.element.child('f');
    if (!element) return;
    this.known.notice(cell);
    const { t: type, ref = '' } = element.attributes;
    const place = rangeName(sheet.name, cellName(cell.row, cell.column));
    if (isOwn && type === 'dataTable') throw cannotMove(`${place} is a what-if data table`);
    const array = isOwn && type === 'array' ? parseArea(ref) : undefined;
    const movedArray = array && shift.area(array);
    if (array && movedArray && movedArray.bottom - movedArray.top !== array.bottom - array.top) {
      throw cannotMove(`that would split the array formula in ${ref}`);
    }
    const old = this.known.of(cell);
    if (isDeleted || !old) return;
    const text = shift.formula(old, { sheet: sheet.name, row: cell.row });
    if (text.split('#REF!').length > old.split('#REF!').length) {
      throw cannotMove(`the formula in ${place}, =${old}, uses a cell that would be deleted. Change it first`);
    }
    // The cells of a shared formula may now differ, so each gets its own.
    const isUnshared = type === 'shared' && (isOwn || old.includes('!'));
    if (isUnshared || text !== old || array) {
      const changes = isUnshared
        ? { t: undefined, si: undefined, ref: undefined }
        : array && { ref: shift.ranges(ref) };
      source.replace(element, tag(element.tag, { ...element.attributes, ...changes }, escapeText(text)));
    }
    if (!POSITIONAL.test(old) || !(isOwn || old.includes('!'))) return;
    this.usesIndirect ||= /\bINDIRECT\(/i.test(old);
    const result = cell.element.child('v');
    if (result) source.replace(result, '');
    this.unsettled.push(cellArea(isOwn ? shift.row(cell.row) : cell.row, cell.column));
  }
}
