export const NEWLINE = 0x0a;

const STEP_WORDS = 8;
const STEP_BYTES = 4 * STEP_WORDS;

/** A 1 in each byte of a word that is not a newline. */
function otherBytes(words: Int32Array, index: number): number {
  const word = (words[index] as number) ^ 0x0a0a0a0a;
  return ((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
}

/** Many bytes at a time, since this runs over everything that a process prints. */
export function countNewlines(bytes: Buffer): number {
  const start = Math.min(bytes.length, -bytes.byteOffset & 3);
  const steps = Math.floor((bytes.length - start) / STEP_BYTES);
  let count = steps * STEP_BYTES;
  if (steps > 0) {
    const words = new Int32Array(bytes.buffer, bytes.byteOffset + start, steps * STEP_WORDS);
    for (let i = 0; i < words.length; i += STEP_WORDS) {
      const first =
        otherBytes(words, i) + otherBytes(words, i + 1) + otherBytes(words, i + 2) + otherBytes(words, i + 3);
      const second =
        otherBytes(words, i + 4) + otherBytes(words, i + 5) + otherBytes(words, i + 6) + otherBytes(words, i + 7);
      // The product's top byte is the sum of the four.
      count -= Math.imul(first + second, 0x01010101) >>> 24;
    }
  }
  for (let i = 0; i < start; i++) if (bytes[i] === NEWLINE) count++;
  for (let i = start + steps * STEP_BYTES; i < bytes.length; i++) if (bytes[i] === NEWLINE) count++;
  return count;
}

const continues = (byte: number | undefined) => byte !== undefined && (byte & 0xc0) === 0x80;

/** Without the rest of a UTF-8 character that began earlier. */
export function fromWholeCharacter(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && continues(bytes[start])) start++;
  return start === 0 ? bytes : bytes.subarray(start);
}

/** Without a UTF-8 character that is not complete yet. */
export function toWholeCharacter(bytes: Buffer): Buffer {
  let last = bytes.length - 1;
  while (last > bytes.length - 4 && continues(bytes[last])) last--;
  const lead = bytes[last] ?? 0;
  const needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  return bytes.length - last < needed ? bytes.subarray(0, last) : bytes;
}
