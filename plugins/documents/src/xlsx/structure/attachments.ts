import { escapeText } from '../../ooxml/markup';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';
import { parseArea } from '../area';
import { cannotMove, type RowShift } from './shift';

const FORMULA = /^(f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula)$/;
/** Their ranges cover a list, so they take in rows that are added at its end. */
const LISTS = /^(table|autoFilter|conditionalFormatting|dataValidation|worksheetSource)$/;
/** Lists that may not be left empty. */
const NEVER_EMPTY =
  /^(mergeCells|hyperlinks|dataValidations|ignoredErrors|protectedRanges|conditionalFormattings|sparkline(s|Groups?)|ext|extLst|sortState)$/;

const localName = ({ tag }: XmlElement) => tag.slice(tag.indexOf(':') + 1);

/**
 * Makes the ranges and formulas within an element follow a shift: merges, rules, links, names, tables, charts and the
 * like. `sheet` is the one that it belongs to. Returns whether it is gone along with its rows.
 */
export function followShift(
  source: XmlSource,
  element: XmlElement,
  shift: RowShift,
  sheet: string | undefined,
): boolean {
  const name = localName(element);
  const { attributes, children, text } = element;
  const isOwn = shift.isOwn(name === 'worksheetSource' ? attributes.sheet : sheet);
  const setText = (moved: string) =>
    moved !== text && source.splice(element.contentStart, source.contentEndOf(element), escapeText(moved));
  const key = ['ref', 'sqref'].find((each) => isOwn && attributes[each]);
  const ranges = key && shift.ranges(attributes[key] ?? '', LISTS.test(name));
  const listed = children.find((child) => isOwn && localName(child) === 'sqref');
  if (ranges === '' && name === 'worksheetSource') throw cannotMove('they are all the data of a pivot table');
  if (
    ranges === '' ||
    (listed && !shift.ranges(listed.text)) ||
    (name === 'mergeCell' && ranges?.includes(':') === false)
  )
    return true;

  if (FORMULA.test(name) && children.length === 0) setText(shift.formula(text, { sheet, isRule: sheet !== undefined }));
  // Drawings count their rows from 0.
  if (isOwn && name === 'row' && /^(from|to)$/.test(localName(element.parent ?? element)))
    setText(String(shift.row(Number(text) + 1) - 1));
  if (isOwn && name === 'sqref') setText(shift.ranges(text));
  const gone = children.filter((child) => followShift(source, child, shift, sheet));
  const isEmptied =
    gone.length > 0 && NEVER_EMPTY.test(name) && (name === 'sparklineGroup' || gone.length === children.length);
  if (isEmptied && name !== 'sparklineGroup') return true;
  if (isEmptied) throw cannotMove('they hold the last sparklines of a group');
  for (const child of gone) source.replace(child, '');

  const changes = Object.entries({
    ...(key && { [key]: ranges }),
    ...(gone.length > 0 && attributes.count && { count: String(children.length - gone.length) }),
    ...(name === 'hyperlink' &&
      attributes.location &&
      !attributes['r:id'] && { location: shift.formula(attributes.location, { sheet }) }),
    ...(isOwn &&
      name === 'brk' &&
      element.parent?.name === 'rowBreaks' && { id: String(shift.row(Number(attributes.id) + 1) - 1) }),
  }).filter(([attribute, value]) => value !== attributes[attribute]);
  if (changes.length > 0) source.setAttributes(element, Object.fromEntries(changes));
  return false;
}

export function checkTable({ attributes }: XmlElement, shift: RowShift): void {
  const area = parseArea(attributes.ref);
  if (!area) return;
  const [heading, totals] = [Number(attributes.headerRowCount ?? 1), Number(attributes.totalsRowCount ?? 0)];
  const data = shift.area({ ...area, top: area.top + heading, bottom: area.bottom - totals });
  if (!data || (heading && shift.isDeleted(area.top)) || (totals && shift.isDeleted(area.bottom))) {
    throw cannotMove(`the table ${attributes.displayName} would lose its heading, its totals row or all its data`);
  }
}

/** The boxes of notes are in VML, which is often not well-formed, so it is changed as text. */
export function shiftNoteBoxes(vml: string, shift: RowShift): string {
  return vml.replace(/<(\w+):shape\s[^]*?<\/\1:shape>/g, (shape) => {
    const row = Number(/:Row>\s*(\d+)/.exec(shape)?.[1] ?? NaN) + 1;
    if (Number.isNaN(row)) return shape;
    const moved = (number: string) => String(Math.max(0, Number(number) + shift.row(row) - row));
    const anchor = (list: string) =>
      list
        .split(',')
        .map((number, index) => (index % 4 === 2 ? ` ${moved(number)}` : number))
        .join();
    return shift.isDeleted(row)
      ? ''
      : shape.replace(/(?<=<\w+:Row>)\s*\d+/, moved).replace(/(?<=<\w+:Anchor>)[^<]+/, anchor);
  });
}
