import { areaName } from './area';
import { Block } from './block';
import type { Change } from './change';
import type { SheetContent } from './content';
import { isoToSerial } from './dates';
import type { Look } from './format/options';
import { rangeName } from './range';
import { referencesIn } from './references';
import type { Cell } from './rows';
import { styleOf, type StyleChoice } from './sheet-patch';
import { scanSheet } from './values';
import type { Workbook } from './workbook';

export const DEFAULT_SHEET = 'Sheet1';

/** Adds rows below the last one with content. Rows that only have formatting do not count. */
export async function appendRows(
  workbook: Workbook,
  change: Change,
  { name, rows }: SheetContent,
  look: Look | undefined,
): Promise<void> {
  const sheet = change.sheet(name ?? workbook.find(DEFAULT_SHEET)?.name ?? workbook.sheet().name);
  let [lastRow, last, previous]: [number, readonly Cell[], readonly Cell[]] = [0, [], []];
  let endsInTotal = false;
  await scanSheet(workbook, sheet, (row, cells, formulas) => {
    endsInTotal = cells.some((cell) => isTotal(formulas.of(cell), cell));
    [lastRow, last, previous] = [row, cells, last];
  });
  const block = new Block(rows, lastRow + 1, 1);
  if (block.area.right === 0) return;
  change.note(`The new rows are ${rangeName(sheet.name, areaName(block.area))}.`);
  if (endsInTotal) {
    change.note(
      `They are below the totals in row ${lastRow}, which do not count them. To add rows above those instead, use edit_block with range ${rangeName(sheet.name, `A${lastRow}`)}, content and options {"insertRows":true}.`,
    );
  }
  change.write(sheet, block, { style: continuedStyles(workbook, last, previous) });
  if (look) await change.format(sheet, block.area, look);
}

/** A formula over a list above it in its own column. */
function isTotal(formula: string | undefined, { row, column }: Cell): boolean {
  return referencesIn(formula ?? '').some(
    (it) =>
      it.kind === 'cells' &&
      !it.sheet &&
      it.area.left === column &&
      it.area.top < it.area.bottom &&
      it.area.bottom < row,
  );
}

/** One row's style may be that of a heading or a total, so a style goes on only if two rows have it, or for a date. */
function continuedStyles(workbook: Workbook, last: readonly Cell[], previous: readonly Cell[]): StyleChoice {
  const byColumn = (cells: readonly Cell[]) => new Map(cells.map((cell) => [cell.column, styleOf(cell)]));
  const [above, twoAbove] = [byColumn(last), byColumn(previous)];
  return (column, value) => {
    const style = above.get(column);
    if (!style) return undefined;
    const isDate = workbook.dateStyles[style] && isoToSerial(String(value), workbook.date1904) !== undefined;
    return isDate || style === twoAbove.get(column) ? style : undefined;
  };
}
