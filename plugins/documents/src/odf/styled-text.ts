import { isTag, isText, type Element } from 'domhandler';
import { superscript } from '../markdown/superscript';
import { childrenOf, findAll, type OpenDocument } from './open';

const FAMILIES: Readonly<Record<string, string>> = {
  'text:span': 'text',
  'text:p': 'paragraph',
  'text:h': 'paragraph',
};
const MAX_PARENTS = 32;

/** Marks the words that a style or a field hides or raises, as the Markdown of a Word document does. */
export function markStyledText({ body, content, styles }: OpenDocument): void {
  const all = [styles, content].flatMap((root) => findAll(root, 'style:style'));
  const byName = new Map(all.map((it) => [`${it.attribs['style:family']} ${it.attribs['style:name']}`, it]));

  const propertyOf = ({ name, attribs }: Element, property: string): string | undefined => {
    let styleName = attribs['text:style-name'];
    for (let depth = 0; styleName && depth < MAX_PARENTS; depth++) {
      const style = byName.get(`${FAMILIES[name]} ${styleName}`);
      const value = childrenOf(style, 'style:text-properties')[0]?.attribs[property];
      if (value) return value;
      styleName = style?.attribs['style:parent-style-name'];
    }
    return undefined;
  };

  const mark = (element: Element, inHidden: boolean): void => {
    if (element.name === 'office:annotation') return;
    const display = propertyOf(element, 'text:display');
    const isRaised = /^(super|[1-9])/.test(propertyOf(element, 'style:text-position') ?? '');
    const isHidden =
      [element, ...childrenOf(element, 'text:hidden-paragraph')].some(
        (it) => it.attribs['text:is-hidden'] === 'true',
      ) || (display ? display === 'none' : inHidden);
    for (const node of element.children) {
      if (isTag(node)) mark(node, isHidden);
      if (!isText(node)) continue;
      if (isRaised) node.data = superscript(node.data);
      if (isHidden) node.data = node.data.replace(/\S(?:[^]*\S)?/, '[Hidden: $&]');
    }
  };
  mark(body, false);
}
