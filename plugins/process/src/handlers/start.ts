import { errorMessage, ToolError, type Call, type Environment } from '@deskhand/api';
import { excerpt } from '../output/excerpt';
import { Pattern } from '../output/pattern';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { wait, type Goal, type Outcome } from '../session/wait';
import type { StartArguments } from '../tools';
import { NODE_LOCAL, startNodeLocal } from './node-local';
import { Allowance, noteMatch, RUNNING, screenOf, statusLines } from './replies';

const DEFAULT_WAIT_MS = 10_000;

export async function start(sessions: Sessions, args: StartArguments, call: Call): Promise<string> {
  const { command, shell, cwd, stdin, pty: terminal } = args;
  const env = environmentOf(args);
  if (command.trim() === NODE_LOCAL) return startNodeLocal(sessions, { cwd, env, timeoutMs: args.timeout_ms });
  if (command.includes('\0')) throw new ToolError('A command cannot hold a NUL character. Pass such data as stdin.');
  if (terminal && stdin !== undefined) {
    throw new ToolError('stdin and pty do not go together. Start it with pty, then type with interact_with_process.');
  }
  const expression = args.wait_for === undefined ? undefined : new Pattern(args.wait_for, 'wait_for');
  const patient = expression !== undefined || args.wait_for_exit === true;
  const allowance = new Allowance(sessions, args.timeout_ms ?? (patient ? Infinity : DEFAULT_WAIT_MS));

  const session = await sessions.start(command, { command, shell, cwd, env, stdin, terminal }, call);
  const deadline = allowance.deadline(performance.now());
  const { outcome, notes } = await waitOrEnd(
    session,
    { deadline, patient, pattern: expression && { expression, from: 0 } },
    call,
  );
  const shown = (await screenOf(session)) ?? excerpt(session.output, 0, session.output.size, sessions.room);
  const lines = [
    `Process started with PID ${session.pid} (shell: ${session.launch.shell})`,
    'Initial output:',
    shown,
    ...(session.launch.notices ?? []),
    ...notes,
    ...allowance.notes(outcome),
    ...(await statusLines(session, outcome, RUNNING)),
  ];
  return lines.join('\n') + allowance.timing(session, outcome, args.verbose_timing);
}

async function waitOrEnd(session: Session, goal: Goal, call: Call): Promise<{ outcome: Outcome; notes: string[] }> {
  let outcome: Outcome;
  try {
    outcome = await wait(session, goal, call);
  } catch (error) {
    // The process is running, so the agent needs its PID more than an error.
    return { outcome: { reason: 'output' }, notes: [errorMessage(error)] };
  }
  if (outcome.reason === 'cancelled') await session.terminate();
  call.signal.throwIfAborted();
  return { outcome, notes: goal.pattern ? [noteMatch(session, outcome)] : [] };
}

function environmentOf({ env }: StartArguments): Environment | undefined {
  if (!env) return undefined;
  const entries = Object.entries(env).map(([name, value]) => {
    if (!/^[^=\0]+$/.test(name) || String(value).includes('\0')) {
      throw new ToolError(
        `env cannot hold ${JSON.stringify(name.slice(0, 64))}: a name has no "=", and nothing has a NUL.`,
      );
    }
    return [process.platform === 'win32' ? name.toUpperCase() : name, String(value)];
  });
  return Object.fromEntries(entries) as Environment;
}
