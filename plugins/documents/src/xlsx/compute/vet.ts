import { parseArea } from '../area';
import { STRING } from '../references';
import { FUNCTIONS } from './functions';

const MAX_LENGTH = 50_000;
const PIECE = new RegExp(`${STRING}|([A-Z][A-Z\\d.]*)?\\(|S_\\d+![A-Z]+\\d+(:[A-Z]+\\d+)?|--|[^]`, 'g');
const STATISTIC = /^(MIN|MAX|MEDIAN|SUMSQ)$|^(STDEV|VAR)/;
const LONE_RANGE = /^\s*S_\d+!([A-Z\d:]+)\s*$/;

/** The formula has a form that the engine may get wrong. */
export class Unsupported extends Error {}

interface Call {
  /** Empty for plain parentheses. */
  readonly name: string;
  readonly args: string[];
}

/**
 * Takes a formula whose references are all plain. Refuses a range where one value is expected, and corrects rounding.
 * `criteria` are those of its calls of `COUNTIF` and the like, whose values are still to be checked.
 */
export function vetted(formula: string): { text: string; criteria: string[] } {
  const criteria: string[] = [];
  const calls: Call[] = [{ name: '', args: [''] }];
  const add = (text: string) => {
    const { args } = calls.at(-1) as Call;
    if (text.length > MAX_LENGTH) throw new Unsupported();
    args.push(args.pop() + text);
  };
  for (const { 0: piece, 1: name = '', 2: rangeEnd, index } of formula.matchAll(PIECE)) {
    const call = calls.at(-1) as Call;
    if (/^[{[@#:]$/.test(piece) || (piece === ',' && !call.name) || (piece === ')' && calls.length === 1)) {
      throw new Unsupported();
    }
    if (rangeEnd) {
      const isAlone = !call.args.at(-1)?.trim() && /^\s*[,)]/.test(formula.slice(index + piece.length));
      const isArgument = isAlone && FUNCTIONS.get(call.name)?.(call.args.length - 1);
      if (!isArgument && calls.findLast((each) => each.name)?.name !== 'SUMPRODUCT') throw new Unsupported();
    }
    // The engine cancels two minus signs out, where they are meant to turn TRUE into 1.
    if (piece === '--' && call.args.at(-1)?.trim()) throw new Unsupported();
    if (piece === ')' && /.IFS?$/.test(call.name))
      criteria.push(...call.args.filter((_, at) => !FUNCTIONS.get(call.name)?.(at)));
    if (piece === '--') add('1*');
    else if (piece.endsWith('(')) calls.push({ name, args: [''] });
    else if (piece === ',') call.args.push('');
    else add(piece === ')' ? callText(calls.pop() as Call) : piece);
  }
  if (calls.length > 1) throw new Unsupported();
  return { text: calls[0]?.args[0] ?? '', criteria };
}

function callText({ name: given, args }: Call): string {
  const name = given === 'TRUNC' ? 'ROUNDDOWN' : given;
  const [first, second = '', third] = args;
  // The engine's TEXT rounds halves to even.
  if (name === 'TEXT' && !/^\s*"[dmy ,./-]+"\s*$/i.test(second)) throw new Unsupported();
  // Excel converts text, and for statistics TRUE too, when it is typed as an argument. The engine passes over it.
  const isTyped = (form: RegExp) => args.some((each) => form.test(each.trim()));
  if (/^(AND|OR)$/.test(name) && isTyped(/^"[^"]*"$/)) throw new Unsupported();
  if (STATISTIC.test(name) && isTyped(/^("[^"]*"|(TRUE|FALSE)(\(\))?)$/)) throw new Unsupported();
  if (name === 'INT' && args.length === 1) return `INT(ROUND(${first},11))`;
  // The engine would take a blank cell for 0, and find that.
  if (/^([VH]LOOKUP|MATCH)$/.test(name) && LONE_RANGE.test(first ?? '')) {
    return `IF(ISBLANK(${first}),NA(),${name}(${args.join(',')}))`;
  }
  // Excel stretches the range to add up to the size of the range to test.
  if (/^(SUM|AVERAGE)IF$/.test(name) && third && shapeOf(first) !== shapeOf(third)) throw new Unsupported();
  // Excel rounds the decimal that it shows, so 1.005 goes up. The engine does that only for whole numbers.
  if (name.startsWith('ROUND') && args.length <= 2) {
    const scale = `10^TRUNC(${second.trim() || 0})`;
    return `(${name}((${first})*${scale},0)/${scale})`;
  }
  return `${name}(${args.join(',')})`;
}

function shapeOf(argument = ''): string {
  const area = parseArea(LONE_RANGE.exec(argument)?.[1]);
  return area ? `${area.bottom - area.top}x${area.right - area.left}` : argument;
}
