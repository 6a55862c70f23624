import { ToolError } from '@deskhand/api';
import { encodeKey, END_OF_INPUT, INTERRUPT } from './keys';
import type { Session } from './session';

/** More lines than this are data rather than typing, and go in one write. */
export const MAX_TYPED_LINES = 500;
/** A terminal in line mode silently drops the rest of a longer line. */
export const MAX_TERMINAL_LINE_BYTES = process.platform === 'darwin' ? 1023 : 4095;

/** The pieces to send, in order: lines, then keys. */
export function piecesOf(session: Session, input: string, keys: readonly string[]): string[] {
  const { screen } = session.channel;
  const enter = screen ? '\r' : '\n';
  const isKey = input === INTERRUPT || input === END_OF_INPUT;
  const text = keys.length > 0 || isKey || input.endsWith('\n') ? input : `${input}\n`;
  const parts = (screen ? text.replaceAll(/\r?\n/g, enter) : text).match(/[\x03\x04]|[^\x03\x04]+/g) ?? [];
  const isData = !screen && text.split('\n', MAX_TYPED_LINES + 1).length > MAX_TYPED_LINES;
  const pieces = isData ? parts : parts.flatMap((part) => part.split(screen ? /(?<=\r)/ : /(?<=\n)/));
  if (screen && pieces.some((piece) => Buffer.byteLength(piece.replace(/\r$/, '')) > MAX_TERMINAL_LINE_BYTES)) {
    throw new ToolError(
      `A terminal cuts lines over ${MAX_TERMINAL_LINE_BYTES} bytes, so nothing was sent. Use shorter lines, a file, or a process without pty.`,
    );
  }
  return [
    ...pieces,
    ...keys.map((key) => encodeKey(key, { enter, applicationKeys: screen?.applicationKeys ?? false })),
  ];
}
