import { clipBytes } from '@deskhand/api';
import type { Exit } from '../channel/channel';
import { COLUMNS, ROWS } from '../channel/screen';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import type { Outcome } from '../session/wait';

const FAILURE_TAIL_BYTES = 4000;
const MAX_COMMAND_BYTES = 300;

export const RUNNING = '⏳ Process is running. Use read_process_output to get more output.';

/** The time that one call may spend waiting. */
export class Allowance {
  readonly started = performance.now();
  private readonly maxMs: number;

  constructor(
    sessions: Sessions,
    private readonly wantedMs: number,
  ) {
    this.maxMs = sessions.machine.settings.maxWaitMs;
  }

  /** Time spent before `from`, on the login shell or an approval, counts only against the limit. */
  deadline(from = this.started): number {
    return Math.min(from + this.wantedMs, this.started + this.maxMs);
  }

  /** Says how to go on, if the limit and not the caller ended the wait. */
  notes({ reason }: Outcome): string[] {
    if (reason !== 'timeout' || this.wantedMs <= this.maxMs) return [];
    return [
      `It is still running after ${this.maxMs / 1000} s, the most that one call waits. To wait on, call read_process_output with wait_for_exit or wait_for.`,
    ];
  }

  timing(session: Session, { reason }: Outcome, wanted: boolean | undefined): string {
    if (!wanted) return '';
    const since = (time: number) => `${Math.round(time - this.started)}ms`;
    const printed = session.firstOutputAt !== undefined && session.lastOutputAt >= this.started;
    return [
      '\n\n📊 Timing Information:',
      `Exit Reason: ${reason}`,
      `Total Duration: ${since(performance.now())}`,
      ...(printed && (session.firstOutputAt ?? 0) >= this.started
        ? [`First Output: ${since(session.firstOutputAt ?? 0)}`]
        : []),
      ...(printed ? [`Last Output: ${since(session.lastOutputAt)}`] : []),
    ].join('\n');
  }
}

export const describeExit = (exit: Exit) =>
  exit.signal === undefined ? `exit code ${exit.code}` : `signal ${exit.signal}`;

/** Says how a `wait_for` ended, and makes the next one look for something new. */
export function noteMatch(session: Session, outcome: Outcome): string {
  if (outcome.reason !== 'match') return 'wait_for has not matched.';
  session.matchedUpTo = Math.max(session.matchedUpTo, outcome.end);
  return 'wait_for matched.';
}

export function waitingLine(session: Session, prompt: string): string {
  const shown = session.channel.screen?.isFullScreen ? '' : prompt.trim();
  return `🔄 Process ${session.pid} is waiting for input (detected: "${shown}")`;
}

/** The last lines of the reply to a start or an input. `running` is the line for a process that is still at work. */
export async function statusLines(session: Session, outcome: Outcome, running: string): Promise<string[]> {
  if (session.exit) {
    const finished = `✅ Process ${session.pid} has finished execution with ${describeExit(session.exit)}`;
    return [...(await exitNotes(session)), finished];
  }
  if (outcome.reason !== 'waiting') return [running];
  return [...failureNotes(session), waitingLine(session, outcome.prompt.text)];
}

export async function exitNotes(session: Session): Promise<string[]> {
  const { exit, tree } = session;
  const notes = exit?.signal === undefined && exit?.code === 0 ? [] : failureNotes(session);
  if (tree.gone || (session.outputEnded && !tree.hasGroup())) return notes;
  await tree.look();
  if (tree.commandPids.length === 0) return notes;
  return [...notes, `It left ${describeBackground(session)}; force_terminate with PID ${session.pid} ends that too.`];
}

export function describeBackground({ tree }: Session): string {
  const pids = tree.commandPids;
  return `PID ${pids.slice(0, 5).join(', ')}${pids.length > 5 ? ` and ${pids.length - 5} more` : ''} running in the background`;
}

function failureNotes({ launch, output, lastInput }: Session): string[] {
  const explanation = launch.explainFailure?.(
    output.text(Math.max(lastInput.position, output.size - FAILURE_TAIL_BYTES), output.size),
  );
  return explanation ? [explanation] : [];
}

/** The screen of a full-screen program, whose output makes no sense as lines. */
export async function screenOf({ channel, output }: Session): Promise<string | undefined> {
  if (!channel.screen) return undefined;
  await channel.drain();
  if (!channel.screen.isFullScreen) return undefined;
  const { text, row, column } = channel.screen.render();
  return `[Screen ${COLUMNS}x${ROWS}, cursor at row ${row}, column ${column}]\n${output.masked(text)}`;
}

/** A command on one short line. */
export function oneLine(command: string): string {
  const clipped = clipBytes(command, MAX_COMMAND_BYTES);
  return clipped.replaceAll(/[\x00-\x1f\x7f]+/g, ' ') + (clipped === command ? '' : '…');
}
