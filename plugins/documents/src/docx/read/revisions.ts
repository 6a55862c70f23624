import type { XmlElement } from '../../ooxml/xml';
import { listed } from '../../wording';
import type { WordDocument } from '../document';
import { authorOf, REMOVED } from '../elements';

const TEXT_CHANGES = new Set(['w:ins', 'w:moveTo', ...REMOVED]);
const FORMAT_CHANGE = /^w:(r|p|tbl|tr|tc|sect)PrChange$/;

const isRevision = ({ name }: XmlElement) => TEXT_CHANGES.has(name);

/** What opens and closes the text of a tracked change, as in `[+Ann: ` and `+]`. */
export function revisionMarks(revision: XmlElement): [open: string, close: string] {
  const sign = REMOVED.has(revision.name) ? '-' : '+';
  return [`[${sign}${authorOf(revision)}: `, `${sign}]`];
}

/** The tracked changes that an element is inside, outermost first. One author may delete what another inserted. */
export function revisionsAround({ parent }: XmlElement): XmlElement[] {
  if (!parent || parent.name === 'w:p') return [];
  return [...revisionsAround(parent), ...(isRevision(parent) ? [parent] : [])];
}

/** The tracked changes among the properties of a row, or of a paragraph's end. */
export const revisionsIn = (properties: XmlElement | undefined) => properties?.children.filter(isRevision) ?? [];

/** The line that says whose tracked changes a document has, and how they are shown. */
export function revisionsNote({ textParts }: WordDocument, areShown: boolean): string | undefined {
  const [authors, formatters] = [new Set<string>(), new Set<string>()];
  const visit = (element: XmlElement) => {
    const author = authorOf(element);
    if (isRevision(element)) authors.add(author);
    else if (FORMAT_CHANGE.test(element.name)) formatters.add(author);
    element.children.forEach(visit);
  };
  for (const { root } of textParts) visit(root);
  const formatting = formatters.size > 0 ? ` Changes of formatting by ${listed([...formatters])} are not marked.` : '';
  if (areShown) {
    const legend = 'Tracked changes: [+Author: inserted+], [-Author: deleted-]; ¶ is the end of a paragraph.';
    return `[${authors.size > 0 ? legend : 'It has no tracked changes of text.'}${formatting}]`;
  }
  if (authors.size === 0) return undefined;
  return `[It has tracked changes, shown as if accepted. They are by ${listed([...authors])}; options {"view":"changes"} shows who inserted and deleted what.]`;
}

/** The text that each comment is about, by the comment's id. */
export function commentedTexts(root: XmlElement): Map<string | undefined, string> {
  const texts = new Map<string | undefined, string>();
  const open = new Set<string | undefined>();
  const visit = ({ name, attributes, text, children }: XmlElement) => {
    if (name === 'w:commentRangeStart') open.add(attributes['w:id']);
    if (name === 'w:commentRangeEnd') open.delete(attributes['w:id']);
    const piece = name === 'w:t' ? text : name === 'w:p' ? ' ' : '';
    if (piece) for (const id of open) texts.set(id, (texts.get(id) ?? '') + piece);
    children.forEach(visit);
  };
  visit(root);
  return texts;
}
