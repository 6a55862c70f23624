import { ToolError, type FormatOutput, type FormatWriteRequest } from '@deskhand/api';
import { asBuffer } from '../bytes';
import { isCompoundFile, looksLikeOffice, withPackage } from '../ooxml/open';
import type { WorkerHandler } from '../worker/protocol';
import { appendRows, DEFAULT_SHEET } from './append';
import { CellWriter } from './cell-writer';
import { Change, formulaNotes } from './change';
import { parseSheets, type SheetContent } from './content';
import { addFilledSheet, emptyWorkbook } from './create';
import { editRange } from './edit';
import { readSheet } from './read';
import { describeSheets, rowPassages } from './survey';
import { Workbook } from './workbook';

const KIND = { name: 'Excel workbook', extension: '.xlsx', oldExtension: '.xls' };

const REPLACED =
  'The old workbook is gone, with any other sheets, formatting, charts and macros; edit_block keeps those.';

const withWorkbook = <T>(bytes: Uint8Array, path: string, work: (workbook: Workbook) => T | Promise<T>) =>
  withPackage(bytes, path, KIND, (parts) => work(new Workbook(parts)));

const isXls = (path: string) => /\.xls$/i.test(path);

/** Many programs export HTML or tab-separated text under the name `.xls`. */
const isTextExport = (bytes: Uint8Array, path: string) => isXls(path) && !looksLikeOffice(bytes);

const isBinaryWorkbook = (bytes: Uint8Array, path: string) =>
  isCompoundFile(bytes) && (isXls(path) || asBuffer(bytes).includes('Workbook', 0, 'utf16le'));
const binaryReader = async () => (await import('../xls')).xls;

const wantsText = (options: FormatWriteRequest['options']) => options?.asText === true || options?.asText === 'true';

function output(workbook: Workbook, lines: readonly string[]): FormatOutput {
  return { bytes: workbook.parts.toBytes(), ...(lines.length > 0 && { message: lines.join('\n') }) };
}

function create(sheets: readonly SheetContent[], path: string, asText: boolean, replaces: boolean): FormatOutput {
  if (isXls(path)) throw new ToolError(`Cannot write ${path}: the old .xls format can only be read. Name it .xlsx.`);
  const workbook = emptyWorkbook(/\.xlsm$/i.test(path));
  const writer = new CellWriter(workbook, asText);
  for (const { name, rows } of sheets) addFilledSheet(workbook, name ?? DEFAULT_SHEET, rows, writer);
  return output(workbook, [...formulaNotes(writer), ...(replaces ? [REPLACED] : [])]);
}

export const xlsx: WorkerHandler = {
  async read(bytes, request, context) {
    const { path } = context;
    if (isBinaryWorkbook(bytes, path)) {
      if (request.options?.view === 'formulas') {
        throw new ToolError(
          `Only the saved results of the formulas in ${path} can be read. Save it as .xlsx to see them.`,
        );
      }
      return (await binaryReader()).read(bytes, request, context);
    }
    if (isTextExport(bytes, path)) return undefined;
    const text = await withWorkbook(bytes, path, (workbook) => readSheet(workbook, request, path));
    return { content: [{ type: 'text', text }], summary: 'application/json (text)' };
  },

  async describe(bytes, context) {
    const { path } = context;
    if (isBinaryWorkbook(bytes, path))
      return { ...(await (await binaryReader()).describe(bytes, context)), isExcelFile: 'true' };
    if (isTextExport(bytes, path)) return undefined;
    return { fileType: 'excel', sheets: await withWorkbook(bytes, path, describeSheets), isExcelFile: 'true' };
  },

  async write(current, { content, mode, options }, { path }) {
    const sheets = parseSheets(content);
    if (mode === 'rewrite' || !current?.length) return create(sheets, path, wantsText(options), !!current?.length);
    return withWorkbook(current, path, async (workbook) => {
      const change = new Change(workbook, wantsText(options));
      for (const sheet of sheets) await appendRows(workbook, change, sheet);
      return output(workbook, change.finish());
    });
  },

  edit: (current, request, { path }) =>
    withWorkbook(current, path, (workbook) => {
      const change = new Change(workbook, wantsText(request.options));
      editRange(workbook, change, request);
      return output(workbook, [`Successfully updated range ${request.range} in ${path}`, ...change.finish()]);
    }),

  async passages(bytes, context) {
    const { path } = context;
    if (isBinaryWorkbook(bytes, path)) return (await binaryReader()).passages(bytes, context);
    if (isTextExport(bytes, path)) return [{ location: 'Text', text: await context.decode(bytes) }];
    return withWorkbook(bytes, path, rowPassages);
  },
};
