import { ToolError } from '@deskhand/api';
import { escapeText, textTag } from '../ooxml/markup';
import { cellName } from './area';
import { isoToSerial } from './dates';
import { formulaProblem, storedFormula } from './formula-text';
import { encodeString } from './strings';
import type { Value } from './values';
import type { Workbook } from './workbook';

const MAX_TEXT_LENGTH = 32_767;

/** Makes the markup of cells. Text is stored in the cell itself, so the shared strings never need to change. */
export class CellWriter {
  /** How many it has made. */
  formulas = 0;

  constructor(
    private readonly workbook: Pick<Workbook, 'dateStyles' | 'date1904'>,
    private readonly asText: boolean,
  ) {}

  isFormula(value: Value): value is `=${string}` {
    return !this.asText && typeof value === 'string' && value.length > 1 && value.startsWith('=');
  }

  markup(row: number, column: number, value: Value, style: number, prefix = ''): string {
    const name = cellName(row, column);
    const start = `<${prefix}c r="${name}"${style ? ` s="${style}"` : ''}`;
    if (value === null || value === '') return `${start}/>`;
    const [type, content] = this.content(name, value, style, prefix);
    return `${start}${type && ` t="${type}"`}>${content}</${prefix}c>`;
  }

  private content(name: string, value: NonNullable<Value>, style: number, prefix: string): [string, string] {
    const number = (stored: number) => `<${prefix}v>${stored}</${prefix}v>`;
    if (typeof value === 'number') return ['', number(value)];
    if (typeof value === 'boolean') return ['b', number(Number(value))];
    if (this.isFormula(value)) return ['', `<${prefix}f>${this.formula(name, value)}</${prefix}f>`];
    // A date reads as ISO text, so the same text must go back in as a date.
    const serial = this.workbook.dateStyles[style] && isoToSerial(value, this.workbook.date1904);
    if (serial !== undefined) return ['', number(serial)];
    if (value.length > MAX_TEXT_LENGTH) {
      throw new ToolError(`The text for ${name} has ${value.length} characters, but a cell holds ${MAX_TEXT_LENGTH}.`);
    }
    return ['inlineStr', `<${prefix}is>${textTag(`${prefix}t`, encodeString(value))}</${prefix}is>`];
  }

  private formula(name: string, typed: string): string {
    const problem = formulaProblem(typed.slice(1));
    if (problem) {
      throw new ToolError(
        `The value for ${name} starts with "=" but is not a valid formula: ${problem}. Correct it, or pass options {"asText":true} to store such strings as text.`,
      );
    }
    this.formulas++;
    return escapeText(encodeString(storedFormula(typed.slice(1))));
  }
}
