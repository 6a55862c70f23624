import { cellArea, cellCount, holds, parseArea, union, type Area } from '../area';
import { isoToSerial } from '../dates';
import { dependentsOf, type Calculation, type Place } from '../dependents';
import { styleOf, type Cell } from '../rows';
import { scanSheet, ValueReader, type Value } from '../values';
import type { Sheet, Workbook } from '../workbook';
import { criterionProbe, isPlainCriterion } from './criteria';
import type { Entry } from './engine';
import { Translator, type Translation } from './translate';

const MAX_FORMULAS = 10_000;
const MAX_INPUT_CELLS = 100_000;
/** The cells of all ranges, counted for each formula that uses them. */
const MAX_CELL_VISITS = 10_000_000;

/** A formula that has no saved result. */
export interface Unsaved {
  readonly sheet: Sheet;
  readonly row: number;
  readonly column: number;
  /** `undefined` if it could not be computed. */
  value: Value | undefined;
}

interface Pending extends Unsaved {
  readonly index: number;
  readonly text: string;
  readonly style: number;
  /** What it fills, if it is an array formula. */
  readonly array: Area | undefined;
}

const placeOf = (index: number, area: Area): Place => ({ sheet: String(index), area });

const isSubtotal = (text: string | undefined) => /\bSUBTOTAL\(/i.test(text ?? '');

/** Computes the formulas that have no saved result. Nothing is stored, so the file never holds a number of ours. */
export async function computeUnsaved(workbook: Workbook, reader?: ValueReader): Promise<Unsaved[]> {
  const { pending, lastRow, uncounted } = await survey(workbook);
  if (pending.length === 0 || pending.length > MAX_FORMULAS) return pending;
  const translator = new Translator(workbook, lastRow);
  const all = pending.map((formula) => {
    const { text, index, row, column, array } = formula;
    const translation = array ? undefined : translator.translate(text, index, row);
    const isSafe =
      !isSubtotal(text) ||
      !translation?.inputs.some(({ sheet, area }) =>
        uncounted[sheet]?.some(
          (it) => area.top <= it.row && it.row <= area.bottom && (it.column === 0 || holds(area, it.row, it.column)),
        ),
      );
    const inputs = translation?.inputs.map(({ sheet, area }) => placeOf(sheet, area)) ?? [];
    return {
      formula,
      translation: isSafe ? translation : undefined,
      inputs,
      output: placeOf(index, array ?? cellArea(row, column)),
    };
  });
  const wanted = without(all, ({ translation }) => !translation);
  const ranges = wanted.flatMap(({ translation }) => translation?.inputs ?? []);
  if (wanted.length === 0 || ranges.reduce((sum, { area }) => sum + cellCount(area), 0) > MAX_CELL_VISITS)
    return pending;
  const values = reader ?? (await ValueReader.of(workbook));
  const entries = await inputEntries(workbook, values, ranges);
  if (entries.length > MAX_INPUT_CELLS) return pending;

  const formulas = wanted.map(({ formula: { index, row, column }, translation }) => ({
    sheet: index,
    row,
    column,
    input: `=${translation?.text}`,
  }));
  const sheets = workbook.sheets.length;
  const criteria = [...new Set(wanted.flatMap(({ translation }) => translation?.criteria ?? []))];
  const probes = criteria.map((each, at) => ({ sheet: sheets, row: at + 1, column: 2, input: criterionProbe(each) }));
  const results = await (await import('./engine')).evaluate(sheets, entries, [...formulas, ...probes]);
  const plain = new Set(criteria.filter((_, at) => isPlainCriterion(results[formulas.length + at], workbook.date1904)));
  const answered = wanted.map((each, index) => ({
    ...each,
    result: each.translation?.criteria.every((criterion) => plain.has(criterion)) ? results[index] : undefined,
  }));
  for (const { formula, result } of without(answered, (each) => each.result === undefined)) {
    formula.value = typeof result === 'number' ? values.number(String(result), formula.style) : result;
  }
  return pending;
}

/** Leaves out the calculations that fail, and all that use them. */
function without<T extends Calculation>(all: readonly T[], fails: (calculation: T) => boolean): T[] {
  const tainted = dependentsOf(
    all.filter(fails).map(({ output }) => output),
    all,
  );
  return all.filter((each) => !fails(each) && !tainted.has(each));
}

/** `uncounted` has what SUBTOTAL skips and the engine is not told of: hidden rows (column 0), and saved subtotals. */
async function survey(workbook: Workbook) {
  const pending: Pending[] = [];
  const uncounted = workbook.sheets.map((): { row: number; column: number }[] => []);
  let lastRow = 0;
  for (const [index, sheet] of workbook.sheets.entries()) {
    if (!sheet.hasCells) continue;
    const { hiddenRows } = await scanSheet(workbook, sheet, (number, cells, formulas) => {
      lastRow = Math.max(lastRow, number);
      for (const cell of cells) {
        const { row, column, element } = cell;
        const { t: type, ref } = element.child('f')?.attributes ?? {};
        if (isSaved(cell)) {
          if (isSubtotal(formulas.of(cell))) uncounted[index]?.push({ row, column });
          continue;
        }
        const array = type === 'array' || type === 'dataTable' ? parseArea(ref) : undefined;
        const style = styleOf(cell);
        pending.push({ sheet, index, row, column, text: formulas.of(cell) || '#', style, array, value: undefined });
      }
    });
    for (const row of hiddenRows) uncounted[index]?.push({ row, column: 0 });
  }
  return { pending, lastRow, uncounted };
}

function isSaved({ element }: Cell): boolean {
  const result = element.child('v');
  return (
    element.child('is') !== undefined ||
    (result !== undefined && (result.text !== '' || element.attributes.t === 'str'))
  );
}

async function inputEntries(workbook: Workbook, reader: ValueReader, ranges: Translation['inputs']): Promise<Entry[]> {
  const bounds = new Map<number, Area>();
  for (const { sheet, area } of ranges) bounds.set(sheet, union(bounds.get(sheet), area));
  const entries: Entry[] = [];
  for (const [sheet, area] of bounds) {
    await scanSheet(workbook, workbook.sheets[sheet] as Sheet, (row, cells) => {
      for (const cell of cells) {
        if (entries.length > MAX_INPUT_CELLS || !holds(area, row, cell.column) || !isSaved(cell)) continue;
        entries.push({ sheet, row, column: cell.column, input: inputOf(cell, reader, workbook) });
      }
    });
  }
  return entries;
}

function inputOf(cell: Cell, reader: ValueReader, { date1904 }: Workbook): string {
  const type = cell.element.attributes.t ?? 'n';
  if (type === 'n' && !cell.element.child('is')) return String(Number(cell.element.child('v')?.text));
  const value = String(reader.stored(cell));
  if (type === 'd') return String(isoToSerial(value, date1904) ?? '#VALUE!');
  return type === 'b' || type === 'e' ? value.toUpperCase() : `'${value}`;
}
