import { tag } from '../../ooxml/markup';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';
import { authorOf } from '../elements';
import type { TextInline } from '../inlines';
import { runContent } from '../run-content';
import { besideRun, CUT } from './cuts';
import { NEW_PARAGRAPH, needsXml, nextParagraph, runOf } from './paragraphs';
import { lookOf, paragraphProperties, setParagraphProperties } from './properties';
import { AUTHOR, insertionOf, type Tracker } from './tracker';
import type { Hunk } from './word-diff';

/** Records the changes to a story as tracked ones, which leave the old text in place. */
export class TrackedRewrite {
  /** For each paragraph that is split, how many breaks are still to come. */
  private readonly breaks = new Map<XmlElement, number>();

  constructor(
    private readonly source: XmlSource,
    private readonly tracker: Tracker,
    /** The paragraphs whose ends are deleted. */
    private readonly ended: ReadonlySet<XmlElement>,
  ) {}

  apply(changes: readonly (readonly [TextInline, readonly Hunk[]])[]): void {
    for (const [{ element }, hunks] of changes) {
      const paragraph = element.closest('w:p') as XmlElement;
      const count = hunks.reduce((sum, { text }) => sum + text.split(NEW_PARAGRAPH).length - 1, 0);
      if (count > 0) this.breaks.set(paragraph, (this.breaks.get(paragraph) ?? 0) + count);
    }
    for (const paragraph of new Set([...this.breaks.keys(), ...this.ended])) {
      if (this.ended.has(paragraph) && !nextParagraph(paragraph)) {
        throw needsXml('This would delete the end of a cell, or of the last paragraph before a table or the end.');
      }
      setParagraphProperties(this.source, paragraph, this.nextProperties(paragraph));
    }
    for (const [inline, hunks] of changes) this.rewrite(inline, hunks);
  }

  /** A split paragraph's own end comes last, so that rejecting the change restores it. */
  private nextProperties(paragraph: XmlElement): string {
    const { source, tracker } = this;
    if (this.breaks.get(paragraph)) return paragraphProperties(source, paragraph, tracker.mark('ins'), true);
    const isDeleted = paragraph.child('w:pPr')?.child('w:rPr')?.child('w:del');
    return paragraphProperties(
      source,
      paragraph,
      this.ended.has(paragraph) && !isDeleted ? tracker.mark('del') : '',
      false,
    );
  }

  private rewrite({ element, text: old }: TextInline, hunks: readonly Hunk[]): void {
    const { source, tracker } = this;
    const run = runOf(element);
    const insertion = insertionOf(run);
    // A page break or a symbol must stay the element that it is.
    const content = (text: string) =>
      element.name === 'w:t' ? runContent(text, run.prefix) : text && source.markupOf(element);
    const deleted = (text: string) => {
      // As in Word, deleting our own insertion leaves no trace.
      if (!text || (insertion && authorOf(insertion) === AUTHOR)) return '';
      const inside = content(text).replace(new RegExp(`(</?${run.prefix})t(?=[ >])`, 'g'), '$1delText');
      return tracker.mark('del', tag(run.tag, {}, source.markupOf(run.child('w:rPr')) + inside));
    };
    let [markup, at] = [CUT, 0];
    for (const { start, end, text } of hunks) {
      markup +=
        content(old.slice(at, start)) +
        besideRun(source, run, deleted(old.slice(start, end)) + this.inserted(run, text));
      at = end;
    }
    source.replace(element, markup + content(old.slice(at)));
  }

  /** Inside another insertion, that one is closed first and resumed after. */
  private inserted(run: XmlElement, text: string): string {
    if (!text) return '';
    const insertion = insertionOf(run);
    if (insertion && insertion !== run.parent)
      throw needsXml('This would add text to a link or control that is itself tracked.');
    const parent = (insertion ?? run).parent as XmlElement;
    const parts = text.split(NEW_PARAGRAPH).map((part, index) => {
      const newRun = part && tag(run.tag, {}, lookOf(this.source, run) + runContent(part, run.prefix));
      return (index > 0 ? this.paragraphBreak(parent) : '') + (newRun && this.tracker.mark('ins', newRun));
    });
    return insertion
      ? `${CUT}</${insertion.tag}>${parts.join('')}${this.tracker.resume(insertion)}${CUT}`
      : parts.join('');
  }

  private paragraphBreak(paragraph: XmlElement): string {
    if (paragraph.name !== 'w:p') throw needsXml('This would start a paragraph inside a link or a content control.');
    this.breaks.set(paragraph, (this.breaks.get(paragraph) ?? 1) - 1);
    return `</${paragraph.tag}><${paragraph.tag}>${this.nextProperties(paragraph)}`;
  }
}
