import { relationshipsOf } from '../../ooxml/relationships';
import type { XmlElement } from '../../ooxml/xml';
import type { TextPart, WordDocument } from '../document';
import { authorOf } from '../elements';
import { Numbering } from '../numbering';
import { BlockMarkdown, type BlockContext } from './block-markdown';
import { commentedTexts } from './revisions';

const NOTE_PREFIXES: Record<string, string> = { 'w:footnote': '', 'w:endnote': 'e', 'w:comment': 'c' };

/** The body, then headers and footers, then notes and comments as Markdown footnotes. */
export function documentMarkdown(document: WordDocument, showsChanges: boolean): string {
  const labels = new NoteLabels();
  const shared = {
    styles: document.styles,
    showsChanges,
    numbering: new Numbering(document.related('numbering')),
    noteLabel: (reference: XmlElement) => labels.of(reference),
  };
  const commented = showsChanges ? commentedTexts(document.body) : new Map<string | undefined, string>();
  const sections = document.textParts.flatMap((part) => {
    const relationships = relationshipsOf(document.parts, part.source.name);
    return sectionsOf(
      part,
      { ...shared, targets: new Map(relationships.map(({ id, target }) => [id, target])) },
      commented,
    );
  });
  // The sections of a document often have the same header.
  return [...new Set(sections)].filter(Boolean).join('\n\n');
}

function sectionsOf(
  { kind, root }: TextPart,
  context: BlockContext,
  commented: ReadonlyMap<string | undefined, string>,
): string[] {
  const markdown = (container: XmlElement) => new BlockMarkdown(context).of(container);
  if (kind === 'body') return [markdown(root)];
  if (kind === 'header' || kind === 'footer') {
    const text = markdown(root);
    return [text && `[${kind === 'header' ? 'Header' : 'Footer'}]\n${text}`];
  }
  return root.children.map((note) => {
    const text = markdown(note).replace(/\n(?!\n)/g, '\n    ');
    const subject = commented
      .get(note.attributes['w:id'])
      ?.trim()
      .replace(/(?<=^.{40}).{2,}(?=.{40}$)/su, '…');
    const author = kind === 'comments' ? `Comment by ${authorOf(note)}${subject ? ` on "${subject}"` : ''}: ` : '';
    return text && `[^${context.noteLabel(note)}]: ${author}${text}`;
  });
}

/** Numbers each kind of note in order of appearance, as Word does. */
class NoteLabels {
  private readonly numbers = new Map<string, Map<string | undefined, number>>();

  /** Takes a note, or a reference to one. */
  of({ name, attributes: { 'w:id': id } }: XmlElement): string {
    const kind = name.replace(/Reference$/, '');
    const numbers = this.numbers.get(kind) ?? new Map<string | undefined, number>();
    this.numbers.set(kind, numbers);
    if (!numbers.has(id)) numbers.set(id, numbers.size + 1);
    return `${NOTE_PREFIXES[kind] ?? ''}${numbers.get(id)}`;
  }
}
