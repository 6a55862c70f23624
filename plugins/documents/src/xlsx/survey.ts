import type { Passage } from '@deskhand/api';
import { areaName } from './area';
import { commentsOf } from './comments';
import { scanSheet, ValueReader } from './values';
import type { Workbook } from './workbook';

/** A line for each sheet, with the last row and column that have content. */
export async function describeSheets(workbook: Workbook): Promise<string> {
  let lines = '';
  for (const [index, sheet] of workbook.sheets.entries()) {
    let [rows, columns] = [0, 0];
    if (sheet.hasCells) {
      await scanSheet(workbook, sheet, (row, cells) => {
        rows = Math.max(rows, row);
        for (const { column } of cells) columns = Math.max(columns, column);
      });
    }
    lines += `\n  [${index}] { name: ${sheet.name}, rowCount: ${rows}, colCount: ${columns} }`;
  }
  return lines;
}

/** A passage for each row, so that a pattern can span its cells. */
export async function rowPassages(workbook: Workbook): Promise<Passage[]> {
  const reader = await ValueReader.of(workbook);
  const passages: Passage[] = [];
  for (const sheet of workbook.worksheets) {
    await scanSheet(workbook, sheet, (row, cells, formulas) => {
      const text = cells.map((cell) => reader.value(cell, formulas)).join(' ');
      passages.push({ location: `${sheet.name}!Row${row}`, text });
    });
    for (const { area, text } of commentsOf(workbook, sheet))
      passages.push({ location: `${sheet.name}!Comment${areaName(area)}`, text });
  }
  return passages;
}
