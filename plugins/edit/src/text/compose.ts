import type { Splice } from '@deskhand/api';
import { applySplices } from './splices';

/**
 * The splices of a first text that do what `earlier` and then `later` do. `middle` is the text between the two steps.
 * Splices that touch become one.
 */
export function composeSplices(
  earlier: readonly Splice[],
  middle: string,
  later: readonly Splice[],
): readonly Splice[] {
  if (earlier.length === 0) return later;
  let shift = 0;
  // Both kinds, by their place in the middle text.
  const spans = [
    ...earlier.map(({ start, end, text }) => {
      const span = { start: start + shift, end: start + shift + text.length, growth: text.length - (end - start) };
      shift += span.growth;
      return span;
    }),
    ...later,
  ].sort((a, b) => a.start - b.start);

  const composed: Splice[] = [];
  let [growth, growthBefore, from, to] = [0, 0, spans[0]?.start ?? 0, 0];
  let inner: Splice[] = [];
  for (const [index, span] of spans.entries()) {
    to = Math.max(to, span.end);
    if ('growth' in span) growth += span.growth;
    else inner.push({ ...span, start: span.start - from, end: span.end - from });
    const next = spans[index + 1];
    if (next && next.start <= to) continue;
    composed.push({ start: from - growthBefore, end: to - growth, text: applySplices(middle.slice(from, to), inner) });
    [growthBefore, from, inner] = [growth, next?.start ?? 0, []];
  }
  return composed;
}
