import { basename } from 'node:path';
import {
  anyFormatFor,
  errorCode,
  formatContext,
  ignoredOptionsNote,
  recogniseFormat,
  type Call,
  type Files,
  type Format,
  type FormatReading,
  type FormatReadRequest,
  type LinePage,
  type PathInput,
} from '@deskhand/api';

const SIGNATURE_BYTES = 64;

export interface Sources {
  readonly files: Files;
  readonly formats: readonly Format[];
}

export interface ReadRequest extends FormatReadRequest {
  readonly column?: number | undefined;
}

/** Reads a file as whatever it is: a document by its name, else text, else a document by its first bytes. */
export async function readPath(sources: Sources, given: string, request: ReadRequest, call: Call) {
  const named = anyFormatFor(sources.formats, given);
  const document = named && isWanted(named, request) && (await readDocument(sources, named, given, request, call));
  if (document) return document;
  try {
    const page = await sources.files.readLines(given, request, call);
    return withNotes(textReading(formatPage(page, request)), plainTextNotes(named, request));
  } catch (error) {
    if (errorCode(error) !== 'BINARY') throw error;
    const format = await recogniseFile(sources, given);
    return (format && (await readDocument(sources, format, given, request, call))) ?? binaryReading(basename(given));
  }
}

/** A format with a `viewHint` reads a file only when a view is asked for. */
export const isWanted = (format: Format, { options }: ReadRequest) => !format.viewHint || Boolean(options?.view);

export function plainTextNotes(format: Format | undefined, request: ReadRequest): (string | undefined)[] {
  const isFirstPage = request.offset === 0 && !request.column;
  const hint = format && !isWanted(format, request) && isFirstPage ? format.viewHint : undefined;
  return [hint, ignoredOptionsNote(undefined, 'read', request.options)];
}

/** Each note is a block of its own, so that the first block stays the file's content. */
export function withNotes(reading: FormatReading, notes: readonly (string | undefined)[]): FormatReading {
  const blocks = notes.flatMap((note) => (note ? textReading(`[${note}]`).content : []));
  return { ...reading, content: [...reading.content, ...blocks] };
}

/** The format of a file that is not text. */
export async function recogniseFile({ files, formats }: Sources, path: PathInput): Promise<Format | undefined> {
  return recogniseFormat(formats, await files.readStart(path, SIGNATURE_BYTES));
}

export function textReading(text: string, summary = 'text/plain (text)'): FormatReading {
  return { content: [{ type: 'text', text }], summary };
}

export function binaryReading(name: string): FormatReading {
  const advice = 'If it is text after all, name its encoding. Otherwise use a program that knows its format.';
  return textReading(`Cannot read binary file as text: ${name}\n\n${advice}`, 'application/octet-stream (binary)');
}

async function readDocument({ files }: Sources, format: Format, given: string, request: ReadRequest, call: Call) {
  const path = await files.resolve(given, 'read');
  const bytes = await files.read(path, format.maxBytes);
  const reading = await (await format.load()).read(bytes, request, formatContext(files, path, call.signal));
  return reading && withNotes(reading, [path.note, ignoredOptionsNote(format, 'read', request.options)]);
}

/** Notes go above the blank line, so that everything below it is the file's own text. */
function formatPage(page: LinePage, request: ReadRequest): string {
  let head = header(page, request.offset);
  if (page.encoding !== 'utf-8') head += `\n[Encoding: ${page.encoding}]`;
  if (page.path.note) head += `\n[${page.path.note}]`;
  if (page.next) {
    const { offset, column } = page.next;
    const place = column > 0 ? `offset: ${offset}, column: ${column}` : `offset: ${offset}`;
    head += `\n[Cut at the reply's size limit${column > 0 ? ', within a line' : ''}. Continue with read_file ${place}]`;
  }
  return `${head}\n\n${page.lines.join('\n')}`;
}

function header({ lines: { length }, totalLines }: LinePage, offset: number): string {
  const part = offset < 0 ? `last ${length} lines` : `${length} lines from ${offset > 0 ? `line ${offset}` : 'start'}`;
  if (totalLines === undefined) return `[Reading ${part}]`;
  const remaining = offset < 0 ? '' : `, ${Math.max(0, totalLines - offset - length)} remaining`;
  return `[Reading ${part} (total: ${totalLines} lines${remaining})]`;
}
