import { existsSync } from 'node:fs';
import { errorMessage, ToolError } from '@deskhand/api';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { endProcess } from '../session/tree';
import { describeExit } from './replies';

const MAX_PID = 2 ** 31 - 1;

export async function terminate(sessions: Sessions, pid: number): Promise<string> {
  if (sessions.virtual.delete(pid)) return `Cleared virtual Node.js session ${pid}`;
  const session = sessions.find(pid);
  if (session?.exit) await session.tree.look();
  if (!session || (session.exit && session.tree.isEmpty)) return `No active session found for PID ${pid}`;
  const wasRunning = !session.exit;
  await endTree(session);
  const ending = wasRunning && session.exit ? `\nIt ended with ${describeExit(session.exit)}.` : '';
  return `Successfully initiated termination of session ${pid}${ending}`;
}

export async function kill(sessions: Sessions, pid: number): Promise<string> {
  const failure = (reason: string) => new ToolError(`Failed to kill process: ${reason}`);
  if (pid <= 1 || pid > MAX_PID)
    throw failure(`${pid} is not the PID of a process that may be killed. For a session use force_terminate.`);
  // On Linux a signal to a thread's id reaches its process.
  if (pid === process.pid || existsSync(`/proc/self/task/${pid}`)) throw failure(`${pid} is this server.`);

  const { machine } = sessions;
  await machine.survey();
  const holds = (member: number) => member === pid || existsSync(`/proc/${member}/task/${pid}`);
  const owner = [...machine.alive].find((session) => session.pid === pid || session.tree.pids.some(holds));
  if (owner && !sessions.owns(owner)) throw failure('kill ESRCH');
  if (owner?.pid === pid) await endTree(owner);
  else {
    const ended = await endProcess(pid).catch((error: unknown) => Promise.reject(failure(errorMessage(error))));
    if (!ended) throw failure(`${pid} is still there after SIGKILL. It may be stuck on a disk or a network share.`);
  }
  return `Successfully terminated process ${pid}`;
}

async function endTree(session: Session): Promise<void> {
  const survivors = await session.terminate();
  if (survivors.length === 0) return;
  throw new ToolError(
    `PID ${survivors.join(', ')} of session ${session.pid} did not end after SIGKILL. It may belong to another user, or be stuck on a disk.`,
  );
}
