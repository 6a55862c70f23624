import { tag } from '../../ooxml/markup';
import { LIST_LEVELS } from '../numbering';
import { INDENT_STEP, property } from './template';

const BULLETS = ['•', '◦', '▪'];

/** The left edge of the text of a list's items. */
export const listIndent = (level: number) => INDENT_STEP * (level + 2);

/** The numbering part. Each numbered list gets a definition of its own, so that it starts afresh. */
export class Lists {
  private readonly definitions = [levels((level) => levelRule('bullet', BULLETS[level % BULLETS.length] ?? '', 1))];

  /** The paragraph property for the items of a new list. With no `start` it has bullets. */
  add(level: number, start: number | undefined): string {
    const numbered = (at: number) => levelRule('decimal', `%${at + 1}.`, at === level ? (start ?? 1) : 1);
    const id = start === undefined ? 1 : this.definitions.push(levels(numbered));
    return tag('w:numPr', {}, property('w:ilvl', level) + property('w:numId', id));
  }

  /** The definitions, and their instances. `offset` is added to each id. */
  markup(offset = 0): [abstracts: string[], instances: string[]] {
    const ids = this.definitions.map((_, index) => offset + index);
    return [
      ids.map((id) => tag('w:abstractNum', { 'w:abstractNumId': id }, this.definitions[id - offset])),
      ids.map((id) => tag('w:num', { 'w:numId': id + 1 }, property('w:abstractNumId', id))),
    ];
  }
}

const levelRule = (format: string, label: string, start: number) =>
  property('w:start', start) +
  property('w:numFmt', format) +
  property('w:lvlText', label) +
  property('w:lvlJc', 'left');

function levels(ruleOf: (level: number) => string): string {
  const all = Array.from({ length: LIST_LEVELS }, (_, level) => {
    const indent = tag('w:ind', { 'w:left': listIndent(level), 'w:hanging': INDENT_STEP });
    return tag('w:lvl', { 'w:ilvl': level }, ruleOf(level) + tag('w:pPr', {}, indent));
  });
  return property('w:multiLevelType', 'multilevel') + all.join('');
}
