import { relatedPart, relationshipsOf } from '../ooxml/relationships';
import { parseArea, type Area } from './area';
import { richText } from './strings';
import type { Sheet, Workbook } from './workbook';

export interface Comment {
  readonly area: Area;
  readonly text: string;
}

/** The notes and comments on a sheet's cells. For a thread, the note is only a stand-in for older programs. */
export function commentsOf({ parts }: Workbook, sheet: Sheet): Comment[] {
  const relationships = relationshipsOf(parts, sheet.part);
  const [notes, threads] = ['comments', 'threadedComment'].map((kind) => {
    const part = relatedPart(parts, relationships, kind);
    return part === undefined ? undefined : parts.xml(part);
  });
  const texts = new Map<string | undefined, string>();
  for (const { attributes, children } of threads?.children ?? []) {
    const text = children.find(({ tag }) => /(^|:)text$/.test(tag))?.text ?? '';
    texts.set(attributes.ref, texts.has(attributes.ref) ? `${texts.get(attributes.ref)}\nReply: ${text}` : text);
  }
  for (const note of notes?.find('comment') ?? []) {
    const text = note.child('text');
    if (text && !texts.has(note.attributes.ref)) texts.set(note.attributes.ref, richText(text));
  }
  return [...texts].flatMap(([ref, text]) => {
    const area = parseArea(ref);
    return area ? [{ area, text }] : [];
  });
}
