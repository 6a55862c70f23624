import { COLUMNS, ROWS } from '../channel/screen';
import type { Session } from '../session/session';

/** The screen of a full-screen program, whose output makes no sense as lines. */
export async function screenOf(
  { channel, output, reading }: Session,
  onlyChanges = false,
): Promise<string | undefined> {
  if (!channel.screen) return undefined;
  await channel.drain();
  const before = reading.rows;
  reading.rows = undefined;
  if (!channel.screen.isFullScreen) return undefined;
  const { text, row, column } = channel.screen.render();
  const rows = (reading.rows = output.masked(text).split('\n'));
  reading.noteShown(0, output.size);

  const heading = `Screen ${COLUMNS}x${ROWS}, cursor at row ${row}, column ${column}`;
  const whole = `[${heading}]\n${rows.join('\n')}`;
  if (!onlyChanges || !before) return whole;
  const changed = Array.from({ length: ROWS }, (_, index) => index)
    .filter((index) => (rows[index] ?? '') !== (before[index] ?? ''))
    .map((index) => `${index + 1}: ${rows[index] ?? ''}`.trimEnd());
  if (changed.length === 0) return `[${heading}; no row changed]`;
  const changes = [`[${heading}; only the rows that changed]`, ...changed].join('\n');
  // After a scroll nearly every row has changed.
  return changed.length > ROWS / 2 && changes.length > whole.length ? whole : changes;
}
