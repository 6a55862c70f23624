import { ToolError, type FormatEditRequest } from '@deskhand/api';
import type { TextPart } from '../document';

interface PartEdit {
  readonly part: TextPart;
  readonly count: number;
}

export interface Applied {
  readonly count: number;
  readonly lines: readonly string[];
}

/** Applies all the edits, or those of the body alone, whichever has the expected number. `undefined` if none match. */
export function applyCounted<T extends PartEdit>(
  all: readonly T[],
  { expectedReplacements: expected, replaceAll }: FormatEditRequest,
  apply: (edit: T) => string[],
): Applied | undefined {
  const edits = all.filter(({ count }) => count > 0);
  const [first, ...others] = edits;
  if (!first) return undefined;
  const total = edits.reduce((sum, { count }) => sum + count, 0);
  if (total === expected || replaceAll) return { count: total, lines: edits.flatMap(apply) };
  if (first.part.kind === 'body' && first.count === expected) {
    return {
      count: expected,
      lines: [...apply(first), `Only the body was changed. Also found, and left: ${places(others)}.`],
    };
  }
  throw new ToolError(
    `Expected ${expected} occurrence(s) but found ${total}. They are: ${places(edits)}. Add the words around the one that you mean, or set expected_replacements to ${total}.`,
  );
}

function places(edits: readonly PartEdit[]): string {
  const counts = new Map<string, number>();
  for (const { part, count } of edits) counts.set(part.kind, (counts.get(part.kind) ?? 0) + count);
  return Array.from(counts, ([kind, count]) => `${count} in the ${kind}`).join(', ');
}
