import { ToolError, type Call } from '@deskhand/api';
import { excerpt } from '../output/excerpt';
import type { Room, Transcript } from '../output/transcript';
import { Conversation, piecesOf, type Answer } from '../session/conversation';
import { INTERRUPT } from '../session/keys';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import type { InteractArguments } from '../tools';
import { runScript } from './node-local';
import { Allowance, describeExit, RUNNING, screenOf, statusLines } from './replies';

const DEFAULT_WAIT_MS = 8000;
const TIMEOUT = '⏱️ Response may be incomplete (timeout reached)';

export async function interact(sessions: Sessions, args: InteractArguments, call: Call): Promise<string> {
  const { pid, input, keys = [], secret = false } = args;
  const virtual = sessions.virtual.get(pid);
  if (virtual) return runScript(sessions, virtual, args, call);
  if (input === undefined && keys.length === 0) throw new ToolError('interact_with_process needs "input" or "keys".');
  const session = sessions.find(pid);
  if (!session) throw cannotSend(pid, 'No session has this PID; list_sessions shows them.');
  const pieces = piecesOf(session, input ?? '', keys);
  const interrupts = pieces[0] === INTERRUPT;
  const allowance = new Allowance(sessions, args.timeout_ms ?? DEFAULT_WAIT_MS);

  const converse = async () => {
    if (session.exit)
      throw cannotSend(pid, `It ended with ${describeExit(session.exit)}; read_process_output has its output.`);
    if (!interrupts && !session.channel.acceptsInput()) throw cannotSend(pid, 'Its input is closed.');
    const conversation = new Conversation(session, pieces, call);
    await conversation.check(secret);
    if (secret) session.output.hide(pieces.join(''));
    if (args.wait_for_prompt === false) {
      await conversation.sendAll();
      return `✅ Input sent to process ${pid}. Use read_process_output to get the response.`;
    }
    const outcome = await conversation.hold(allowance.deadline(performance.now()));
    const text = (await screenOf(session)) ?? answerText(session.output, conversation.answers, sessions.room);
    const timedOut = outcome.reason === 'timeout';
    const status = [
      ...allowance.notes(outcome),
      ...(await statusLines(session, outcome, timedOut ? TIMEOUT : RUNNING)),
    ];
    const body = text ? `:\n\n📤 Output:\n${text}\n\n\n` : `.\n📭 (No output produced)\n${timedOut ? '\n\n' : ''}`;
    return `✅ Input executed in process ${pid}${body}${status.join('\n')}${allowance.timing(session, outcome, args.verbose_timing)}`;
  };
  return interrupts ? converse() : inTurn(session, allowance.deadline(), converse);
}

function cannotSend(pid: number, reason: string): ToolError {
  return new ToolError(
    `Failed to send input to process ${pid}. The process may have exited or doesn't accept input. ${reason}`,
  );
}

/** Calls that are sent together each get their own answer. */
function inTurn<T>(session: Session, deadline: number, work: () => Promise<T>): Promise<T> {
  const earlier = session.turn;
  const result = new Promise<void>((resolve, reject) => {
    const late = () =>
      reject(
        new ToolError(
          `Process ${session.pid} is still busy with an earlier call's input, so nothing was sent. Send it again later, or press Ctrl-C.`,
        ),
      );
    const timer = setTimeout(late, deadline - performance.now());
    void earlier.then(() => {
      clearTimeout(timer);
      resolve();
    });
  }).then(work);
  session.turn = Promise.allSettled([earlier, result]).then(() => undefined);
  return result;
}

/** The answers without the prompts between them. Much output is cut as one range, so that line numbers hold. */
function answerText(output: Transcript, answers: readonly Answer[], room: Room): string {
  const from = answers[0]?.from ?? 0;
  const { to = from, prompt: lastPrompt = '' } = answers.at(-1) ?? {};
  const withoutPrompt = (text: string, prompt: string) =>
    prompt && text.endsWith(prompt) ? text.slice(0, -prompt.length) : text;
  const trim = (text: string) => text.replace(/^(?: *\n)+/, '').trimEnd();
  if (to - from <= room.bytes && output.keptBefore(to) <= from) {
    const text = answers.map((answer) => withoutPrompt(output.text(answer.from, answer.to), answer.prompt)).join('');
    if (Buffer.byteLength(text) <= room.bytes && trim(text).split('\n').length <= room.lines) return trim(text);
  }
  const promptLine = output.startOfLineAt(to);
  const end = lastPrompt && output.text(promptLine, to) === lastPrompt ? promptLine : to;
  return trim(excerpt(output, from, end, room));
}
