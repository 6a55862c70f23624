import { ToolError } from '@deskhand/api';
import type { Size } from '../../image/fit';
import type { Omissions } from '../../markdown/omissions';
import { isSet } from '../../options';
import type { RenderOptions } from '../operations';
import { points } from './lengths';

const A4 = { width: 595.28, height: 841.89 };
const FORMATS = new Map<string, Size>([
  ['A3', { width: 841.89, height: 1190.55 }],
  ['A4', A4],
  ['A5', { width: 419.53, height: 595.28 }],
  ['A6', { width: 297.64, height: 419.53 }],
  ['LETTER', { width: 612, height: 792 }],
  ['LEGAL', { width: 612, height: 1008 }],
  ['TABLOID', { width: 792, height: 1224 }],
]);
const MARGIN_SHARE = 0.095;
const MIN_TEXT_POINTS = 72;
const MAX_PAGE_POINTS = 14_400;
/** `printBackground` asks for what is always done. */
const KNOWN_OPTIONS = ['format', 'landscape', 'width', 'height', 'margin', 'pageNumbers', 'css', 'printBackground'];

export interface Paper {
  readonly size: Size;
  /** Left, top, right, bottom. */
  readonly margins: [number, number, number, number];
  /** What the margins leave. */
  readonly text: Size;
  readonly pageNumbers: boolean;
  readonly css: string;
}

/** Takes the options by themselves or, as Desktop Commander does, under `pdf_options`. */
export function paperFor(given: RenderOptions, omissions: Omissions, usual: Size = A4): Paper {
  const { pdf_options: nested, ...flat } = given;
  const options: RenderOptions = { ...flat, ...(typeof nested === 'object' && nested) };
  for (const key of Object.keys(options)) if (!KNOWN_OPTIONS.includes(key)) omissions.add('option', key);

  const size = sizeOf(options, usual);
  const margins = marginsOf(options.margin, Math.min(size.width, size.height) * MARGIN_SHARE);
  const [left, top, right, bottom] = margins;
  const text = { width: size.width - left - right, height: size.height - top - bottom };
  if (Math.min(text.width, text.height) < MIN_TEXT_POINTS || Math.max(size.width, size.height) > MAX_PAGE_POINTS) {
    throw new ToolError('A page must be at most 200 inches a side, and its margins must leave at least one inch.');
  }
  const css = typeof options.css === 'string' ? options.css : '';
  return { size, margins, text, pageNumbers: isSet(options.pageNumbers), css };
}

function sizeOf({ format, landscape, ...options }: RenderOptions, usual: Size): Size {
  const named = format ? typeof format === 'string' && FORMATS.get(format.toUpperCase()) : usual;
  if (!named)
    throw new ToolError(`Unknown page format ${JSON.stringify(format)}. Use ${[...FORMATS.keys()].join(', ')}.`);
  const width = length(options.width, named.width);
  const height = length(options.height, named.height);
  return isSet(landscape) && height > width ? { width: height, height: width } : { width, height };
}

function marginsOf(margin: unknown, usual: number): Paper['margins'] {
  const sides = (typeof margin === 'object' && margin) as Record<string, unknown> | false | null;
  const shorthand = typeof margin === 'string' ? margin.trim().split(/\s+/) : [margin];
  const [top, right = top, bottom = top, left = right] = sides
    ? ['top', 'right', 'bottom', 'left'].map((side) => sides[side] ?? null)
    : shorthand;
  return [length(left, usual), length(top, usual), length(right, usual), length(bottom, usual)];
}

function length(value: unknown, usual: number): number {
  const result = (value ?? '') === '' ? usual : points(value);
  if (result === undefined)
    throw new ToolError(`${JSON.stringify(value)} is not a length. Write it like "20mm" or "1in".`);
  return result;
}
