import { anyFormatFor, formatFor, isTextFormat, type Format } from '@deskhand/api';
import type { Source } from '../results';
import { RowReader } from '../ripgrep/row-reader';
import { ripgrep } from '../ripgrep/run';
import { searchDocuments } from './documents';
import type { Job } from './job';
import { listFiles, scopePath } from './list-files';
import { fileArguments } from './match';
import { searchDecoded, searchSingleFiles } from './single-files';
import { walkScope, type Walk } from './walks';

/** `.` matches only valid UTF-8, so this lists the files that have a line which is not. */
const LIST_OTHER_ENCODINGS = ['--files-with-matches', '--invert-match', '--regexp=^.*$'];

/** ripgrep reads most files itself. Documents, other encodings and files with a NUL byte are searched apart. */
export async function searchContent(job: Job): Promise<void> {
  job.skipped.patternMatchedNothing = job.scope.filter.include.length > 0;
  await walkScope(job, {
    walk: (walk) => searchWalk(job, walk),
    async linkedFiles(paths) {
      if (paths.length > 0) job.skipped.patternMatchedNothing = false;
      await searchApart(job, paths, new Map());
    },
  });
}

const namesFiles = ({ scope }: Job) => scope.file !== undefined || scope.filter.include.length > 0;

function isReadAsDocument(job: Job, path: string): boolean {
  const { formats } = job.services;
  return Boolean(job.query.documents ? anyFormatFor(formats, path) : namesFiles(job) && formatFor(formats, path));
}

async function searchWalk(job: Job, walk: Walk): Promise<void> {
  const { query, scope, services, skipped } = job;
  const documents = new Set<string>();
  const legacy = new Set<string>();
  const isListed = query.documents || namesFiles(job);
  const meet = (path: string) => {
    const format = anyFormatFor(services.formats, path);
    if (!(format || skipped.patternMatchedNothing) || !scope.accepts(path)) return;
    skipped.patternMatchedNothing = false;
    if (isReadAsDocument(job, path)) documents.add(path);
    else if (format?.viewHint) skipped.add('raw', path, { isFolder: false });
  };
  if (isListed) await listFiles(job, walk, meet);
  // ASCII is the same in those encodings, so only other patterns pay for a second pass.
  if (!query.encoding && /[^\0-\x7f]|\\[pux]/i.test(query.pattern)) {
    const add = (path: string) => documents.has(path) || (scope.accepts(path) && legacy.add(path));
    await listFiles(job, walk, add, [...LIST_OTHER_ENCODINGS, ...typeArguments(job)]);
  }

  const isApart = (path: string) => documents.has(path) || legacy.has(path);
  const { searchedTo, hitRawView } = await searchPlainFiles(job, walk, isApart);
  for (const path of [...legacy].sort()) await searchDecoded(job, path);
  const binaries = [...walk.log.binaries].filter((path) => !isApart(path) && scope.accepts(path));
  await searchApart(job, [...documents, ...binaries].sort(), searchedTo);

  // Finding the files that have a better view takes another walk, which a search of source code is spared.
  const mayMissText = hitRawView || job.results.matches === 0 || skipped.has('document');
  if (!isListed && mayMissText && services.formats.some((format) => format.viewHint)) {
    await listFiles(job, walk, meet, ['--files']);
  }
}

/** `searchedTo` has the last line that was shown of each file in which ripgrep then met a NUL. */
async function searchApart(job: Job, paths: readonly string[], searchedTo: Map<string, number>): Promise<void> {
  const documents: string[] = [];
  const others: string[] = [];
  for (const path of paths) {
    const format = formatFor(job.services.formats, path);
    if (isReadAsDocument(job, path)) documents.push(path);
    else if (!format || isTextFormat(format)) others.push(path);
    else job.skipped.add(format.textless ? 'binary' : 'document', path, { isFolder: false });
  }
  await searchSingleFiles(job, [...others, ...(await searchDocuments(job, documents))], searchedTo);
}

/** Documents are left out by type, since some hold no NUL and would pass for searched. The log then names them. */
function typeArguments(job: Job): string[] {
  if (namesFiles(job)) return job.scope.typeArguments();
  const { formats } = job.services;
  const isBinary = (format: Format | undefined) => format && !isTextFormat(format);
  const extensions = formats
    .flatMap((format) => format.extensions)
    .filter((extension) => /^[\w.]+$/.test(extension) && isBinary(anyFormatFor(formats, extension)))
    .flatMap((extension) => [extension, extension.toUpperCase()]);
  if (extensions.length === 0) return [];
  return [...extensions.map((extension) => `--type-add=document:*${extension}`), '--type-not=document'];
}

async function searchPlainFiles(job: Job, { starts, log }: Walk, isApart: (path: string) => boolean) {
  const { query, scope, services, signal } = job;
  const searchedTo = new Map<string, number>();
  let hitRawView = false;
  let source: Source | undefined;
  let lastLine = 0;
  const stoppedAtNul = (path: string) => {
    searchedTo.set(path, lastLine);
    log.binaries.add(path);
  };
  const reader = new RowReader({
    file(printed) {
      const path = scopePath(printed);
      source = scope.accepts(path) && !isApart(path) ? { path } : undefined;
      hitRawView ||= Boolean(anyFormatFor(services.formats, path)?.viewHint);
      lastLine = 0;
    },
    row: (line, column, text) => source && job.add(source, (lastLine = line), column > 0, text),
    binary: () => source && stoppedAtNul(source.path),
  });
  await ripgrep({
    args: [
      ...fileArguments(job),
      ...(query.encoding ? [`--encoding=${query.encoding}`] : []),
      ...typeArguments(job),
      '--debug',
      '--no-mmap',
      ...scope.walkArguments(starts),
    ],
    cwd: scope.folder,
    signal,
    onMessage: (line) => log.hear(line),
    onOutput: (chunk) => reader.push(chunk),
  });
  if (scope.file && reader.endedInRemark) stoppedAtNul(scope.file);
  return { searchedTo, hitRawView };
}
