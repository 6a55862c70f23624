/** What the agent has been shown of one session. Positions are bytes of its output. */
export class Reading {
  /** Where `read_process_output` goes on. */
  position = 0;
  /** How far those reads have got, which passes `position` by the part of an unfinished line that they showed. */
  shown = 0;
  /** How far replies of any tool have shown the output, with nothing left out. */
  seen = 0;
  /** The last read left lines for the next, which therefore has no reason to wait. */
  paging = false;
  /** A later `wait_for` is about something new. */
  matchedUpTo = 0;
  /** The rows of the last full screen that was shown. */
  rows: readonly string[] | undefined;
  /** The agent was last told that the process is live, so its end is news. */
  believedLive = false;
  /** Advice is given once. */
  readonly hints = new Set<string>();

  /** A read returns at once if there is output past this. */
  get newFrom(): number {
    return this.paging ? this.shown : Math.max(this.shown, this.seen);
  }

  noteShown(from: number, to: number): void {
    if (from <= Math.max(this.seen, this.shown)) this.seen = Math.max(this.seen, to);
  }
}
