import type { Splice } from '@deskhand/api';

/** A part that edits have changed: where it was in the first text, and where it is in the latest. */
export interface Region {
  readonly oldStart: number;
  oldEnd: number;
  readonly newStart: number;
  newEnd: number;
}

/** The regions after further splices of the latest text. Those that touch become one. */
export function withSplices(regions: readonly Region[], splices: readonly Splice[]): Region[] {
  const spans = [
    ...regions.map(({ oldStart, oldEnd, newStart: start, newEnd: end }) => ({
      start,
      end,
      grew: end - start - (oldEnd - oldStart),
      grows: 0,
    })),
    ...splices.map(({ start, end, text }) => ({ start, end, grew: 0, grows: text.length - (end - start) })),
  ].sort((a, b) => a.start - b.start);
  const merged: Region[] = [];
  let [grew, grows, reach] = [0, 0, -1];
  for (const span of spans) {
    let region = merged.at(-1);
    if (!region || span.start > reach) {
      merged.push((region = { oldStart: span.start - grew, oldEnd: 0, newStart: span.start + grows, newEnd: 0 }));
    }
    reach = Math.max(reach, span.end);
    region.oldEnd = reach - (grew += span.grew);
    region.newEnd = reach + (grows += span.grows);
  }
  return merged;
}

/** What turns the first text into the latest. */
export function splicesOf(regions: readonly Region[], latest: string): Splice[] {
  return regions.map(({ oldStart: start, oldEnd: end, newStart, newEnd }) => ({
    start,
    end,
    text: latest.slice(newStart, newEnd),
  }));
}
