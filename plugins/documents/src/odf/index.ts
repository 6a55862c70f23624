import { sectionsHandler, type Section } from '../sections';
import { blocksOf } from './markdown';
import { childrenOf, findAll, stylesWith, withOpenDocument, type OpenDocument } from './open';
import { markStyledText } from './styled-text';

/** Texts, presentations and drawings. */
export const odf = sectionsHandler('OpenDocument file', (bytes, { path }) =>
  withOpenDocument(bytes, path, (document) => {
    markStyledText(document);
    return document.body.name === 'office:text' ? textOf(document) : slidesOf(document);
  }),
);

function textOf({ body, styles }: OpenDocument): Section[] {
  const paragraphs = blocksOf(body).map((block, index) => ({ location: `Paragraph${index + 1}`, blocks: [block] }));
  const margins = ['Header', 'Footer'].flatMap((location) => {
    const elements = findAll(styles, 'style:master-page').flatMap((page) => childrenOf(page));
    const own = elements.filter(({ name }) => name.startsWith(`style:${location.toLowerCase()}`));
    const blocks = [...new Set(own.flatMap(blocksOf))];
    return blocks.length > 0 ? [{ location, marker: `[${location}]`, blocks }] : [];
  });
  const deleted = findAll(body, 'text:deletion').flatMap((change) =>
    childrenOf(change).flatMap((it) => (it.name === 'office:change-info' ? [] : blocksOf(it))),
  );
  const marker = '[It has tracked changes, shown above as if accepted. They delete this text:]';
  return [...paragraphs, ...margins, ...(deleted.length > 0 ? [{ location: 'Deleted', marker, blocks: deleted }] : [])];
}

function slidesOf({ body, content }: OpenDocument): Section[] {
  const hiddenStyles = stylesWith(content, 'presentation:visibility', 'hidden');
  const pages = childrenOf(body).filter(({ name }) => name === 'draw:page' || name === 'table:table');
  return pages.map((page, index) => ({
    location: `Slide${index + 1}`,
    marker: `<!-- Slide: ${index + 1}${hiddenStyles.includes(page.attribs['draw:style-name']) ? ' (hidden)' : ''} -->`,
    blocks: blocksOf(page),
  }));
}
