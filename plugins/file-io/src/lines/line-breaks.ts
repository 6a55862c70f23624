import { hasAt } from '../text/codec';

/** Words per round of counting, few enough that no byte of the running sum overflows. */
const WORDS_PER_ROUND = 255;
/** A search for each break is faster until lines are shorter than this, on average over the sample. */
const SHORT_LINE_BYTES = 56;
const SAMPLE_LINES = 64;

/** Finds the line breaks in blocks of a file, each of which starts at a whole code unit. */
export class LineBreaks {
  constructor(readonly bytes: Buffer) {}

  /** The start of the first break at or after `from`, or -1. */
  next(block: Buffer, from: number): number {
    const unit = this.bytes.length;
    if (unit === 1) return block.indexOf(this.bytes[0] ?? 0, from);
    let at = block.indexOf(this.bytes, from);
    while (at >= 0 && at % unit !== 0) at = block.indexOf(this.bytes, at + 1);
    return at;
  }

  /** The position after the `nth` break, counting from 1. The block must have that many. */
  after(block: Buffer, nth: number): number {
    let position = 0;
    for (let seen = 0; seen < nth; seen++) position = this.next(block, position) + this.bytes.length;
    return position;
  }

  count(block: Buffer): number {
    const unit = this.bytes.length;
    const canCountWords = unit === 1 && block.byteOffset % 4 === 0;
    let total = 0;
    for (let at = this.next(block, 0); at >= 0; at = this.next(block, at + unit)) {
      if (++total >= SAMPLE_LINES && at < total * SHORT_LINE_BYTES && canCountWords) return this.countByWords(block);
    }
    return total;
  }

  ends(block: Buffer): boolean {
    return block.length >= this.bytes.length && hasAt(block, block.length - this.bytes.length, this.bytes);
  }

  private countByWords(block: Buffer): number {
    const words = block.length >> 2;
    let total = countByte(new Int32Array(block.buffer, block.byteOffset, words), this.bytes[0] ?? 0);
    for (let at = this.next(block, words * 4); at >= 0; at = this.next(block, at + 1)) total++;
    return total;
  }
}

/** Counts four bytes at a time. Unlike a call of `indexOf` for each line, it is as fast for short lines as for long. */
function countByte(words: Int32Array, byte: number): number {
  const pattern = Math.imul(byte, 0x01010101);
  let total = 0;
  for (let at = 0; at < words.length;) {
    let sums = 0;
    for (const end = Math.min(words.length, at + WORDS_PER_ROUND); at < end; at++) {
      const word = (words[at] as number) ^ pattern;
      // The top bit of a byte ends up clear only where the byte was zero.
      const nonZero = ((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word;
      sums = (sums + ((~nonZero >>> 7) & 0x01010101)) | 0;
    }
    total += (sums & 0xff) + ((sums >>> 8) & 0xff) + ((sums >>> 16) & 0xff) + (sums >>> 24);
  }
  return total;
}
