import type { ContentText } from 'pdfmake/interfaces';
import type { Shared } from './column';
import { languageOf } from './language';
import type { Style } from './styles';

const TAB_WIDTH = 4;
/** Text in a font that rises higher, as CJK fonts do, is lifted to stay level with the cell beside it. */
const USUAL_ASCENT = 0.93;
/** Scripts that put no space between words, so that a line break in the source stands for nothing. */
const UNSPACED = '[\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\uff01-\\uff60]';
const BREAK_IN_UNSPACED = new RegExp(`(?<=${UNSPACED})\\n(?=${UNSPACED})`, 'gu');

/** Inline text that is being gathered, with white space collapsed as in HTML. */
export class Paragraph {
  private readonly spans: { text: string; readonly style: Style }[] = [];

  add(source: string, style: Style): void {
    let text = style.preformatted
      ? expandTabs(source)
      : source.replace(BREAK_IN_UNSPACED, '').replace(/[ \t\r\n\f]+/g, ' ');
    if (!style.preformatted && /[ \n]$/.test(this.spans.at(-1)?.text ?? ' ')) text = text.replace(/^ /, '');
    if (text) this.spans.push({ text, style });
  }

  breakLine(style: Style): void {
    this.spans.push({ text: '\n', style });
  }

  /** Empties the paragraph. Code comes as one block a line, since the time to lay out a block grows with its square. */
  take({ fonts, language: surrounding }: Shared): ContentText[] {
    const spans = this.spans.splice(0);
    const [first] = spans;
    const last = spans.at(-1);
    if (!first || !last) return [];
    last.text = last.text.replace(last.style.preformatted ? /\n$/ : / $/, '');
    const language = languageOf(spans.map(({ text }) => text).join(''), surrounding);
    let line: ContentText[] = [];
    const lines = [line];
    let lift = 0;
    for (const { text, style } of spans) {
      const {
        bold: _bold,
        italics: _italics,
        mono: _mono,
        alignment: _alignment,
        preformatted,
        lineSpacing,
        ...rest
      } = style;
      (preformatted ? text.split('\n') : [text]).forEach((part, index) => {
        if (index > 0) lines.push((line = []));
        for (const { text: run, font, face } of fonts.split(part || (preformatted ? ' ' : ''), style, language)) {
          lift = Math.max(lift, (face.ascent - USUAL_ASCENT) * style.fontSize);
          const lineHeight = lineSpacing / face.lineHeight;
          line.push({ ...rest, text: run, font, lineHeight, preserveLeadingSpaces: preformatted ?? false });
        }
      });
    }
    const lifted = lift > 0 && lines.length === 1 && { marginTop: -lift, marginBottom: lift };
    return lines
      .filter((runs) => runs.length > 0)
      .map((text) => ({ text, alignment: first.style.alignment, ...lifted }));
  }
}

function expandTabs(code: string): string {
  if (!code.includes('\t')) return code;
  return code.replace(/([^\t\n]*)(\t|\n|$)/g, (whole, before: string, end: string) =>
    end === '\t' ? before + ' '.repeat(TAB_WIDTH - (before.length % TAB_WIDTH)) : whole,
  );
}
