import { countMatches, REPLACEMENT, UTF8, type Codec } from './codec';
import { doubleByteGuesses } from './guess-double-byte';
import { singleByteGuesses } from './guess-single-byte';
import { legacyCodec } from './legacy-codec';

const SAMPLE_BYTES = 2048;
/** How much of the plain text around other bytes goes into the sample. */
const CONTEXT_BYTES = 4;

/** The likeliest encoding of text that is not valid UTF-8. A wrong guess misreads, but an edit still keeps each byte. */
export function guessEncoding(bytes: Buffer): Codec {
  const sample = tellingParts(bytes);
  if (isDamagedUtf8(sample)) return UTF8;
  const guesses = [...singleByteGuesses(sample), ...doubleByteGuesses(sample)];
  return legacyCodec(guesses.reduce((best, guess) => (guess.score > best.score ? guess : best)).name);
}

/** The stretches around bytes that are not ASCII, which in source code may be few and far from the start. */
function tellingParts(bytes: Buffer): Buffer {
  const parts: Buffer[] = [];
  let size = 0;
  for (let at = 0, taken = 0; at < bytes.length && size < SAMPLE_BYTES; at++) {
    if ((bytes[at] ?? 0) < 0x80) continue;
    const start = Math.max(taken, at - CONTEXT_BYTES);
    for (let plain = 0; at < bytes.length && plain < CONTEXT_BYTES && at - start < SAMPLE_BYTES; at++) {
      plain = (bytes[at] ?? 0) < 0x80 ? plain + 1 : 0;
    }
    parts.push(bytes.subarray(start, at));
    size += at - start;
    taken = at--;
  }
  return Buffer.concat(parts);
}

/** Older encodings form valid two-byte sequences by chance, but seldom more often than invalid ones. */
function isDamagedUtf8(sample: Buffer): boolean {
  const text = sample.toString();
  const invalid = text.split(REPLACEMENT).length - 1;
  const valid = countMatches(text, /[^\0-\x7f\ufffd]/gu);
  return valid >= 2 * invalid || countMatches(text, /[\u00c0-\u00ff\u2010-\u2026]/g) >= invalid;
}
