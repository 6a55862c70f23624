import { errorCode, errorMessage, formatContext, formatFor, type Passage } from '@deskhand/api';
import { listFiles, scopePath } from './list-files';
import { splitFilePattern } from './names';
import type { Source } from './results';
import { ripgrep } from './ripgrep';
import { ROW_FORMAT, RowReader, type RowSink } from './row-reader';
import type { Search } from './search';

export const MAX_DECODED_FILE_BYTES = 20_000_000;
/** `.` matches only valid UTF-8, so this lists the files that have a line which is not. */
const LIST_OTHER_ENCODINGS = ['--files-with-matches', '--invert-match', '--regexp=^.*$'];

/**
 * ripgrep reads most files itself. The text of documents and of files in legacy encodings is handed to it, so that
 * one engine decides what matches and no pattern ever runs in the server.
 */
export async function searchContent(search: Search): Promise<void> {
  const { query, scope, services, signal } = search;
  const mayNameDocuments = scope.file !== undefined || splitFilePattern(query.filePattern).include.length > 0;
  const documents = new Set<string>();
  const legacy = new Set<string>();
  const hasFormat = (path: string) => formatFor(services.formats, path) !== undefined;
  if (mayNameDocuments) await listFiles(search, (path) => documents.add(path), { only: hasFormat });
  // ASCII is the same in those encodings, so only other patterns pay for a second pass.
  if (!query.encoding && /[^\0-\x7f]|\\[pux]/i.test(query.pattern)) {
    const args = [...LIST_OTHER_ENCODINGS, ...scope.typeArguments()];
    await listFiles(search, (path) => legacy.add(path), { args, only: (path) => !hasFormat(path) });
  }

  await searchPlainFiles(search, (path) => documents.has(path) || legacy.has(path));
  for (const path of [...documents, ...legacy].sort()) {
    if (signal.aborted) return;
    await (documents.has(path) ? searchDocument(search, path) : searchLegacyFile(search, path)).catch((error) => {
      if (errorCode(error) !== 'BINARY') search.skipped.add('unreadable', path, errorMessage(error));
    });
  }
}

function matchArguments({ query, limit }: Search, contextLines: number): string[] {
  return [
    ...ROW_FORMAT,
    '--crlf',
    query.ignoreCase ? '--ignore-case' : '--case-sensitive',
    ...(query.literalSearch ? ['--fixed-strings'] : []),
    // Look-around and back-references need PCRE2. Other patterns keep the default engine and its clearer errors.
    ...(!query.literalSearch && /\(\?<?[=!]|\\[1-9]/.test(query.pattern) ? ['--engine=auto'] : []),
    `--context=${contextLines}`,
    // ripgrep holds all of a file's output until the file ends. One match over the limit shows that there are more.
    `--max-count=${limit + 1}`,
    `--regexp=${query.pattern}`,
  ];
}

async function searchPlainFiles(search: Search, isSearchedApart: (path: string) => boolean): Promise<void> {
  const { query, scope, skipped, signal } = search;
  let source: Source | undefined;
  const reader = new RowReader({
    file(printed) {
      const path = scopePath(printed);
      source = scope.accepts(path) && !isSearchedApart(path) ? { path } : undefined;
    },
    row: (line, isMatch, text) => source && search.add(source, line, isMatch, text),
    binary: () => source && skipped.add('binary', source.path),
  });
  const types = scope.typeArguments();
  const hasBeenListed = splitFilePattern(query.filePattern).include.length > 0;
  await ripgrep({
    args: [
      ...matchArguments(search, query.contextLines),
      ...(query.encoding ? [`--encoding=${query.encoding}`] : []),
      // With types, `--debug` would log every other file.
      ...(hasBeenListed ? types : ['--debug']),
      '--no-mmap',
      ...scope.walkArguments(),
    ],
    cwd: scope.folder,
    signal,
    onMessage: (line) => skipped.hear(line),
    onOutput: (chunk) => reader.push(chunk),
  });
  if (scope.file && reader.endedInRemark && !isSearchedApart(scope.file)) skipped.add('binary', scope.file);
}

async function searchLegacyFile(search: Search, path: string): Promise<void> {
  const { files } = search.services;
  const { text } = await files.decode(await files.read(search.scope.real(path), MAX_DECODED_FILE_BYTES));
  const source = { path };
  await searchText(search, text, search.query.contextLines, (line, isMatch, row) =>
    search.add(source, line, isMatch, row),
  );
}

async function searchDocument(search: Search, path: string): Promise<void> {
  const lines = (await passagesOf(search, path)).flatMap(({ location, text }) => {
    const source = { path, location };
    return text.split(/\r\n|[\r\n]/).map((line, index) => ({ source, number: index + 1, text: line }));
  });
  await searchText(search, lines.map(({ text }) => text).join('\n'), 0, (line, isMatch, row) => {
    const origin = lines[line - 1];
    if (origin) search.add(origin.source, origin.number, isMatch, row);
  });
}

async function passagesOf({ scope, services, signal }: Search, path: string): Promise<readonly Passage[]> {
  const format = formatFor(services.formats, path);
  const handler = await format?.load();
  if (!format || !handler?.passages) return [];
  const context = formatContext(services.files, { given: path, absolute: scope.absolute(path) }, signal);
  return handler.passages(await services.files.read(scope.real(path), format.maxBytes), context);
}

function searchText(search: Search, text: string, contextLines: number, row: RowSink['row']): Promise<void> {
  const reader = new RowReader({ row });
  return ripgrep({
    args: [...matchArguments(search, contextLines), '-'],
    input: text.replaceAll('\0', ' '),
    signal: search.signal,
    onOutput: (chunk) => reader.push(chunk),
  });
}
