import { MAX_BRACE_WORDS } from '../limits';

const TOKEN = /\\.|\$'(?:\\.|[^'\\])*'|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\{|./gs;
const SEQUENCE = /^(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?(\d+))?$/i;
const MAX_WORD_LENGTH = 4096;

/** The source of each word that brace expansion makes of one, or `undefined` if there are too many. */
export function expandBraces(word: string): string[] | undefined {
  const done: string[] = [];
  const waiting = [word];
  for (let text = waiting.pop(); text !== undefined; text = waiting.pop()) {
    if (text.length > MAX_WORD_LENGTH) return undefined;
    const words = expandOne(text);
    if (words) waiting.push(...words.reverse());
    else done.push(text);
    if (done.length + waiting.length > MAX_BRACE_WORDS) return undefined;
  }
  return done;
}

/** Expands the leftmost of the outermost groups. */
function expandOne(text: string): string[] | undefined {
  const open: { token: string; cuts: number[] }[] = [];
  let best: { start: number; end: number; items: string[] } | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const top = open.at(-1);
    if (token === '{' || token === '${' || token === '(') open.push({ token, cuts: [index] });
    else if (token === ',') top?.cuts.push(index);
    else if (token === (top?.token === '(' ? ')' : '}') && top) {
      open.pop();
      const [start = 0] = top.cuts;
      if (top.token !== '{' || open.some((outer) => outer.token !== '{') || (best && best.start < start)) continue;
      const pieces = top.cuts.map((cut, at) => text.slice(cut + 1, top.cuts[at + 1] ?? index));
      const items = pieces.length > 1 ? pieces : sequence(pieces[0] ?? '');
      if (items) best = { start, end: index + 1, items };
    }
  }
  const { start, end, items } = best ?? {};
  return items?.map((item) => text.slice(0, start) + item + text.slice(end));
}

function sequence(text: string): string[] | undefined {
  const [, low, high, lowLetter, highLetter, step] = SEQUENCE.exec(text) ?? [];
  if (low === undefined && lowLetter === undefined) return undefined;
  const from = lowLetter?.charCodeAt(0) ?? Number(low);
  const to = highLetter?.charCodeAt(0) ?? Number(high);
  const stride = (Number(step) || 1) * (to < from ? -1 : 1);
  const length = Math.min(Math.floor((to - from) / stride) + 1, MAX_BRACE_WORDS + 1);
  const values = Array.from({ length }, (_, at) => from + at * stride);
  return values.map((value) => (lowLetter ? `\\${String.fromCharCode(value)}` : String(value)));
}
