import {
  layoutMultilineText,
  layoutSinglelineText,
  PDFTextField,
  type PDFField,
  type PDFFont,
  type PDFForm,
} from '@cantoo/pdf-lib';
import type { Font } from 'fontkit';
import { readAsset } from '../../assets';

const FONT_SIZE = /[\d.]+(?=\s+Tf)/;
/** In points. Smaller text is hard to read. */
const MIN_SIZE = 6;
/** In lines: how far letters reach below the last one. */
const DESCENT = 0.25;

/** Gives a font that has all the letters of a text, if we have one. */
export function fontChooser(form: PDFForm): (text: string) => Promise<PDFFont | undefined> {
  let wider: Promise<PDFFont | undefined> | undefined;
  return async (text) => {
    const letters = Array.from(text.replace(/[\t\n\r]/g, ''), (letter) => letter.codePointAt(0) ?? 0);
    const covers = (known: readonly number[]) => letters.every((letter) => known.includes(letter));
    if (covers(form.getDefaultFont().getCharacterSet())) return form.getDefaultFont();
    const [fontkit, bytes] = await Promise.all([import('fontkit'), readAsset('fonts/Roboto-Regular.ttf')]);
    if (!covers((fontkit.create(bytes) as Font).characterSet)) return undefined;
    form.doc.registerFontkit(fontkit as never);
    // Whole, since a viewer may draw what the next person types in it.
    return (wider ??= form.doc.embedFont(bytes));
  };
}

/** Draws a field's value, smaller if its box would cut it off. Returns whether it fits at a size that can be read. */
export function drawField(field: PDFField, font: PDFFont): boolean {
  field.defaultUpdateAppearances(font);
  if (!(field instanceof PDFTextField) || field.isCombed()) return true;
  const text = field.getText() ?? '';
  const fits = field.acroField.getWidgets().map((widget) => {
    const owner = FONT_SIZE.test(widget.getDefaultAppearance() ?? '') ? widget : field.acroField;
    const appearance = owner.getDefaultAppearance() ?? '';
    const size = Number(FONT_SIZE.exec(appearance)?.[0]);
    const margin = 2 * ((widget.getBorderStyle()?.getWidth() ?? 0) + 1);
    const { width, height } = widget.getRectangle();
    const isTurned = (widget.getAppearanceCharacteristics()?.getRotation() ?? 0) % 180 !== 0;
    const [across, down] = isTurned ? [height, width] : [width, height];
    const bounds = { x: 0, y: 0, width: across - margin, height: down - margin };
    const overflows = (fontSize: number) => {
      const options = { alignment: field.getAlignment(), font, fontSize, bounds };
      if (!field.isMultiline()) return layoutSinglelineText(text, options).line.width > bounds.width;
      const { lines, lineHeight } = layoutMultilineText(text, options);
      return lines.some((line) => line.width > bounds.width) || (lines.length + DESCENT) * lineHeight > bounds.height;
    };
    let fitted = size;
    while (fitted > MIN_SIZE && overflows(fitted)) fitted = Math.max(MIN_SIZE, Math.floor(fitted * 0.9));
    if (fitted < size) owner.setDefaultAppearance(appearance.replace(FONT_SIZE, String(fitted)));
    return !overflows(fitted);
  });
  field.defaultUpdateAppearances(font);
  return fits.every(Boolean);
}
