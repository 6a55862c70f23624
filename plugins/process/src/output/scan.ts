import { NEWLINE } from './bytes';
import type { Pattern } from './pattern';
import type { Transcript } from './transcript';

/** How far back a pattern sees, so that it matches text that came in pieces. */
const OVERLAP_BYTES = 4096;

/** Looks for a pattern in output as it comes, a block at a time. */
export class PatternScan {
  scanned: number;

  constructor(
    private readonly output: Transcript,
    private readonly pattern: Pattern,
    private readonly from: number,
  ) {
    this.scanned = from;
  }

  get isBehind(): boolean {
    return this.scanned < this.output.size;
  }

  /** Whether the next block has a match. */
  step(): boolean {
    if (!this.isBehind) return false;
    const { output, scanned } = this;
    const overlap = output.startOfLineAt(Math.max(0, scanned - OVERLAP_BYTES), OVERLAP_BYTES);
    let { lines, end } = output.slice(Math.max(this.from, overlap, output.keptBefore(scanned + 1)), output.size);
    if (end <= scanned) ({ lines, end } = output.slice(scanned, output.size));
    this.scanned = end;
    return this.pattern.test(lines.join('\n') + (output.read(end - 1, end)[0] === NEWLINE ? '\n' : ''));
  }
}
