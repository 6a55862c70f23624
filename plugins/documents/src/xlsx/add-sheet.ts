import { posix } from 'node:path';
import { ToolError } from '@deskhand/api';
import { Malformed } from '../errors';
import { NOT_XML, tag, XML_DECLARATION } from '../ooxml/markup';
import { NAMESPACES } from '../ooxml/namespaces';
import { addPart, firstFree } from '../ooxml/relationships';
import type { Sheet, Workbook } from './workbook';

export const SHEET_TYPES = 'application/vnd.openxmlformats-officedocument.spreadsheetml';
const MAX_NAME_LENGTH = 31;
const MAX_SHEETS = 1000;

/** Adds a sheet after the others. `content` makes the inside of its `worksheet` element. */
export function addSheet(workbook: Workbook, name: string, content = '<sheetData/>'): Sheet {
  checkName(workbook, name);
  const { parts, root } = workbook;
  const part = firstFree((number) => posix.join(posix.dirname(workbook.part), `worksheets/sheet${number}.xml`), parts);
  // A strict workbook has namespaces of its own.
  const xmlns = root.attributes[root.prefix ? `xmlns:${root.prefix.slice(0, -1)}` : 'xmlns'] ?? NAMESPACES.sheet;
  const id = addPart(parts, workbook.part, {
    name: part,
    kind: 'worksheet',
    contentType: `${SHEET_TYPES}.worksheet+xml`,
    content: XML_DECLARATION + tag('worksheet', { xmlns }, content),
  });
  parts.edit(workbook.part, (current, source) => {
    const list = current.child('sheets');
    if (!list) throw new Malformed('it has no list of sheets');
    const sheetId =
      list.children.reduce((last, { attributes }) => Math.max(last, Number(attributes.sheetId) || 0), 0) + 1;
    const declaration = current.attributes['xmlns:r'] ? undefined : NAMESPACES.r;
    source.append(list, tag(`${list.prefix}sheet`, { 'xmlns:r': declaration, name, sheetId, 'r:id': id }));
  });
  const sheet = { name, part, hasCells: true, hidden: false };
  workbook.sheets.push(sheet);
  return sheet;
}

function checkName(workbook: Workbook, name: string): void {
  if (!name || name.length > MAX_NAME_LENGTH || /[\\/?*[\]:\t\r\n]|^'|'$/.test(name) || name.search(NOT_XML) >= 0) {
    throw new ToolError(
      `Cannot name a sheet ${JSON.stringify(name)}. A name has 1 to ${MAX_NAME_LENGTH} characters, none of \\ / ? * [ ] : and no apostrophe at either end.`,
    );
  }
  if (workbook.find(name)) throw new ToolError(`Two sheets are named "${name}"; Excel ignores case in these names.`);
  if (workbook.sheets.length >= MAX_SHEETS) throw new ToolError(`No sheet can be added to ${MAX_SHEETS} or more.`);
}
