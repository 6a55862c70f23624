import { ToolError } from '@deskhand/api';
import { tag } from '../../ooxml/markup';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';
import { areaName, holds, MAX_COLUMNS, MAX_ROWS, type Area } from '../area';
import { Block } from '../block';
import { CellWriter } from '../cell-writer';
import { isoToSerial } from '../dates';
import { eachRow, styleOf } from '../rows';
import { SheetPatch } from '../sheet-patch';
import { scanSheet, ValueReader } from '../values';
import type { Sheet, Workbook } from '../workbook';
import type { Look } from './options';
import { StyleTable } from './style-table';

const MAX_FORMATTED_CELLS = 500_000;
const DEFAULT_WIDTH = 9.140625;

/** Formats an area. Returns how many cells of ISO text became real dates, as they do under a date format. */
export async function applyLook(workbook: Workbook, sheet: Sheet, asked: Area, look: Look): Promise<number> {
  const area = await boundedArea(workbook, sheet, asked);
  const { parts, date1904 } = workbook;
  const writer = new CellWriter(workbook, true);
  if (look.numberFormat !== undefined || look.bold !== undefined || look.fill !== undefined)
    addEmptyCells(workbook, sheet, area, writer);
  const [styles, reader, source] = [new StyleTable(workbook), await ValueReader.of(workbook), parts.source(sheet.part)];
  let dates = 0;
  const worksheet = source.parse(
    eachRow(({ cells }) => {
      for (const cell of cells.filter(({ row, column }) => holds(area, row, column))) {
        const { element, row, column } = cell;
        const text =
          !element.child('f') && /^(s|inlineStr)$/.test(element.attributes.t ?? '') ? String(reader.stored(cell)) : '';
        const isIso = isoToSerial(text, date1904) !== undefined;
        const dateFormat =
          look.dates && isIso && /^\d{4}-/.test(text)
            ? `yyyy-mm-dd${text.includes(':') ? ' hh:mm:ss' : ''}`
            : undefined;
        const numberFormat = look.numberFormat ?? dateFormat;
        const style = styles.variant(styleOf(cell), { ...look, numberFormat });
        if (isIso && numberFormat && workbook.dateStyles[style]) {
          source.replace(element, writer.markup(row, column, text, style, element.prefix));
          dates++;
        } else if (style !== styleOf(cell)) {
          source.setAttributes(element, { s: style });
        }
      }
    }),
  );
  if (look.columnWidth) setWidths(source, worksheet, area, look.columnWidth);
  parts.save(source);
  styles.save();
  return dates;
}

/** Whole rows and columns end where the content does. */
async function boundedArea(workbook: Workbook, sheet: Sheet, area: Area): Promise<Area> {
  let [lastRow, lastColumn] = [area.top, area.left];
  await scanSheet(workbook, sheet, (row, cells) => {
    [lastRow, lastColumn] = [Math.max(lastRow, row), Math.max(lastColumn, cells.at(-1)?.column ?? 0)];
  });
  return {
    ...area,
    bottom: area.bottom === MAX_ROWS ? lastRow : area.bottom,
    right: area.right === MAX_COLUMNS ? lastColumn : area.right,
  };
}

/** A cell that is not in the file cannot have a style. */
function addEmptyCells({ parts }: Workbook, sheet: Sheet, area: Area, writer: CellWriter): void {
  const [height, width] = [area.bottom - area.top + 1, area.right - area.left + 1];
  if (height * width > MAX_FORMATTED_CELLS) {
    throw new ToolError(`${areaName(area)} has more than ${MAX_FORMATTED_CELLS} cells. Format it in parts.`);
  }
  const source = parts.source(sheet.part);
  const rows = Array<null[]>(height).fill(Array<null>(width).fill(null));
  new SheetPatch(source, new Block(rows, area.top, area.left, 'missing'), writer).apply();
  parts.save(source);
}

/** Columns are stored as spans that may not overlap, so those that reach into the area are cut at its edges. */
function setWidths(source: XmlSource, worksheet: XmlElement, { left, right }: Area, width: number): void {
  const old = (worksheet.child('cols')?.children ?? []).map(({ attributes }) => ({
    ...attributes,
    min: Number(attributes.min),
    max: Number(attributes.max),
  }));
  const columns = [
    ...old.filter(({ min }) => min < left).map((span) => ({ ...span, max: Math.min(span.max, left - 1) })),
    ...Array.from({ length: right - left + 1 }, (_, index) => {
      const at = left + index;
      return {
        ...old.find(({ min, max }) => min <= at && at <= max),
        min: at,
        max: at,
        width,
        customWidth: 1,
        bestFit: undefined,
      };
    }),
    ...old.filter(({ max }) => max > right).map((span) => ({ ...span, min: Math.max(span.min, right + 1) })),
  ];
  const { prefix } = worksheet;
  const markup = tag(
    `${prefix}cols`,
    {},
    columns.map((span) => tag(`${prefix}col`, { width: DEFAULT_WIDTH, ...span })).join(''),
  );
  const list = worksheet.child('cols');
  if (list) source.replace(list, markup);
  else source.insertBefore(worksheet.child('sheetData') as XmlElement, markup);
}
