import type { ChangeResult, ResolvedPath } from '@deskhand/api';

/** A path as the agent wrote it, except that `~` is spelled out, so that nobody wonders where a file went. */
function shown(path: ResolvedPath): string {
  return path.given.startsWith('~') ? path.absolute : path.given;
}

/** The reply to a change: a sentence about its paths, then the notes. */
export function changeReply(
  { paths, notes }: ChangeResult,
  sentence: (...paths: string[]) => string,
  moreNotes: readonly string[] = [],
): string {
  return [sentence(...paths.map(shown)), ...notes, ...moreNotes].join('\n');
}
