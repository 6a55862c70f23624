import { setImmediate as nextTurn } from 'node:timers/promises';
import { clipBytes, ToolError, type Call } from '@deskhand/api';
import { addressOf } from '../output/excerpt';
import { Pattern } from '../output/pattern';
import { describeGap, type Page, type Room, type Transcript } from '../output/transcript';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { wait, type Outcome } from '../session/wait';
import type { ReadArguments } from '../tools';
import { Allowance, describeExit, exitNotes, noteMatch, screenOf, waitingLine } from './replies';

const DEFAULT_WAIT_MS = 5000;
const FILTER_DEADLINE_MS = 5000;

export async function read(sessions: Sessions, args: ReadArguments, call: Call): Promise<string> {
  const session = sessions.find(args.pid);
  if (sessions.virtual.has(args.pid)) return 'A node:local session keeps no output: each input returns its own.';
  if (!session) throw new ToolError(`No session found for PID ${args.pid}`, { bare: true });
  const filter = args.filter === undefined ? undefined : new Pattern(args.filter, 'filter');
  const waitFor = args.wait_for === undefined ? undefined : new Pattern(args.wait_for, 'wait_for');
  const patient = waitFor !== undefined || args.wait_for_exit === true;
  const allowance = new Allowance(sessions, args.timeout_ms ?? (patient ? Infinity : DEFAULT_WAIT_MS));
  const unread = !args.offset && args.column === undefined;

  const { cursor, output } = session;
  const searchFrom = unread ? Math.max(cursor.position, session.matchedUpTo) : startOf(output, args);
  const pattern = waitFor && { expression: waitFor, from: searchFrom };
  const deadline = patient || unread ? allowance.deadline() : 0;
  // With a filter, only a line that will be shown is worth returning for.
  const until =
    filter && unread ? { pattern: { expression: filter, from: cursor.position } } : { outputPast: cursor.shown };
  let outcome = await wait(session, patient ? { deadline, patient, pattern } : { deadline, ...until }, call);
  const notes = [...(waitFor ? [noteMatch(session, outcome)] : []), ...(deadline ? allowance.notes(outcome) : [])];
  if (outcome.reason === 'output' || outcome.reason === 'match') outcome = await stateAfter(session, outcome, call);
  call.signal.throwIfAborted();

  const room = { ...sessions.room, lines: args.length ?? sessions.room.lines };
  const screen = unread && !filter ? await screenOf(session) : undefined;
  if (screen) cursor.position = cursor.shown = output.size;
  const body =
    screen ?? (await (unread ? readUnread(session, outcome, room, filter) : readAt(output, args, room, filter)));
  return (
    [body, ...notes, ...(await status(session, outcome))].join('\n') +
    allowance.timing(session, outcome, args.verbose_timing)
  );
}

/** Output often comes just before the exit or a prompt, and a moment's wait saves a call. */
async function stateAfter(session: Session, outcome: Outcome, call: Call): Promise<Outcome> {
  const justPrinted = performance.now() - session.lastOutputAt < 10;
  const next = await wait(session, { deadline: justPrinted ? performance.now() + 10 : 0 }, call);
  return next.reason === 'timeout' ? outcome : next;
}

async function status(session: Session, outcome: Outcome): Promise<string[]> {
  const { exit, startedAt } = session;
  if (!exit) return outcome.reason === 'waiting' ? [waitingLine(session, outcome.prompt.text)] : [];
  const runtime = ((exit.at - startedAt) / 1000).toFixed(2);
  return [...(await exitNotes(session)), `✅ Process completed with ${describeExit(exit)} (runtime: ${runtime}s)`];
}

function startOf(output: Transcript, { offset = 0, column = 0 }: ReadArguments): number {
  const line = offset < 0 ? Math.max(0, output.lineCount + offset) : offset;
  const start = output.startOf(line);
  return column === 0 ? start : Math.min(start + column, Math.max(start, output.startOf(line + 1) - 1));
}

async function readUnread(session: Session, outcome: Outcome, room: Room, filter: Pattern | undefined) {
  const { output, cursor } = session;
  const { position: from } = cursor;
  const growing = !session.outputEnded && !output.endsLine;
  const lastLine = Math.max(from, output.startOfLineAt(output.size));
  // A line that is still being printed is shown only if it is all there is, and again once it has grown.
  const holdsBack = growing && lastLine > from && (outcome.reason === 'output' || outcome.reason === 'timeout');
  const to = output.size <= cursor.shown ? from : holdsBack ? lastLine : output.size;
  const page = filter ? await matchingLines(output, from, to, room, filter) : output.head(from, to, room);
  cursor.position = growing && page.end === output.size ? lastLine : page.end;
  cursor.shown = Math.max(cursor.shown, page.end);

  const total = output.lineCount;
  const remaining = page.end < to ? total - output.lineAt(page.end) : 0;
  const what = `${page.lines.length} new lines${filter ? ' that match' : ''}`;
  const header = remaining
    ? `[Reading ${what} from line ${output.lineAt(from)} (total: ${total} lines, ${remaining} remaining)]`
    : `[Reading ${what} (total: ${total} lines)]`;
  if (page.cut) return render(header, page, '[The line goes on in the next read.]');
  return render(
    header,
    page,
    filter && from > 0 ? '[Only unread lines were searched. Add column: 0 to search all.]' : undefined,
  );
}

async function readAt(output: Transcript, args: ReadArguments, room: Room, filter: Pattern | undefined) {
  const { offset = 0 } = args;
  const [from, to, total] = [startOf(output, args), output.size, output.lineCount];
  const page = filter ? await matchingLines(output, from, to, room, filter) : output.head(from, to, room);
  const remaining = page.end < to ? total - output.lineAt(page.end) : 0;
  const what = `${page.lines.length} lines${filter ? ' that match' : ''}`;
  const header =
    offset < 0
      ? `[Reading last ${what} (total: ${total} lines)]`
      : `[Reading ${what} from line ${offset} (total: ${total} lines, ${remaining} remaining)]`;
  const endIsUnclear = page.cut || filter || page.lines.length < room.lines;
  return render(header, page, remaining && endIsUnclear ? `[Go on with ${addressOf(output, page.end)}.]` : undefined);
}

function render(header: string, { lines }: Page, footer: string | undefined): string {
  return `${header}\n\n${lines.length > 0 ? lines.join('\n') : '(No output in requested range)'}${footer ? `\n${footer}` : ''}`;
}

/** The lines that match, each after its number. */
async function matchingLines(output: Transcript, from: number, to: number, room: Room, filter: Pattern): Promise<Page> {
  const deadline = performance.now() + FILTER_DEADLINE_MS;
  const lines: string[] = [];
  let bytesLeft = room.bytes;
  let at = from;
  while (at < to && performance.now() < deadline) {
    const slice = output.slice(at, to);
    if (slice.lines.length === 0 && output.gap) lines.push(describeGap(output.gap));
    const matches = filter.select(slice.lines);
    const first = matches.length > 0 ? output.lineAt(at) : 0;
    for (const index of matches) {
      const whole = `${first + index}: ${slice.lines[index]}`;
      const line = clipBytes(whole, room.bytes - 10);
      bytesLeft -= Buffer.byteLength(line) + 1;
      if (lines.length >= room.lines || bytesLeft < 0)
        return { lines, end: Math.max(at, output.startOf(first + index)) };
      lines.push(line === whole ? line : `${line}…`);
    }
    at = slice.end;
    await nextTurn();
  }
  return { lines, end: at };
}
