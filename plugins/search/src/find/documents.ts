import { anyFormatFor, errorMessage, formatContext, isTextFormat, type Format, type Passage } from '@deskhand/api';
import type { Query } from '../query';
import type { Source } from '../results';
import { decodeFile } from './decode';
import type { Job } from './job';
import { matchArguments, searchText } from './match';
import { readingsOf } from './readings';

const MAX_PLACES_NAMED = 3;
const MAX_REASON_LENGTH = 160;

/** Returns the files that are plain text too and had no hit, whose source is still to be searched. */
export async function searchDocuments(job: Job, paths: readonly string[]): Promise<string[]> {
  const left: string[] = [];
  for (const path of paths) {
    const format = anyFormatFor(job.services.formats, path);
    if (!format || job.signal.aborted) continue;
    const before = job.results.matches;
    try {
      const passages = !format.textless && (await passagesOf(job, format, path));
      if (passages) await searchPassages(job, path, passages);
      else if (!isTextFormat(format)) job.skipped.add('binary', path, { isFolder: false });
    } catch (error) {
      job.skipped.add('unreadable', path, { reason: errorMessage(error).slice(0, MAX_REASON_LENGTH) });
    }
    if (isTextFormat(format) && job.results.matches === before) left.push(path);
  }
  return left;
}

/** Text files are wrapped too. Their lines are one passage with no location. */
export async function searchWrappedText(job: Job, path: string): Promise<boolean> {
  const document = await decodeFile(job, path).catch(() => undefined);
  if (document) await searchPassages(job, path, [{ location: '', text: document.text }]);
  return document !== undefined;
}

/** What makes ripgrep list the files that may hold a plain phrase across lines. Nothing for any other pattern. */
export function wrappedPhraseArguments({ pattern, literalSearch, multiline }: Query): string[] | undefined {
  if (multiline || !pattern.trim().includes(' ') || (!literalSearch && /[\\*+?()|[\]{}^$]/.test(pattern)))
    return undefined;
  // A few dozen characters tell the files apart, and keep the regex small.
  const words = pattern.slice(0, 60).match(/[\p{L}\p{N}]+/gu) ?? [];
  const regex = words.map((word) => Array.from(word).join(String.raw`(?:[-\xad]\s*)?`)).join(String.raw`[\W_]+`);
  return words.length > 1 ? ['--files-with-matches', '--multiline', '--ignore-case', `--regexp=${regex}`] : undefined;
}

async function passagesOf({ scope, services: { files }, signal }: Job, format: Format, path: string) {
  const handler = await format.load();
  const context = formatContext(files, { given: path, absolute: scope.absolute(path) }, signal);
  return handler.passages?.(await files.read(scope.real(path), format.maxBytes), context);
}

async function searchPassages(job: Job, path: string, passages: readonly Passage[]): Promise<void> {
  const unread = passages.filter((passage) => passage.unread).map(({ location, unread }) => `${location}: ${unread}`);
  const more = unread.length > MAX_PLACES_NAMED ? ` and ${unread.length - MAX_PLACES_NAMED} more` : '';
  if (unread.length > 0)
    job.skipped.add('unread', path, { reason: unread.slice(0, MAX_PLACES_NAMED).join('; ') + more });
  else if (passages.every(({ text }) => text.trim() === '')) job.skipped.add('unread', path, { reason: 'no text' });

  const readings = await readingsOf(passages, job.query);
  let source: Source | undefined;
  let lastLine: unknown;
  const text = readings.map((reading) => reading.text).join('\n');
  await searchText(job, text, matchArguments(job.query, 0), (number, column, row) => {
    const { line, ownBytes = 0 } = readings[number - 1] ?? {};
    // A match that starts on a later line belongs to that line.
    if (!line || line === lastLine || column > ownBytes) return;
    lastLine = line;
    if (source?.location !== line.location) source = { path, location: line.location };
    job.add(source, line.number, true, row);
  });
}
