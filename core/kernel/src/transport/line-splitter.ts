const NEWLINE = 0x0a;
const EDGE_BYTES = 512;

export interface LineHandlers {
  line(text: string): void;
  /** A line over the limit, of which only the two ends were kept. */
  oversized(head: string, tail: string): void;
}

/** Cuts a byte stream into lines in linear time, and holds at most `maxBytes` of one. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private size = 0;
  private overflow: { head: Buffer; tail: Buffer } | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly handlers: LineHandlers,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.keep(chunk.subarray(start, end));
      this.finishLine();
      start = end + 1;
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
  }

  /** Also to be called at the end of the stream, whose last line may have no newline. */
  finishLine(): void {
    const { parts, overflow } = this;
    this.parts = [];
    this.size = 0;
    this.overflow = undefined;
    if (overflow) this.handlers.oversized(overflow.head.toString(), overflow.tail.toString());
    else this.handlers.line((parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)).toString());
  }

  private keep(part: Buffer): void {
    this.parts.push(part);
    this.size += part.length;
    if (this.size <= this.maxBytes) return;
    const head = this.overflow?.head ?? Buffer.concat(this.parts, Math.min(EDGE_BYTES, this.size));
    const ends = [...(this.overflow ? [this.overflow.tail] : []), ...this.parts.slice(-EDGE_BYTES).map(lastBytes)];
    this.overflow = { head, tail: lastBytes(Buffer.concat(ends)) };
    this.parts = [];
  }
}

function lastBytes(buffer: Buffer): Buffer {
  return buffer.subarray(-EDGE_BYTES);
}
