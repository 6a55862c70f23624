import { describeGap, type Room, type Transcript } from './transcript';

/** A range of output, or its head and tail with a note on how to get the rest. */
export function excerpt(output: Transcript, from: number, to: number, room: Room): { text: string; whole: boolean } {
  const all = output.head(from, to, room);
  const { gap } = output;
  const dropped = gap && gap.to > from ? `\n${describeGap(gap)}` : '';
  if (all.end >= to && !dropped) return { text: all.lines.join('\n'), whole: true };

  const bytes = Math.floor(room.bytes / 2);
  const head = output.head(from, Math.min(to, dropped && gap ? gap.from : to), {
    lines: Math.ceil(room.lines / 2),
    bytes,
  });
  const tail = output.tail(head.end, to, { lines: Math.max(1, Math.floor(room.lines / 2)), bytes });
  const total = output.lineAt(to - 1) - output.lineAt(from) + 1;
  const shown = Math.min(total, head.lines.length + tail.lines.length);
  const text = [
    ...head.lines,
    `[… ${tail.start - head.end} bytes not shown …]`,
    ...tail.lines,
    '',
    `⚠️ Output truncated: showing ${shown} of ${total} lines (${total - shown} hidden). ` +
      `For the rest use read_process_output with ${addressOf(output, head.end)}, or with a filter.${dropped}`,
  ].join('\n');
  return { text, whole: false };
}

/** The arguments of `read_process_output` that start at a position. */
export function addressOf(output: Transcript, position: number): string {
  const line = output.lineAt(position);
  const column = position - output.startOf(line);
  return column > 0 || line === 0 ? `offset: ${line}, column: ${column}` : `offset: ${line}`;
}
