import { ToolError, type Call } from '@deskhand/api';
import { excerpt } from '../output/excerpt';
import type { Sessions, VirtualSession } from '../session/sessions';
import { wait } from '../session/wait';
import type { InteractArguments } from '../tools';
import { Allowance, describeExit, exitNotes } from './replies';

export const NODE_LOCAL = 'node:local';
const DEFAULT_WAIT_MS = 30_000;

export async function startNodeLocal(
  sessions: Sessions,
  { timeoutMs = DEFAULT_WAIT_MS, ...options }: Omit<VirtualSession, 'timeoutMs'> & { timeoutMs: number | undefined },
): Promise<string> {
  const pid = await sessions.startVirtual({ ...options, timeoutMs });
  return `Node.js session started with PID ${pid} (MCP server execution)\nEach interact_with_process input runs as a new ES module, so nothing carries over. Print results with console.log.`;
}

export async function runScript(
  sessions: Sessions,
  { cwd, env, timeoutMs }: VirtualSession,
  { input, secret, timeout_ms }: InteractArguments,
  call: Call,
): Promise<string> {
  if (input === undefined) throw new ToolError(`A ${NODE_LOCAL} session takes a script as input, and no keys.`);
  const allowance = new Allowance(sessions, timeout_ms ?? timeoutMs);
  const request = { program: process.execPath, args: ['--input-type=module'], stdin: input, cwd, env };
  const session = await sessions.start(`${NODE_LOCAL} script`, request, call);
  if (secret) session.output.hide(input);
  const deadline = allowance.deadline(performance.now());
  if ((await wait(session, { deadline }, call)).reason === 'cancelled') await session.terminate();
  call.signal.throwIfAborted();

  const { exit, output, launch, pid } = session;
  const notes = exit
    ? await exitNotes(session)
    : [`⏳ The script is still running as process ${pid}. Use read_process_output to get more output.`];
  const text = [excerpt(output, 0, output.size, sessions.room), ...(launch.notices ?? []), ...notes].join('\n');
  if (exit && (exit.signal !== undefined || exit.code !== 0)) {
    throw new ToolError(`Execution failed (${describeExit(exit)}):\n${text}`, { bare: true });
  }
  return text || '(No output produced)';
}
