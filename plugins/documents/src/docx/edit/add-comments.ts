import { ToolError } from '@deskhand/api';
import { tag } from '../../ooxml/markup';
import type { XmlSource } from '../../ooxml/xml-source';
import { Definitions } from '../definitions';
import type { WordDocument } from '../document';
import { runContent } from '../run-content';
import { besideRun } from './cuts';
import { runOf } from './paragraphs';
import type { Found, Piece } from './story-text';
import type { Tracker } from './tracker';

/** Attaches a comment to each match. */
export function addComments(
  document: WordDocument,
  source: XmlSource,
  found: readonly Found[],
  text: string,
  tracker: Tracker,
): void {
  const definitions = new Definitions(document);
  const w = document.body.prefix;
  const paragraphs = text.split(/\n{2,}/).map((each) => tag(`${w}p`, {}, tag(`${w}r`, {}, runContent(each, w))));
  const marks = new Map<Piece, { at: number; markup: string }[]>();
  const mark = (piece: Piece, at: number, markup: string) =>
    marks.set(piece, [...(marks.get(piece) ?? []), { at: Math.max(0, at - piece.start), markup }]);
  for (const { story, matches } of found.filter((each) => !each.story.story.isCopy)) {
    for (const match of matches) {
      const pieces = story.textPiecesIn(match);
      const [first, last] = [pieces[0], pieces.at(-1)];
      if (!first || !last) throw new ToolError('A comment needs some text in old_string to attach to.');
      const id = tracker.nextId();
      const element = (name: string) => tag(w + name, { [`${w}id`]: id });
      mark(first, match.start, element('commentRangeStart'));
      mark(last, match.end, element('commentRangeEnd') + tag(`${w}r`, {}, element('commentReference')));
      document.parts.edit(definitions.part('comments'), (root, comments) => {
        const declaration = `xmlns:${w.slice(0, -1)}`;
        const namespace = root.prefix === w ? {} : { [declaration]: document.main.root.attributes[declaration] };
        comments.append(root, tag(`${w}comment`, { ...namespace, ...tracker.signature(id) }, paragraphs.join('')));
      });
    }
  }
  for (const [{ inline }, list] of marks) {
    const { element, text: old } = inline as NonNullable<typeof inline>;
    const run = runOf(element);
    const content = (part: string) => (element.name === 'w:t' ? runContent(part, w) : part && source.markupOf(element));
    const parts = list.map(
      ({ at, markup }, index) => content(old.slice(list[index - 1]?.at ?? 0, at)) + besideRun(source, run, markup),
    );
    source.replace(element, parts.join('') + content(old.slice(list.at(-1)?.at)));
  }
}
