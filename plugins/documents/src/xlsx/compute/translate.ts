import { areaName, MAX_ROWS, parseArea, type Area } from '../area';
import { typedFormula } from '../formula-text';
import { BRACKETS, replaceReferences, STRING } from '../references';
import { decodeString } from '../strings';
import { tablesOf, type Table } from '../tables';
import type { Workbook } from '../workbook';
import { vetted, Unsupported } from './vet';
import { DATE_FUNCTIONS, FUNCTIONS } from './functions';

const MAX_NAME_DEPTH = 8;
const TABLE_REFERENCE = new RegExp(`${STRING}|([\\p{L}\\p{N}_.\\\\]+)(${BRACKETS})`, 'gu');

/** The engine's own name for a sheet, which needs no quotes. */
export const engineSheet = (index: number) => `S_${index}`;

export interface Translation {
  readonly text: string;
  readonly criteria: readonly string[];
  readonly inputs: readonly { readonly sheet: number; readonly area: Area }[];
}

/** Rewrites formulas in the few forms that the engine is known to get right. */
export class Translator {
  private readonly tables = new Map<string, Table & { sheet: number }>();

  constructor(
    private readonly workbook: Workbook,
    /** The last row with content in any sheet. The engine would walk a whole column to its end. */
    private readonly lastRow: number,
  ) {
    for (const [sheet, each] of workbook.sheets.entries()) {
      if (each.hasCells)
        for (const table of tablesOf(workbook, each)) this.tables.set(table.name.toLowerCase(), { ...table, sheet });
    }
  }

  /** `undefined` for a formula that the engine should not be trusted with. */
  translate(formula: string, sheet: number, row: number): Translation | undefined {
    const inputs: { sheet: number; area: Area }[] = [];
    try {
      const text = this.expand(typedFormula(decodeString(formula)), sheet, row, inputs, 0);
      const countsBlanks = text.includes('COUNTBLANK(');
      if (countsBlanks && inputs.some(({ area }) => area.bottom > this.lastRow)) throw new Unsupported();
      return { ...vetted(text), inputs };
    } catch (error) {
      if (error instanceof Unsupported) return undefined;
      throw error;
    }
  }

  /** Spells out names and tables, so that every input is a plain range. */
  private expand(
    formula: string,
    own: number,
    row: number,
    inputs: Translation['inputs'][number][],
    depth: number,
  ): string {
    const { workbook } = this;
    const plain = formula.replace(TABLE_REFERENCE, (token, name?: string, columns?: string) =>
      name && columns ? this.tableRange(name, columns, row) : token,
    );
    return replaceReferences(plain, ({ sheet: sheetName, cells, name = cells ?? '', isCall }) => {
      const area = cells ? parseArea(cells) : undefined;
      const upper = name.toUpperCase();
      if (area) {
        const sheet =
          sheetName === undefined ? own : workbook.sheets.findIndex((each) => each === workbook.find(sheetName));
        const isRelativeInName = depth > 0 && /(?<![$A-Z])[A-Z]|(?<![$\d])\d/i.test(cells ?? '');
        if (!workbook.sheets[sheet]?.hasCells || isRelativeInName) throw new Unsupported();
        const used = area.bottom === MAX_ROWS ? { ...area, bottom: Math.max(area.top, this.lastRow) + 1 } : area;
        inputs.push({ sheet, area: used });
        const range = areaName(used);
        return `${engineSheet(sheet)}!${range}${cells?.includes(':') && !range.includes(':') ? `:${range}` : ''}`;
      }
      if (sheetName !== undefined) throw new Unsupported();
      if (isCall && (!FUNCTIONS.has(upper) || (workbook.date1904 && DATE_FUNCTIONS.has(upper))))
        throw new Unsupported();
      if (isCall) return `${upper}(`;
      if (/^(TRUE|FALSE|[\d.]+(E\d*)?)$/.test(upper)) return upper;
      const definitions = workbook.root
        .find('definedName')
        .filter(({ attributes }) => attributes.name?.toUpperCase() === upper);
      const definition = [String(own), undefined]
        .map((scope) => definitions.find(({ attributes }) => attributes.localSheetId === scope))
        .find(Boolean);
      if (!definition || depth >= MAX_NAME_DEPTH) throw new Unsupported();
      const text = this.expand(typedFormula(definition.text), own, row, inputs, depth + 1);
      return /^[\w!:]+$/.test(text) ? text : `(${text})`;
    });
  }

  /** One column of a table: its data, or its cell in this row. */
  private tableRange(name: string, specifier: string, row: number): string {
    const table = this.tables.get(name.toLowerCase());
    const [, inThisRow, whole] = /^\[(?:\[#This Row\], ?\[([^[\]]+)\]|([^[\]#]+))\]$/i.exec(specifier) ?? [];
    const heading = (inThisRow ?? whole)?.replace(/'(.)/g, '$1').toLowerCase();
    const index =
      table?.root
        .find('tableColumn')
        .findIndex(({ attributes }) => decodeString(attributes.name ?? '').toLowerCase() === heading) ?? -1;
    if (!table || index < 0) throw new Unsupported();
    const { headerRowCount = 1, totalsRowCount = 0 } = table.root.attributes;
    const [top, bottom] = [table.area.top + Number(headerRowCount), table.area.bottom - Number(totalsRowCount)];
    if (inThisRow && (row < top || row > bottom)) throw new Unsupported();
    const column = table.area.left + index;
    const area = { left: column, right: column, top: inThisRow ? row : top, bottom: inThisRow ? row : bottom };
    return `'${this.workbook.sheets[table.sheet]?.name.replaceAll("'", "''")}'!${areaName(area).replace(/[A-Z]+|\d+/g, '$$$&')}`;
  }
}
