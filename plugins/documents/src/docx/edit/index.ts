import { ToolError, type FormatEditRequest } from '@deskhand/api';
import { chosenView } from '../../ooxml/wording';
import type { TextPart, WordDocument } from '../document';
import { storableText } from '../run-content';
import { paragraphPassages } from '../stories';
import { needsXml } from './paragraphs';
import { TextEdit } from './text-edit';
import { checkSameCells, unmark } from './unmark';
import { XmlEdit } from './xml-edit';

const LOOKS_LIKE_XML = /<\/?[\w:]|[\w"/]>|="|&\w+;/;
const MAX_QUOTED_LENGTH = 500;

interface PartEdit {
  readonly part: TextPart;
  readonly count: number;
}

/** Tries `old_string` as visible text, then as XML, then as text with the marks of the Markdown view. */
export function editDocument(document: WordDocument, request: FormatEditRequest, path: string): string[] {
  if (!request.oldText) {
    throw new ToolError(`Range-based editing not supported for ${path}. Use old_string and new_string.`);
  }
  const oldText = request.oldText.replace(/\r\n?/g, '\n');
  const newText = storableText(request.newText ?? '', 'new_string');
  const expected = request.expectedReplacements;
  const onlyXml = chosenView(request.options, ['markdown', 'xml']) === 'xml';
  const lines =
    (onlyXml ? undefined : editText(document, oldText, newText, expected)) ??
    (onlyXml || LOOKS_LIKE_XML.test(oldText) ? editXml(document, oldText, newText, expected) : undefined) ??
    (onlyXml ? undefined : editMarkdown(document, oldText, newText, expected));
  if (!lines) throw new ToolError(`Search string not found in DOCX ${path}. ${adviceFor(document, oldText)}`);
  return [`Successfully applied ${expected} edit(s) to ${path}`, ...new Set(lines)];
}

function editText(document: WordDocument, oldText: string, newText: string, expected: number): string[] | undefined {
  const edits = document.textParts.map((part) => new TextEdit(part, oldText));
  return applyCounted(edits, expected, (edit) => {
    const warnings = edit.replace(document, newText);
    document.parts.save(edit.part.source);
    return warnings;
  });
}

function editXml(document: WordDocument, oldXml: string, newXml: string, expected: number): string[] | undefined {
  const edits = document.textParts.map((part) => new XmlEdit(part, oldXml));
  return applyCounted(edits, expected, (edit) => {
    document.parts.put(edit.part.source.name, edit.replaced(newXml));
    return [];
  });
}

function editMarkdown(document: WordDocument, before: string, after: string, expected: number): string[] | undefined {
  const [oldText, newText] = [unmark(before), unmark(after, before)];
  const lines = oldText.trim() && oldText !== before ? editText(document, oldText, newText, expected) : undefined;
  if (!lines) return undefined;
  if (oldText === newText) throw needsXml('The strings differ only in formatting, which a text edit keeps as it is.');
  checkSameCells(before, after);
  return ['The Markdown marks in both strings were ignored; the formatting is as it was.', ...lines];
}

/** Applies all the edits, or those of the body alone, whichever has the expected number. `undefined` if none match. */
function applyCounted<T extends PartEdit>(
  all: readonly T[],
  expected: number,
  apply: (edit: T) => string[],
): string[] | undefined {
  const edits = all.filter(({ count }) => count > 0);
  const [first, ...others] = edits;
  if (!first) return undefined;
  const total = edits.reduce((sum, { count }) => sum + count, 0);
  if (total === expected) return edits.flatMap(apply);
  if (first.part.kind === 'body' && first.count === expected) {
    return [...apply(first), `Only the body was changed. Also found, and left: ${places(others)}.`];
  }
  throw new ToolError(
    `Expected ${expected} occurrence(s) but found ${total}. They are: ${places(edits)}. Add the words around the one that you mean, or set expected_replacements to ${total}.`,
  );
}

function places(edits: readonly PartEdit[]): string {
  const counts = new Map<string, number>();
  for (const { part, count } of edits) counts.set(part.kind, (counts.get(part.kind) ?? 0) + count);
  return Array.from(counts, ([kind, count]) => `${count} in the ${kind}`).join(', ');
}

/** Word turns quotes, dashes and spaces into look-alikes as people type. */
function adviceFor(document: WordDocument, oldText: string): string {
  const letters = (text: string) =>
    text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, '');
  const wanted = letters(unmark(oldText).trim().split('\n')[0] ?? '');
  const near = wanted && paragraphPassages(document).find(({ text }) => letters(text).includes(wanted));
  if (!near) return 'Copy old_string from the text or the XML that read_file shows.';
  const spelt = JSON.stringify(near.text.slice(0, MAX_QUOTED_LENGTH)).replace(
    /[^\S ]|\p{Cf}/gu,
    (invisible) => `\\u${invisible.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `Mind case, quotes, dashes and spaces; the closest paragraph is ${spelt}`;
}
