import { isoToSerial } from '../dates';
import type { Value } from '../values';

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** The letters that a date, a time or a number may have. */
const NUMERIC_LETTERS =
  /(?<!\p{L})((jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|nov|dec)(ember)?|oct(ober)?|[ap]m?|[etz])(?!\p{L})/giu;

/** A formula that gives a criterion as text, which may come from a cell and so is known only once computed. */
export const criterionProbe = (criterion: string) => `=IF(ISNUMBER(${criterion}),"0",(${criterion})&"")`;

/**
 * Whether the engine reads a criterion as a spreadsheet does. It takes `50%`, `1,000`, `$5` and `12:00` for text,
 * sorts text in its own way, and does not count blank cells as unequal.
 */
export function isPlainCriterion(criterion: Value | undefined, date1904: boolean): boolean {
  if (typeof criterion !== 'string') return false;
  const [, operator = '', operand = ''] = /^(<>|[<>]=?|=)?(.*)$/s.exec(criterion) ?? [];
  if (operator === '<>') return false;
  if (NUMBER.test(operand)) return true;
  if (/[<>]/.test(operator))
    return !date1904 && /^\d{4}-\d\d-\d\d$/.test(operand) && isoToSerial(operand, false) !== undefined;
  // The engine takes "NaN" and "inf" for numbers.
  if (/^\s*$|^#|~|^[+-]?(nan|inf|infinity)$/i.test(operand)) return false;
  return !/\d/.test(operand) || /[\p{L}*?]/u.test(operand.replace(NUMERIC_LETTERS, ''));
}
