import { COLUMN_GAP, type Item } from './lines';
import { floatsIn, memoryOf, type OpenPage } from './pdfium';

const LINE_END_HYPHEN = 2;

/** A page's text as PDFium reads it, cut where a line or a column ends. */
export function actualText(open: OpenPage): Item[] {
  const { library, page, scratch } = open;
  const text = library.FPDFText_LoadPage(page);
  const runs: { str: string; left: number; right: number; y: number; size: number }[] = [];
  let space = '';
  const count = library.FPDFText_CountChars(text);
  const isDrawnSpace = (index: number) =>
    library.FPDFText_GetUnicode(text, index) === 0x20 && !library.FPDFText_IsGenerated(text, index);
  // A mark that is drawn out of line with its letter leaves a gap too, so gaps count only if no space is drawn.
  const drawsSpaces = Array.from({ length: count }).some((_, index) => isDrawnSpace(index));
  for (let index = 0; index < count; index++) {
    const code = library.FPDFText_GetUnicode(text, index);
    const character = code === LINE_END_HYPHEN ? '-' : String.fromCodePoint(code);
    if (/[\s\0]/.test(character)) {
      if (code !== 0 && !library.FPDFText_IsGenerated(text, index)) space = ' ';
      continue;
    }
    library.FPDFText_GetLooseCharBox(text, index, scratch);
    const [left = 0, top = 0, right = 0, bottom = 0] = floatsIn(open, 4);
    library.FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
    const y = memoryOf(library).readDoubleLE(scratch + 8);
    const stated = library.FPDFText_GetFontSize(text, index);
    const size = stated > 1 ? stated : Math.max(1, top - bottom);
    const run = runs.at(-1);
    if (run && Math.abs(run.y - y) < size && left - run.right < COLUMN_GAP * size) {
      run.str += (space || (!drawsSpaces && left - run.right > size / 4 ? ' ' : '')) + character;
      run.right = Math.max(run.right, right);
    } else {
      runs.push({ str: character, left, right, y, size });
    }
    space = '';
  }
  library.FPDFText_ClosePage(text);
  return runs.map(({ str, left, right, y, size }) => ({
    str,
    dir: 'ltr',
    transform: [size, 0, 0, size, left, y],
    width: right - left,
    height: size,
  }));
}
