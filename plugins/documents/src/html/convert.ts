import render from 'dom-serializer';
import { Element, isTag, isText, Text, type ChildNode } from 'domhandler';
import { DomUtils, parseDocument } from 'htmlparser2';
import { NodeHtmlMarkdown } from 'node-html-markdown';

const UNSEEN = /^(script|style|template|svg|noscript|meta|link)$/;
const INLINE =
  /^(a|abbr|b|bdi|big|cite|code|del|em|font|i|ins|kbd|label|mark|q|s|small|span|strong|sub|sup|time|u|wbr)$/;
const MAX_SPAN = 50;
/** Matches nothing. Text stays unescaped, as in the other Markdown views. */
const NEVER = [/(?!)/g, ''] as [RegExp, string];

/** Parsed once beforehand, which also supplies the end tags that HTML lets a writer omit. */
function visibleNodes(html: string): ChildNode[] {
  const document = parseDocument(html);
  for (const element of DomUtils.findAll(({ name }) => UNSEEN.test(name), document)) DomUtils.removeElement(element);
  return document.children;
}

/** With a `base`, links become absolute, so that they can be fetched. */
export function htmlToMarkdown(html: string, base?: string): string {
  const nodes = visibleNodes(html);
  const title = DomUtils.textContent(DomUtils.getElementsByTagName('title', nodes, true, 1)).trim();
  for (const element of DomUtils.findAll(() => true, nodes)) {
    const { name, attribs } = element;
    for (const key of ['href', 'src']) {
      if (base && attribs[key] && URL.canParse(attribs[key], base)) attribs[key] = new URL(attribs[key], base).href;
    }
    if (name === 'title') element.children = [];
    if (name === 'table') squareUp(element);
  }
  const markdown = NodeHtmlMarkdown.translate(
    render(nodes, { encodeEntities: 'utf8' }).replace(/^\s*<!doctype[^>]*>/i, ''),
    {
      bulletMarker: '-',
      maxConsecutiveNewlines: 2,
      globalEscape: NEVER,
      lineStartEscape: NEVER,
    },
  );
  const compact = markdown.replace(/^\|.*\|$/gm, (row) =>
    row.replaceAll('\u200b', '').replace(/ {2,}/g, ' ').replace(/-{4,}/g, '---'),
  );
  return title ? `[Title: ${title}]\n\n${compact}` : compact;
}

/** Gives each spanned place a cell, so that values stay under their headings. A table of tables is only layout. */
function squareUp(table: Element): void {
  if (DomUtils.existsOne(({ name }) => name === 'table', table.children)) {
    const unwrap = (element: Element) => {
      element.name = 'div';
      for (const child of element.children)
        if (isTag(child) && /^t(r|d|h|head|body|foot)$/.test(child.name)) unwrap(child);
    };
    return unwrap(table);
  }
  const span = (text: string | undefined) => Math.min(Math.max(1, Math.trunc(Number(text)) || 1), MAX_SPAN);
  // The converter drops a cell that has nothing in it.
  const filler = () => new Text('\u200b');
  const coveredUntil: number[] = [];
  for (const [index, row] of DomUtils.getElementsByTagName('tr', table.children).entries()) {
    const cells: Element[] = [];
    for (const cell of row.children.filter(isTag)) {
      while ((coveredUntil[cells.length] ?? 0) > index) cells.push(new Element('td', {}, [filler()]));
      // It also joins the lines of a cell with nothing between them.
      for (const block of DomUtils.findAll(({ name }) => /^(br|p|div|li|h\d)$/.test(name), cell.children)) {
        block.name = 'span';
        block.children.push(new Text(' '));
      }
      if (!DomUtils.textContent(cell).trim()) cell.children.push(filler());
      for (let across = 0; across < span(cell.attribs.colspan); across++) {
        coveredUntil[cells.length] = index + span(cell.attribs.rowspan);
        cells.push(across === 0 ? cell : new Element('td', {}, [filler()]));
      }
    }
    row.children = cells;
  }
}

/** For searching: no marks come between the words of a phrase. */
export function htmlToText(html: string): string {
  const textOf = (node: ChildNode): string => {
    if (isText(node)) return node.data.replace(/[ \t\r\n]+/g, ' ');
    if (!isTag(node)) return '';
    const text = node.children.map(textOf).join('');
    return INLINE.test(node.name) ? text : `\n${text}\n`;
  };
  return visibleNodes(html)
    .map(textOf)
    .join('')
    .replace(/\s*\n\s*/g, '\n')
    .trim();
}
