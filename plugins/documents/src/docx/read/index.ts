import { clipBytes, type FormatReadRequest } from '@deskhand/api';
import { chosenView } from '../../ooxml/wording';
import type { WordDocument } from '../document';
import { REMOVED } from '../elements';
import { visibleParagraphs } from '../stories';
import { xmlLines } from '../xml-layout';
import { documentMarkdown } from './markdown';

/** Room for the lines above the text. */
const NOTE_BYTES = 600;

interface LinePage {
  readonly text: string;
  /** The index of the line after it, if there is one. */
  readonly next: number | undefined;
  readonly isWhole: boolean;
  /** Such as `lines 0-9 of 30 (20 remaining)`. */
  readonly position: string;
}

/** With no view given, an `offset` asks for the XML, as it does in Desktop Commander. */
export function readDocument(document: WordDocument, request: FormatReadRequest): string {
  const view = chosenView(request.options, ['markdown', 'xml']) ?? (request.offset === 0 ? 'markdown' : 'xml');
  return view === 'xml' ? xmlView(document, request) : markdownView(document, request);
}

function xmlView({ main }: WordDocument, request: FormatReadRequest): string {
  const { text, position } = pageOf(xmlLines(main.source, main.root).join('\n'), request);
  const hint = request.options?.view ? '' : '[For the text at an offset, add options {"view":"markdown"}.]\n';
  return `[DOCX XML: ${position}]\n${hint}\n${text}`;
}

function markdownView(document: WordDocument, request: FormatReadRequest): string {
  const { text, position, next, isWhole } = pageOf(documentMarkdown(document), request);
  const isTracked = document.textParts.some(({ root }) => ['w:ins', ...REMOVED].some((name) => root.find(name).length));
  const goOn = next === undefined ? '' : ` Go on with offset ${next} and options {"view":"markdown"}.`;
  const lines = [
    outline(document),
    '[Shown as Markdown. edit_block matches the visible text, or the XML that options {"view":"xml"} shows.]',
    isTracked && '[It has tracked changes, shown as if accepted.]',
    !isWhole && `[Markdown ${position}.${goOn}]`,
  ];
  return `${lines.filter(Boolean).join('\n')}\n\n${text}`;
}

function outline({ body }: WordDocument): string {
  const inlines = visibleParagraphs(body).flatMap((paragraph) => paragraph.inlines);
  const images = inlines.filter(({ kind }) => kind === 'image').length;
  const [paragraphs, tables] = [body.all('w:p').length, body.all('w:tbl').length];
  return `DOCX Outline: ${body.children.length} body children, ${paragraphs} paragraphs, ${tables} tables, ${images} images`;
}

function pageOf(text: string, { offset, length, maxBytes }: FormatReadRequest): LinePage {
  let room = Math.max(maxBytes - NOTE_BYTES, NOTE_BYTES);
  const lines = text.split('\n').flatMap((line) => splitToFit(line, room - 1));
  const start = offset < 0 ? Math.max(0, lines.length + offset) : offset;
  const wanted = lines.slice(start, offset < 0 ? undefined : start + length);
  const shown = wanted.filter((line) => (room -= Buffer.byteLength(line) + 1) >= 0);
  const end = start + shown.length;
  const remaining = Math.max(0, lines.length - end);
  return {
    text: shown.join('\n'),
    next: remaining > 0 ? end : undefined,
    isWhole: shown.length === lines.length,
    position: `${shown.length > 0 ? `lines ${start}-${end - 1}` : 'no lines'} of ${lines.length} (${remaining} remaining)`,
  };
}

/** A line that no reply could hold counts as several, so that all of it can be reached. */
function splitToFit(line: string, maxBytes: number): string[] {
  const pieces: string[] = [];
  let rest = line;
  do {
    const piece = clipBytes(rest, maxBytes);
    pieces.push(piece);
    rest = rest.slice(piece.length);
  } while (rest);
  return pieces;
}
