import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { StartError } from '../start-error';

export interface ConfigText {
  readonly text: string;
  /** Stores new text the way the file was stored. */
  encode(text: string): Buffer;
}

/** Reads a config file as editors save it: UTF-8 or UTF-16, with or without a BOM. */
export function readConfigText(file: string): ConfigText {
  const bytes = readFileSync(file);
  const bigEndian = (bytes[0] === 0xfe && bytes[1] === 0xff) || bytes[0] === 0;
  const wide = bigEndian || (bytes[0] === 0xff && bytes[1] === 0xfe) || bytes[1] === 0;
  const encoding = wide ? 'utf16le' : 'utf8';
  const swap = (buffer: Buffer) => (bigEndian && buffer.length % 2 === 0 ? buffer.swap16() : buffer);
  const decoded = swap(bytes).toString(encoding);
  if (!wide && !isUtf8(bytes)) {
    throw new StartError(`${file}:${lineAt(decoded, decoded.indexOf('\uFFFD'))}: not UTF-8. Save the file as UTF-8.`);
  }
  const bom = decoded.startsWith('\uFEFF') ? '\uFEFF' : '';
  return { text: decoded.slice(bom.length), encode: (text) => swap(Buffer.from(bom + text, encoding)) };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** The line on which a dotted key is set, in JSON or YAML. */
export function lineOfKey(text: string, key: string): number {
  const find = (name: string, from: number) => {
    const escaped = name.replace(/[^\w]/g, '\\$&');
    const pattern = new RegExp(`(?<=^[ \\t]*|[{,]\\s*)["']?${escaped}["']?\\s*:`, 'gm');
    pattern.lastIndex = from;
    return pattern.exec(text)?.index;
  };
  return lineAt(text, find(key, 0) ?? key.split('.').reduce((from, part) => find(part, from) ?? from, 0));
}
