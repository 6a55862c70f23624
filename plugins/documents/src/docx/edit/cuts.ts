import type { Package } from '../../ooxml/package';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';

/** Marks an element that was cut, until {@link tidyCuts}. Unicode sets this character aside for such private use. */
export const CUT = '\ufdef';

/** The markup that, inside a run, ends it, puts `markup` beside it, and goes on in a run that looks the same. */
export function besideRun(source: XmlSource, run: XmlElement, markup: string): string {
  return markup && `${CUT}</${run.tag}>${markup}<${run.tag}>${source.markupOf(run.child('w:rPr'))}${CUT}`;
}

/** Removes the runs and insertions that cutting left empty. */
export function tidyCuts(parts: Package, name: string): void {
  const source = parts.source(name);
  if (!source.text.includes(CUT)) return;
  const isEmpty = (element: XmlElement): boolean =>
    /^w:(r|ins|moveTo)$/.test(element.name) &&
    (element.text.includes(CUT) || element.children.length > 0) &&
    element.children.every((child) => (child.name === 'w:rPr' ? element.text.includes(CUT) : isEmpty(child)));
  const visit = (element: XmlElement): void => {
    if (isEmpty(element)) source.replace(element, '');
    else element.children.forEach(visit);
  };
  visit(source.parse());
  parts.put(name, source.pieces().join('').replaceAll(CUT, ''));
}
