import { defineTool, Files, Formats, ServedTools, ToolError } from '@deskhand/api';
import type { Call, ChangeResult, Format } from '@deskhand/api';
import {
  countLines,
  formatContext,
  formatForChange,
  ignoredOptionsNote,
  ignoring,
  isTextFormat,
} from '@deskhand/toolkit';
import * as z from 'zod';
import { describeUsage } from './describe-formats';
import type { Sources } from './read/read-path';
import { changeReply } from './replies';
import { settings } from './settings';

const request = z.object({
  path: z.string(),
  content: z.union([z.string(), z.array(z.unknown()), z.looseObject({})]),
  mode: z.enum(['rewrite', 'append']).optional().describe('Required if the file has content'),
  encoding: z.string().optional().describe("Default: the file's own, or UTF-8"),
  options: z.looseObject({ asText: z.boolean().optional() }).optional(),
});

type Request = z.output<typeof request>;
type Written = { readonly change: ChangeResult; readonly notes: readonly string[] };

const DESCRIPTION = 'Write a file of any length in one call, creating its folders.';
const BARE_BOMS = new Set(['', 'efbbbf', 'fffe', 'feff']);
/** How a zip and an OLE file start. Nearly every kind of office document, template, book or message is one of them. */
const CONTAINER = /^(504b0304|d0cf11e0a1b11ae1)/;
const RECORDS = /\.(csv|tsv|psv|jsonl|ndjson)$/i;

export const writeFile = defineTool({
  name: 'write_file',
  title: 'Write file',
  description: DESCRIPTION,
  listing: {
    deps: { formats: Formats, tools: ServedTools },
    create: ({ formats, tools }) => ({
      description: DESCRIPTION + (tools.has('edit_block') ? ' To change part of one, use edit_block.' : ''),
      // A getter, since each call asks for the listing too.
      get argumentDescriptions() {
        return describeUsage('content', formats, 'write');
      },
      unlistedArguments: formats.length > 0 ? [] : ['options'],
    }),
  },
  effect: 'change',
  input: request,
  deps: { files: Files, formats: Formats, tools: ServedTools, settings },
  handler: (args, deps, call) => write(deps, args, deps.settings.fileWriteLineLimit, call),
});

async function write(sources: Sources, request: Request, lineLimit: number, call: Call): Promise<string> {
  const format = await formatThatWrites(sources.formats, request.path);
  const text = typeof request.content === 'string' ? request.content : JSON.stringify(request.content);
  if (!format && text !== request.content) {
    throw new ToolError(`The argument "content" must be a string, since ${request.path} is a text file.`);
  }
  const { change, notes } = await (format
    ? writeDocument(sources, format, request, text, call)
    : writeText(sources, request, text, call));

  const lines = countLines(text);
  const verb = request.mode === 'append' ? 'appended' : 'wrote';
  const advice = `The write is complete; do not repeat it. fileWriteLineLimit (${lineLimit}) is only advice.`;
  const ignored = ignoredOptionsNote(format, 'write', request.options);
  const moreNotes = [...notes, ...(ignored ? [ignored] : []), ...(lines > lineLimit ? [advice] : [])];
  return changeReply(change, (path) => `Successfully ${verb} to ${path} (${lines} lines) `, moreNotes);
}

async function formatThatWrites(formats: readonly Format[], path: string): Promise<Format | undefined> {
  const format = formatForChange(formats, path);
  return format && isTextFormat(format) && !(await format.load()).write ? undefined : format;
}

async function writeText({ files, formats }: Sources, request: Request, text: string, call: Call): Promise<Written> {
  const { path, encoding } = request;
  if (request.mode === 'append') {
    return { change: await files.append(path, text, { encoding, startsLine: RECORDS.test(path) }, call), notes: [] };
  }

  const notes: string[] = [];
  const change = await files.update(
    path,
    async (current, { real }) => {
      refuseAccidentalRewrite(request, current);
      if (await formatThatWrites(formats, real)) {
        throw new ToolError(`${path} leads to the document ${real}, which plain text would ruin. Write to that path.`);
      }
      if (current && CONTAINER.test(Buffer.from(current.subarray(0, 8)).toString('hex'))) {
        throw new ToolError(
          `Cannot write ${path}: it is a document or archive, which plain text would ruin. Write to another name, or delete it first.`,
        );
      }
      const existing = current && (await files.decode(current).catch(ignoring('BINARY')));
      const wanted = existing && !encoding ? existing : await files.decode(new Uint8Array(), encoding);
      // Only the existing document knows about its BOM.
      const target = existing?.encoding === wanted.encoding ? existing : wanted;
      if (target.encoding !== 'utf-8') notes.push(`Encoding: ${target.encoding}.`);
      const keepsCrlf = existing && isMostlyCrlf(existing.text) && text.includes('\n') && !text.includes('\r\n');
      if (keepsCrlf) notes.push('The file keeps its CRLF line endings.');
      const warning = existing && placeholderWarning(existing.text, text);
      if (warning) notes.push(warning);
      return target.rewrite(keepsCrlf ? text.replaceAll('\n', '\r\n') : text);
    },
    call,
    { wholeFile: true },
  );
  return { change, notes };
}

async function writeDocument(
  { files, tools }: Sources,
  format: Format,
  request: Request,
  content: string,
  call: Call,
): Promise<Written> {
  const notes: string[] = [];
  const handler = await format.load();
  const change = await files.update(
    request.path,
    async (current, path) => {
      if (!handler.write) throw new ToolError(`Cannot write ${path.given}: ${format.name} files can only be read.`);
      refuseAccidentalRewrite(request, current);
      if (current && current.length > format.maxBytes) {
        throw new ToolError(`${path.given} is over the limit of ${format.maxBytes} bytes for ${format.name} files.`);
      }
      const { bytes, message } = await handler.write(
        current?.length ? current : undefined,
        { content, mode: request.mode ?? 'rewrite', options: request.options },
        { ...formatContext(files, path, call.signal), canEdit: tools?.has('edit_block') },
      );
      if (message) notes.push(message);
      return bytes;
    },
    call,
  );
  return { change, notes };
}

function refuseAccidentalRewrite({ path, mode }: Request, current: Uint8Array | undefined): void {
  if (mode || !current || (current.length <= 3 && BARE_BOMS.has(Buffer.from(current).toString('hex')))) return;
  throw new ToolError(
    `Write rejected to prevent accidental data loss: ${path} already exists with content (${current.length} bytes), ` +
      `and no 'mode' was specified. Pass mode: "append" to add to it, or mode: "rewrite" to replace it.`,
  );
}

function isMostlyCrlf(text: string): boolean {
  return text.includes('\r\n') && occurrences(text, '\r\n') * 2 > occurrences(text, '\n');
}

function occurrences(text: string, ending: string): number {
  let count = 0;
  for (let at = text.indexOf(ending); at >= 0; at = text.indexOf(ending, at + 1)) count++;
  return count;
}

const COMMENT_LINES = /^[ \t]*(?:\/\/|#|\/\*|\*|\{\s*\/\*|<!--|--|;|%|"""|'''|\(\*|\[|\(|\.{3}|…).*/gm;
const PLACEHOLDER_PHRASES = [
  /\b(?:rest|remainder|remaining|other|existing|previous|original|everything else|all else)\b.*(?:\b(?:unchanged|same|omitted|as before|as is|here|untouched|unmodified)\b|\.{3}|…)/i,
  /(?:\.{3}|…).*\b(?:rest|remaining|existing|unchanged|omitted|same|more|other)\b/i,
  /^\W*(?:\.{3}|…)\W*$/,
  /\b(?:rest|remainder) of (?:the |your )?\w+/i,
  /\b(?:for brevity|same as before|keep (?:the )?existing|no changes? (?:below|above|here))\b|^\W*unchanged\W*$/i,
];
const MAX_LINE_LENGTH = 160;
const MIN_LINES_LOST = 3;

/** Warns of a rewrite that lost lines and has a new comment such as "// rest unchanged" where they were. */
function placeholderWarning(before: string, after: string): string | undefined {
  const isPlaceholder = (line: string) =>
    line.length <= MAX_LINE_LENGTH && PLACEHOLDER_PHRASES.some((form) => form.test(line));
  const placeholders = after.match(COMMENT_LINES)?.filter(isPlaceholder) ?? [];
  if (placeholders.length === 0) return undefined;

  const lines = after.split('\n');
  const [old, fresh] = [before.split('\n'), lines].map((all) => all.map((line) => line.trim()).filter(Boolean));
  const [had, has] = [new Set(old), new Set(fresh)];
  const added = placeholders.map((line) => line.trim()).find((line) => !had.has(line));
  const at = lines.findIndex((line) => line.trim() === added);
  const lost = old?.filter((line) => !has.has(line)).length ?? 0;
  if (at < 0 || lost < MIN_LINES_LOST || has.size >= had.size) return undefined;
  return (
    `Warning: line ${at + 1} (${JSON.stringify(lines[at]?.trim())}) looks like a placeholder, but a rewrite keeps nothing: ` +
    `${lost} earlier lines are gone. If they should stay, undo this change or write the whole file.`
  );
}
