import { isUtf8 } from 'node:buffer';
import { ToolError } from '@deskhand/api';
import { countMatches, hasAt, NO_BYTES, UTF16BE, UTF16LE, UTF8, type Codec } from './codec';
import { findCodec } from './find-codec';

/** How a file's text is stored. */
export interface Storage {
  readonly codec: Codec;
  /** The BOM that the file starts with; may be empty. */
  readonly bom: Buffer;
}

/** Text or binary is decided by this much of the start. */
const SNIFF_BYTES = 8192;
const MAX_CONTROL_SHARE = 0.03;
const BOMS: readonly (readonly [string, Buffer])[] = [
  ['utf-32le', Buffer.of(0xff, 0xfe, 0, 0)],
  ['utf-32be', Buffer.of(0, 0, 0xfe, 0xff)],
  ...[UTF8, UTF16LE, UTF16BE].map(({ name, bom }) => [name, bom] as const),
];

/** `bytes` is the file, or its start cut by {@link wholeCharacters}. A given `encoding` is believed. */
export async function detect(bytes: Buffer, encoding?: string): Promise<Storage> {
  const marked = BOMS.find(([, bom]) => hasAt(bytes, 0, bom))?.[0];
  // "utf-16" names no byte order, so the BOM's counts.
  const leavesOrderOpen =
    encoding !== undefined && marked?.replace(/-|[lb]e$/g, '') === encoding.toLowerCase().replace('-', '');
  const label = leavesOrderOpen ? marked : (encoding ?? marked);
  const codec = label === undefined ? await detectUnmarked(bytes) : await findCodec(label);
  return { codec, bom: hasAt(bytes, 0, codec.bom) ? codec.bom : NO_BYTES };
}

async function detectUnmarked(bytes: Buffer): Promise<Codec> {
  const start = bytes.subarray(0, SNIFF_BYTES);
  if (!start.includes(0)) {
    if (isUtf8(bytes)) return UTF8;
    if (countMatches(start.toString('latin1'), /[\x01-\x06\x0e-\x19\x1c-\x1f]/g) <= start.length * MAX_CONTROL_SHARE) {
      return detectAsciiBased(bytes);
    }
  }
  const wide = unmarkedUtf16(start);
  if (wide) return wide;
  throw new ToolError(
    'The file holds NUL or control bytes, so it is taken as binary. If it is text after all, pass its encoding.',
    {
      code: 'BINARY',
    },
  );
}

/** UTF-8, or the likeliest older encoding, for any stretch of a text file whose line breaks are single bytes. */
export async function detectAsciiBased(bytes: Buffer): Promise<Codec> {
  return isUtf8(bytes) ? UTF8 : (await import('./guess')).guessEncoding(bytes);
}

function unmarkedUtf16(start: Buffer): Codec | undefined {
  if (start.length % 2 !== 0) return undefined;
  return [UTF16LE, UTF16BE].find((codec) => {
    const text = codec.decode(start).replace(/[\ud800-\udbff]$/, '');
    if (/[\0-\x08\x0e-\x1a\x7f-\x9f\p{Surrogate}\p{Private_Use}\p{Unassigned}]/u.test(text)) return false;
    const ascii = countMatches(text, /[\t-~]/g);
    return ascii >= 2 && (ascii >= text.length / 2 || text.includes('\n'));
  });
}

/** Trims a sample cut out of a larger file, so that a split UTF-8 character does not make it look like another encoding. */
export function wholeCharacters(sample: Buffer): Buffer {
  if (sample.subarray(0, SNIFF_BYTES).includes(0)) return sample;
  for (let cut = 0; cut < 4; cut++) {
    const trimmed = sample.subarray(0, sample.length - cut);
    if (isUtf8(trimmed)) return trimmed;
  }
  return sample;
}
