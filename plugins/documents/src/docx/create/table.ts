import { ToolError } from '@deskhand/api';
import type { Tokens } from 'marked';
import { tag } from '../../ooxml/markup';
import { MAX_TABLE_COLUMNS } from '../elements';
import { LINE_END, type Runs } from './runs';
import { property, TEXT_WIDTH } from './template';

/** In characters: longer text wraps, and asks for no more room. */
const MAX_WEIGHT = 45;
const CELL_PADDING = 4;

export function table({ header, rows }: Tokens.Table, runs: Runs, indent: number): string {
  if (header.length > MAX_TABLE_COLUMNS) {
    throw new ToolError(`A table has ${header.length} columns, but Word allows ${MAX_TABLE_COLUMNS}. Split it.`);
  }
  const weights = header.map(
    (_, column) =>
      [header, ...rows].reduce((most, row) => Math.max(most, Math.min(row[column]?.text.length ?? 0, MAX_WEIGHT)), 0) +
      CELL_PADDING,
  );
  const [width, total] = [TEXT_WIDTH - indent, weights.reduce((sum, weight) => sum + weight)];
  const widths = weights.map((weight) => Math.floor((width * weight) / total));
  const twips = (name: string, value = 0) => tag(name, { 'w:w': value, 'w:type': 'dxa' });

  const cell = ({ tokens, align }: Tokens.TableCell, column: number) => {
    const properties = tag('w:pPr', {}, property('w:pStyle', 'TableText') + (align ? property('w:jc', align) : ''));
    const paragraphs = runs
      .of(tokens)
      .split(LINE_END)
      .map((content) => tag('w:p', {}, properties + content));
    return tag('w:tc', {}, tag('w:tcPr', {}, twips('w:tcW', widths[column])) + paragraphs.join(''));
  };
  const row = (cells: readonly Tokens.TableCell[]) =>
    tag('w:tr', {}, (cells === header ? '<w:trPr><w:tblHeader/></w:trPr>' : '') + cells.map(cell).join(''));
  const look = tag('w:tblLook', { 'w:val': '0620', 'w:firstRow': 1, 'w:noHBand': 1, 'w:noVBand': 1 });
  const properties = property('w:tblStyle', 'TableGrid') + twips('w:tblW', width) + twips('w:tblInd', indent) + look;
  const grid = widths.map((each) => tag('w:gridCol', { 'w:w': each })).join('');
  return tag(
    'w:tbl',
    {},
    tag('w:tblPr', {}, properties) + tag('w:tblGrid', {}, grid) + [header, ...rows].map(row).join(''),
  );
}
