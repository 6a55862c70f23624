type Matrix = [number, number, number, number, number, number];

/** Gaps, in multiples of the font size. */
const WORD_GAP = 0.15;
export const COLUMN_GAP = 1;
export const LINE_GAP = 0.7;
const PARAGRAPH_GAP = 1.8;
const REPEAT_GAP = 0.1;
const MAX_REPEAT_PIECES = 8;
/** A superscript's greatest size and least rise, in multiples of the line's font size. */
const [RAISED_SIZE, RISE] = [0.85, 0.15];
const [LEVEL_SIGNS, RAISED_SIGNS] = ['0123456789+-−–', '⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻'];

/** A stretch of text as it was drawn, in the form that PDF.js gives it. */
export interface Item {
  readonly str: string;
  readonly dir: string;
  readonly transform: readonly unknown[];
  readonly width: number;
  readonly height: number;
}

export interface Piece {
  readonly text: string;
  /** Along the line, in points. */
  readonly start: number;
  readonly end: number;
  readonly size: number;
  /** A space was drawn before it. */
  readonly spaced: boolean;
  readonly rightToLeft: boolean;
}

export interface Line {
  /** What parts it from the line before. */
  readonly gap: string;
  /** Its direction, since a line need not be level. */
  readonly angle: number;
  /** Its place across that direction, in points. Later lines are lower. */
  readonly level: number;
  readonly size: number;
  readonly pieces: Piece[];
}

/** Gathers text into lines, in the order drawn. */
export function linesOf(items: readonly Item[]): Line[] {
  const lines: Line[] = [];
  let spaced = false;
  for (const item of items) {
    if (item.str.trim() === '') {
      spaced ||= item.str !== '';
      continue;
    }
    const [a, b, c, d] = item.transform as Matrix;
    const size = Math.hypot(c, d);
    let line = lines.at(-1);
    const across = line ? Math.abs(placeOf(item, line.angle).level - line.level) / Math.max(size, line.size) : 0;
    if (!line || !(across <= LINE_GAP) || startsBelow(line, item, size)) {
      const angle = Math.atan2(b, a) - (item.dir === 'ttb' ? Math.PI / 2 : 0);
      const gap = !line ? '' : across > PARAGRAPH_GAP ? '\n\n' : '\n';
      lines.push((line = { gap, angle, level: placeOf(item, angle).level, size, pieces: [] }));
    }
    const { start, level } = placeOf(item, line.angle);
    const end = start + (item.dir === 'ttb' ? item.height : item.width);
    // Some writers make text bold by drawing it several times.
    const isRepeat = ({ text, start: other }: Piece) =>
      text === item.str && Math.abs(other - start) < REPEAT_GAP * size;
    if (line.pieces.slice(-MAX_REPEAT_PIECES).some(isRepeat)) continue;
    const piece = { text: item.str, start, end, size, spaced, rightToLeft: item.dir === 'rtl' };
    line.pieces.push(isExponent(piece, level, line) ? { ...piece, text: raised(piece.text) } : piece);
    spaced = false;
  }
  return lines;
}

/** A small raised number that touches another, and would otherwise turn 10⁶ into 106. */
function isExponent(piece: Piece, level: number, line: Line): boolean {
  const base = line.pieces.at(-1);
  if (!base || piece.size > RAISED_SIZE * line.size || level - line.level < RISE * line.size) return false;
  return /[\d⁰¹²³⁴-⁻]$/.test(base.text) && /^[\d+−–-]+$/.test(piece.text) && gapBetween(base, piece) <= WORD_GAP;
}

const raised = (text: string) => text.replace(/./g, (sign) => RAISED_SIGNS.charAt(LEVEL_SIGNS.indexOf(sign)));

/** Small text under a large title is as near to it as a subscript would be, but goes back to the margin. */
function startsBelow(line: Line, item: Item, size: number): boolean {
  const { start, level } = placeOf(item, line.angle);
  return Math.abs(level - line.level) > Math.min(size, line.size) && start < (line.pieces[0]?.start ?? 0) + size;
}

function placeOf({ transform }: Item, angle: number): { start: number; level: number } {
  const [, , , , x, y] = transform as Matrix;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { start: x * cos + y * sin, level: y * cos - x * sin };
}

/** Splits a line where the gap is wider than `minGap`. Some writers draw a list's number last, so position decides. */
export function cellsOf(pieces: readonly Piece[], minGap = COLUMN_GAP): Piece[][] {
  const ordered = pieces.some((piece) => piece.rightToLeft) ? pieces : pieces.toSorted((a, b) => a.start - b.start);
  const cells: Piece[][] = [];
  for (const [index, piece] of ordered.entries()) {
    const previous = ordered[index - 1];
    if (!previous || gapBetween(previous, piece) > minGap) cells.push([]);
    cells.at(-1)?.push(piece);
  }
  return cells;
}

export function cellText(pieces: readonly Piece[]): string {
  const texts = pieces.map((piece, index) => {
    const previous = pieces[index - 1];
    return (previous && (piece.spaced || gapBetween(previous, piece) > WORD_GAP) ? ' ' : '') + piece.text;
  });
  return texts.join('');
}

export const lineText = ({ pieces }: Line) => cellsOf(pieces).map(cellText).join('\t');

const gapBetween = (a: Piece, b: Piece) => Math.max(b.start - a.end, a.start - b.end) / Math.max(a.size, b.size);
