import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Call } from '@deskhand/api';
import type { Pattern } from '../output/pattern';
import { PatternScan } from '../output/scan';
import { InputWatch, type Waiting } from './input-watch';
import type { Session } from './session';

const PROGRESS_EVERY_MS = 2000;
/** Blocking on a read sends no event, so looks follow each other at a growing distance, up to this. */
const MAX_LOOK_PAUSE_MS = 50;
const MIN_LOOK_PAUSE_MS = 0.5;
const SOON_MS = 10;
/** Most commands have ended by then. */
const FIRST_LOOK_MS = 2;
/** With nothing else to go by, an answer that has stopped for this long is taken to be whole. */
const ANSWER_QUIET_MS = 1000;
/** A burst of more than this that stops in mid-line is a full buffer rather than a prompt. */
const BURST_BYTES = 4096;

export type Outcome =
  | { readonly reason: 'match'; readonly end: number }
  | { readonly reason: 'exit' | 'output' | 'quiet' | 'timeout' | 'cancelled' }
  | ({ readonly reason: 'waiting' } & Waiting);

export interface Goal {
  readonly deadline: number;
  /** Only a match, the exit or a process that is stuck on its input ends the wait. */
  readonly patient?: boolean;
  readonly pattern?: { readonly expression: Pattern; readonly from: number } | undefined;
  /** Output past this position ends the wait. */
  readonly outputPast?: number;
  /** An answer followed by silence ends the wait, if the state cannot be known. */
  readonly quietAnswer?: boolean;
}

export async function wait(session: Session, goal: Goal, call: Call): Promise<Outcome> {
  const scan = goal.pattern && new PatternScan(session.output, goal.pattern.expression, goal.pattern.from);
  // A child in the background may yet print what is waited for.
  const wantsOutput = scan !== undefined || goal.outputPast !== undefined;
  const poller = new InputPoller(session, goal);
  for (;;) {
    if (call.signal.aborted) return { reason: 'cancelled' };
    if (scan?.step()) return { reason: 'match', end: scan.scanned };
    const late = performance.now() >= goal.deadline;
    if (scan?.isBehind && !late) {
      await nextTurn();
      continue;
    }
    if (session.exit && (session.outputEnded || !wantsOutput || late)) return { reason: 'exit' };
    if (session.output.size > (goal.outputPast ?? Infinity)) return { reason: 'output' };
    if (late) return (await poller.take({ last: true })) ?? { reason: 'timeout' };
    if (poller.isDue) {
      const outcome = await poller.take({ last: false });
      if (outcome && !scan?.isBehind) return outcome;
    } else {
      reportProgress(session, call, goal.deadline);
      const pause = Math.min(poller.next, goal.deadline) - performance.now();
      await session.changed(pause, call.signal, () => wantsOutput || poller.isDue);
    }
  }
}

/** The looks at a process's input during one wait: at once after what may be a prompt, and otherwise ever less often. */
class InputPoller {
  private readonly started = performance.now();
  next = this.started + FIRST_LOOK_MS;
  private readonly watch: InputWatch;
  private seenSize: number;

  constructor(
    private readonly session: Session,
    private readonly goal: Goal,
  ) {
    this.watch = new InputWatch(session);
    this.seenSize = session.output.size;
  }

  get isDue(): boolean {
    return performance.now() >= this.next || (this.mayHavePrompted && !this.goal.patient);
  }

  async take({ last }: { last: boolean }): Promise<Outcome | undefined> {
    const began = performance.now();
    const pause = this.mayHavePrompted ? 0 : (began - this.started) / 4;
    const seen = await (last ? this.watch.glance() : this.watch.look());
    const now = performance.now();
    this.seenSize = this.session.output.size;
    // However large the tree, looking takes at most half of the time.
    this.next =
      now + Math.max(now - began, MIN_LOOK_PAUSE_MS, Math.min(pause, seen === 'soon' ? SOON_MS : MAX_LOOK_PAUSE_MS));
    if (seen === 'soon') return undefined;
    if (seen) return seen.stuck || !this.goal.patient || last ? { reason: 'waiting', ...seen } : undefined;
    return this.goal.quietAnswer && this.hasAnswered ? { reason: 'quiet' } : undefined;
  }

  private get mayHavePrompted(): boolean {
    const { size, endsLine } = this.session.output;
    return size > this.seenSize && size - this.seenSize < BURST_BYTES && !endsLine;
  }

  private get hasAnswered(): boolean {
    const { output, lastInput, lastOutputAt, prompts } = this.session;
    const printed = output.size > lastInput.position && performance.now() - lastOutputAt > ANSWER_QUIET_MS;
    return printed && this.watch.input.state !== 'busy' && !prompts.any;
  }
}

const progress = new WeakMap<Call, { started: number; reported: number }>();

function reportProgress(session: Session, call: Call, deadline: number): void {
  const now = performance.now();
  const times = progress.get(call) ?? { started: now, reported: now };
  progress.set(call, times);
  if (now - times.reported < PROGRESS_EVERY_MS) return;
  times.reported = now;
  const message = `Process ${session.pid} is running and has printed ${session.output.lineCount} lines`;
  call.progress(Math.round(now - times.started), { total: Math.round(deadline - times.started), message });
}
