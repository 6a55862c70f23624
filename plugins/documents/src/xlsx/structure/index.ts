import { relationshipsOf } from '../../ooxml/relationships';
import { listed } from '../../wording';
import { parseArea } from '../area';
import type { Place } from '../dependents';
import { placeIn } from '../stale-results';
import type { Sheet, Workbook } from '../workbook';
import { checkTable, followShift, shiftNoteBoxes } from './attachments';
import { CellShift } from './cells';
import { cannotMove, type RowShift } from './shift';

/** Parts that are tied to rows in ways that we do not follow. */
const FIXED_PARTS: Readonly<Record<string, string>> = {
  ctrlProp: 'form controls',
  control: 'controls',
  oleObject: 'embedded objects',
  package: 'embedded objects',
  tableSingleCells: 'cells mapped to XML',
  queryTable: 'a query',
};

/** Inserts or deletes rows, with all that refers to them following. */
export function shiftRows(workbook: Workbook, shift: RowShift): { notes: string[]; unsettled: Place[] } {
  const { parts } = workbook;
  const unsettled: Place[] = [];
  let usesIndirect = false;
  for (const sheet of workbook.sheets.filter(({ part }) => parts.has(part))) {
    const source = parts.source(sheet.part);
    const cells = new CellShift(source, sheet, shift);
    followShift(source, cells.apply(), shift, sheet.name);
    parts.save(source);
    for (const area of cells.unsettled) unsettled.push(placeIn(sheet, area));
    usesIndirect ||= cells.usesIndirect;
    shiftPartsOf(workbook, sheet, shift);
  }
  const caches = workbook.relationships.filter(
    ({ kind, target }) => kind === 'pivotCacheDefinition' && parts.has(target),
  );
  for (const name of [workbook.part, ...caches.map(({ target }) => target)]) {
    parts.edit(name, (root, source) => followShift(source, root, shift, undefined));
  }
  const notes = [
    shift.extended.size > 0 &&
      `Ranges that ended just above now take in the new rows: ${listed([...shift.extended], 5)}.`,
    shift.passed.size > 0 &&
      `Ranges that start just below do not include the new rows: ${listed([...shift.passed], 5)}.`,
    usesIndirect && 'Addresses that INDIRECT takes as text did not follow.',
    workbook.relationships.some(({ kind }) => kind === 'vbaProject') && 'Addresses in macros did not follow.',
  ];
  return { notes: notes.filter((note) => note !== false), unsettled };
}

function shiftPartsOf({ parts }: Workbook, sheet: Sheet, shift: RowShift): void {
  const isOwn = shift.isOwn(sheet.name);
  const related = (owner: string) =>
    [...new Map(relationshipsOf(parts, owner).map((each) => [each.target, each])).values()].filter(({ target }) =>
      parts.has(target),
    );
  for (const { kind, target } of related(sheet.part)) {
    if (isOwn && FIXED_PARTS[kind]) throw cannotMove(`the sheet has ${FIXED_PARTS[kind]}, which could not follow`);
    if (isOwn && kind === 'pivotTable') {
      const area = parseArea(parts.xml(target).child('location')?.attributes.ref);
      if (!area || area.bottom >= shift.at) throw cannotMove('a pivot table is at or below them');
    }
    if (isOwn && kind === 'vmlDrawing') parts.put(target, shiftNoteBoxes(parts.source(target).text, shift));
    if (!/^(table|comments|threadedComment|drawing)$/.test(kind)) continue;
    parts.edit(target, (root, source) => {
      if (isOwn && kind === 'table') checkTable(root, shift);
      followShift(source, root, shift, sheet.name);
    });
    for (const chart of related(target).filter((each) => /^chart(Ex)?$/.test(each.kind))) {
      parts.edit(chart.target, (root, source) => followShift(source, root, shift, undefined));
    }
  }
}
