import { decodeHTMLStrict } from 'entities';
import type { MarkedToken, Token, Tokens } from 'marked';
import { tag } from '../../ooxml/markup';
import { firstFree, type Relationship } from '../../ooxml/relationships';
import { runContent, storableText } from '../run-content';
import type { Pictures } from './pictures';
import { property } from './template';

/** Stands between the paragraphs in the markup of runs. No text can hold it. */
export const LINE_END = '\0';

/** Run properties, in the order that the schema demands. */
const MARKS = {
  link: property('w:rStyle', 'Hyperlink'),
  code: property('w:rStyle', 'InlineCode'),
  strong: '<w:b/><w:bCs/>',
  em: '<w:i/><w:iCs/>',
  del: '<w:strike/>',
  u: property('w:u', 'single'),
  sup: property('w:vertAlign', 'superscript'),
  sub: property('w:vertAlign', 'subscript'),
};
type Mark = keyof typeof MARKS;
type Marks = Partial<Record<Mark, boolean>>;

const HTML_MARKS = new Map<string, Mark>([
  ...(['code', 'strong', 'em', 'del', 'u', 'sup', 'sub'] as const).map((mark) => [mark, mark] as const),
  ['b', 'strong'],
  ['i', 'em'],
  ['s', 'del'],
]);

/** The bookmark of a heading, and of a link to it. Word allows 40 characters, and hides one that starts with `_`. */
export const bookmarkName = (title: string) =>
  `_${title.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')}`.slice(0, 40).replace(/\p{Cs}/u, '');

export function run(text: string, marks: Marks = {}): string {
  const allowed = { ...marks, code: marks.code && !marks.link, sub: marks.sub && !marks.sup };
  const properties = Object.entries(MARKS).flatMap(([mark, markup]) => (allowed[mark as Mark] ? markup : []));
  return (
    text && tag('w:r', {}, (properties.length > 0 ? tag('w:rPr', {}, properties.join('')) : '') + runContent(text))
  );
}

const decoded = (text: string) => storableText(decodeHTMLStrict(text), 'content');

/** Turns inline Markdown into runs. */
export class Runs {
  readonly links: Relationship[] = [];
  /** The HTML that was shown as text. */
  readonly unknownTags = new Set<string>();

  constructor(
    private readonly pictures: Pictures,
    private readonly takenIds: ReadonlySet<string>,
  ) {}

  of(tokens: readonly Token[], outer: Marks = {}): string {
    const marks = { ...outer };
    return tokens.map((token) => this.markup(token as MarkedToken, marks)).join('');
  }

  private markup(token: MarkedToken, marks: Marks): string {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return this.of(token.tokens, { ...marks, [token.type]: true });
      case 'codespan':
        return run(token.text, { ...marks, code: true });
      case 'escape':
        return run(token.text, marks);
      case 'br':
        return run('\n');
      case 'checkbox':
        return run(token.checked ? '☒ ' : '☐ ');
      case 'link':
        return this.link(token, marks);
      case 'image':
        return this.pictures.run(token) ?? run(`[${token.text || 'image'}]`, marks);
      case 'html':
        return this.html(token.raw, marks);
      default:
        return decoded(token.raw)
          .split('\n')
          .map((line) => run(line, marks))
          .join(LINE_END);
    }
  }

  private link({ href, tokens, text, autolink }: Tokens.Link, marks: Marks): string {
    if (!href) return this.of(tokens, marks);
    const linked = { ...marks, link: true };
    const content = autolink ? run(text, linked) : this.of(tokens, linked).replaceAll(LINE_END, run(' '));
    if (href.startsWith('#')) return tag('w:hyperlink', { 'w:anchor': bookmarkName(href) }, content);
    const id = firstFree((round) => `link${round}_${this.links.length + 1}`, this.takenIds);
    // Word calls a file corrupt if a target is not a valid URI.
    const target = (autolink ? href : decoded(href)).replace(/[\s"<>\\^`{|}]|%(?![\da-f]{2})/gi, encodeURIComponent);
    this.links.push({ id, kind: 'hyperlink', target });
    return tag('w:hyperlink', { 'r:id': id }, content);
  }

  /** A tag that marks text changes `marks`, for the tokens after it. */
  private html(html: string, marks: Marks): string {
    const [, closing, name = ''] = /^<(\/?)([\w-]+)/.exec(html.toLowerCase()) ?? [];
    const mark = HTML_MARKS.get(name);
    if (mark) marks[mark] = !closing;
    if (mark || html.startsWith('<!--')) return '';
    if (name === 'br') return run('\n');
    this.unknownTags.add(`<${name}>`);
    return run(html, marks);
  }
}
