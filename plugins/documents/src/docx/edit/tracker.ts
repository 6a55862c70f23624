import { attributeMarkup, tag } from '../../ooxml/markup';
import type { XmlElement } from '../../ooxml/xml';
import type { WordDocument } from '../document';

export const AUTHOR = 'Deskhand';

/** The tracked insertion, or move, that an element is part of. */
export const insertionOf = (element: XmlElement) => element.closest('w:ins') ?? element.closest('w:moveTo');

/** Makes the marks of tracked changes and comments, under our name. */
export class Tracker {
  private lastId = 0;
  private readonly date = new Date().toISOString().replace(/\.\d+/, '');

  constructor(
    document: WordDocument,
    /** The prefix of Word's namespace. */
    private readonly w = document.body.prefix,
  ) {
    for (const { source } of document.textParts) {
      for (const [, id] of source.text.matchAll(/:id=["'](\d{1,9})["']/g))
        this.lastId = Math.max(this.lastId, Number(id));
    }
  }

  /** Revisions, comments and bookmarks share one series. */
  nextId(): number {
    return ++this.lastId;
  }

  signature(id = this.nextId()) {
    return { [`${this.w}id`]: id, [`${this.w}author`]: AUTHOR, [`${this.w}date`]: this.date };
  }

  mark(name: 'ins' | 'del' | 'rPrChange' | 'pPrChange', content = ''): string {
    return tag(this.w + name, this.signature(), content);
  }

  /** The start tag with which someone's insertion goes on after ours. */
  resume(insertion: XmlElement): string {
    const { 'w:author': author, 'w:date': date } = insertion.attributes;
    const attributes = { [`${this.w}id`]: this.nextId(), [`${this.w}author`]: author, [`${this.w}date`]: date };
    return `<${insertion.tag}${attributeMarkup(attributes)}>`;
  }

  /** Marks all of some blocks or rows that we made ourselves, and whose markup is therefore known, as inserted. */
  insertedBlocks(markup: string): string {
    return markup
      .replace(/<w:r>[^]*?<\/w:r>/g, (run) => this.mark('ins', run))
      .replace(/<w:p\/>|<w:p>(?:<w:pPr>([^]*?)<\/w:pPr>)?/g, (start, properties: string = '') => {
        const marked = `<w:p><w:pPr>${properties}<w:rPr>${this.mark('ins')}</w:rPr></w:pPr>`;
        return start === '<w:p/>' ? `${marked}</w:p>` : marked;
      })
      .replace(
        /<w:tr>(?:<w:trPr>([^]*?)<\/w:trPr>)?/g,
        (_, properties: string = '') => `<w:tr><w:trPr>${properties}${this.mark('ins')}</w:trPr>`,
      );
  }
}
