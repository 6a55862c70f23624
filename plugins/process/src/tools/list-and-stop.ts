import { defineTool } from '@deskhand/api';
import * as z from 'zod';
import { ClientSessions } from '../services';
import { pid } from './arguments';

const deps = { sessions: ClientSessions };

export const forceTerminate = defineTool({
  name: 'force_terminate',
  title: 'End a session',
  description: 'End a process from start_process and everything that it started. Its output stays readable.',
  effect: 'change',
  input: z.object({ pid }),
  deps,
  handler: async (args, { sessions }, call) =>
    (await import('../handlers/stop')).terminate(await sessions(), args.pid, call),
});

export const listSessions = defineTool({
  name: 'list_sessions',
  title: 'List sessions',
  description: 'List the processes from start_process, finished ones too, with command, state and exit code.',
  effect: 'read',
  input: z.object({}),
  deps,
  handler: async (_args, { sessions }) => (await import('../handlers/list')).listSessions(await sessions()),
});

export const listProcesses = defineTool({
  name: 'list_processes',
  category: 'Process',
  title: 'List system processes',
  description: "List the machine's processes with their CPU and memory percentages, busiest first.",
  effect: 'read',
  input: z.object({
    filter: z.string().optional().describe('Text in the command line, or a PID'),
    limit: z.number().int().min(1).optional().describe('Default 100'),
  }),
  deps,
  handler: async (args, { sessions }) => (await import('../handlers/list')).listProcesses(await sessions(), args),
});

export const killProcess = defineTool({
  name: 'kill_process',
  category: 'Process',
  title: 'Kill a process',
  description: 'End a process by PID: SIGTERM, then SIGKILL after a second.',
  effect: 'change',
  input: z.object({ pid }),
  deps,
  handler: async (args, { sessions }, call) =>
    (await import('../handlers/stop')).kill(await sessions(), args.pid, call),
});
