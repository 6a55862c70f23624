import { ToolError, type FormatEditRequest } from '@deskhand/api';
import { areaName, type Area } from './area';
import { Block } from './block';
import type { Change } from './change';
import { parseRows } from './content';
import { parseRange, rangeName } from './range';
import type { Workbook } from './workbook';

/** Writes the rows of an edit to its range. */
export function editRange(workbook: Workbook, change: Change, { range, content }: FormatEditRequest): void {
  if (!range) {
    throw new ToolError(
      'old_string is not supported for Excel files. Give range, such as "Sheet1!B2:C3", and content as rows, such as [[1,2],[3,4]].',
    );
  }
  const rows = parseRows(content);
  const { sheet: name, area, isAnchor } = parseRange(range, workbook);
  const block = new Block(rows, area?.top ?? 1, area?.left ?? 1, !area);
  if (area && block.area.right < area.left)
    throw new ToolError('content has no values. To empty a cell, give null for it.');
  if (area && !isAnchor) checkFits(block.area, area, range);

  const existed = name === undefined || workbook.find(name) !== undefined;
  const sheet = name === undefined ? workbook.sheet() : change.sheet(name);
  if (!area && existed) change.note(`Replaced all the cells of the sheet "${sheet.name}".`);
  if (name === undefined) change.note(`The cells are ${rangeName(sheet.name, areaName(block.area))}.`);
  change.write(sheet, block);
}

function checkFits(content: Area, area: Area, range: string): void {
  if (content.bottom <= area.bottom && content.right <= area.right) return;
  const size = ({ top, left, bottom, right }: Area) => `${bottom - top + 1} row(s) and ${right - left + 1} column(s)`;
  throw new ToolError(
    `Content has ${size(content)} but range ${range} has ${size(area)}. Widen the range, or give only its first cell.`,
  );
}
