import type { Query } from '../query';
import { ROW_FORMAT, RowReader, type RowSink } from '../ripgrep/row-reader';
import { ripgrep } from '../ripgrep/run';
import type { Job } from './job';

/** What makes ripgrep print the rows of a query. */
export function matchArguments(query: Query, contextLines: number): string[] {
  const isFixed = query.literalSearch && !query.multiline;
  return [
    ...ROW_FORMAT,
    '--crlf',
    query.ignoreCase ? '--ignore-case' : '--case-sensitive',
    ...(isFixed ? ['--fixed-strings'] : []),
    ...(query.wholeWord ? ['--word-regexp'] : []),
    ...(query.multiline ? ['--multiline', '--multiline-dotall'] : []),
    // Look-around and back-references need PCRE2. Other patterns keep the default engine and its clearer errors.
    ...(!query.literalSearch && /\(\?<?[=!]|\\[1-9]/.test(query.pattern) ? ['--engine=auto'] : []),
    `--context=${contextLines}`,
    ...spellings(query).map((pattern) => `--regexp=${query.multiline ? acrossLines(pattern, query) : pattern}`),
  ];
}

/** ripgrep holds all of a file's output until the file ends. One match over the limit shows that there are more. */
export function fileArguments({ query, limit }: Job): string[] {
  return [...matchArguments(query, query.contextLines), `--max-count=${limit + 1}`];
}

export const encodingArguments = ({ encoding }: Query) => (encoding ? [`--encoding=${encoding}`] : []);

/** "é" is stored as one character or as two. Where that would change what a regex means, it is left as it is. */
function spellings({ pattern, literalSearch }: Query): string[] {
  if (!literalSearch && /\[|\(\?P?<|\\[1-9]|[^\0-\x7f][?*+{]/.test(pattern)) return [pattern];
  return [...new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')])];
}

/** A line break in the pattern matches CRLF too. */
function acrossLines(pattern: string, { literalSearch }: Query): string {
  const regex = literalSearch ? pattern.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&') : pattern;
  return regex.replace(/\\[^n]|\[\^?\]?(?:\\.|[^\]\\])*\]|(\\n|\r?\n)/gs, (token, lineBreak?: string) =>
    lineBreak ? String.raw`(?:\r?\n)` : token,
  );
}

/** Hands text to ripgrep, so that one engine decides what matches and no pattern ever runs in the server. */
export function searchText({ signal }: Job, text: string, args: readonly string[], row: RowSink['row']): Promise<void> {
  const reader = new RowReader({ row });
  return ripgrep({ args: [...args, '--text', '-'], input: text, signal, onOutput: (chunk) => reader.push(chunk) });
}
