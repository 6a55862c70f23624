import { ToolError } from '@deskhand/api';
import { NOT_XML, textTag } from '../ooxml/markup';
import { codePointName } from '../wording';

/** The inside of a run. Word shows a tab or a line break only if it is an element. */
export function runContent(text: string, prefix = 'w:'): string {
  const markup = (part: string) => {
    if (part === '\t') return `<${prefix}tab/>`;
    return part === '\n' ? `<${prefix}br/>` : part && textTag(`${prefix}t`, part);
  };
  return text
    .split(/([\t\n])/)
    .map(markup)
    .join('');
}

/** The text with `\n` for every line ending. Throws if a Word file cannot hold it. */
export function storableText(text: string, argument: string): string {
  const index = text.search(NOT_XML);
  if (index < 0) return text.replace(/\r\n?/g, '\n');
  const code = codePointName(text.charCodeAt(index));
  const line = text.slice(0, index).split('\n').length;
  throw new ToolError(`${argument} has the character ${code} in line ${line}, which a DOCX cannot hold. Remove it.`);
}
