import type { Files } from '@deskhand/api';

/** The text with `\n` for each line ending, since the parsers count only those. */
export async function decodeSource(files: Files, bytes: Uint8Array): Promise<string> {
  const { text } = await files.decode(bytes);
  return text.replaceAll(text.includes('\n') ? '\r\n' : '\r', '\n');
}

/** One short line, so that what a file holds cannot pass for a row of the reply. */
export function oneLine(text: string, maxLength: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}
