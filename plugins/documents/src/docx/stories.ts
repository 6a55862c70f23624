import type { Passage } from '@deskhand/api';
import type { XmlElement } from '../ooxml/xml';
import type { WordDocument } from './document';
import { paragraphsOf } from './elements';
import { InlineReader, plainText, type Inline } from './inlines';

export interface Paragraph {
  readonly element: XmlElement;
  readonly inlines: readonly Inline[];
}

/** Text that flows as one: a part's own, or that of a text box. */
export interface Story {
  readonly paragraphs: readonly Paragraph[];
  /** Not shown, but to be changed along with the text box that it repeats. */
  readonly isCopy: boolean;
}

/** The container's own story, then those of the text boxes in it. */
export function storiesOf(container: XmlElement, isCopy = false): Story[] {
  const reader = new InlineReader();
  const paragraphs = paragraphsOf(container).map((element) => ({ element, inlines: reader.read(element) }));
  const boxes = paragraphs.flatMap(({ inlines }) => inlines).filter(({ kind }) => kind === 'box' || kind === 'copy');
  // The boxes inside a copy were listed along with it.
  const inner = isCopy ? [] : boxes.flatMap(({ kind, element }) => storiesOf(element, kind === 'copy'));
  return [{ paragraphs, isCopy }, ...inner];
}

export const visibleParagraphs = (container: XmlElement): Paragraph[] =>
  storiesOf(container).flatMap(({ paragraphs, isCopy }) => (isCopy ? [] : paragraphs));

export function paragraphPassages(document: WordDocument): Passage[] {
  return document.textParts.flatMap(({ kind, root }) =>
    visibleParagraphs(root).flatMap(({ inlines }, index) => {
      const text = plainText(inlines);
      const location = kind === 'body' ? `Paragraph${index + 1}` : kind.replace(/^./, (first) => first.toUpperCase());
      return text.trim() ? [{ location, text }] : [];
    }),
  );
}
