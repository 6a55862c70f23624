import { defineTool } from '@deskhand/api';
import * as z from 'zod';
import { ClientSessions } from '../services';
import { flag, pattern, pid, timeout, unlistedArguments } from './arguments';

export const readProcessOutput = defineTool({
  name: 'read_process_output',
  title: 'Read process output',
  description:
    'Read the output of a running or finished process, with its state. The first read starts at line 0, and each later one goes on from there.',
  effect: 'read',
  input: z.object({
    pid,
    timeout_ms: timeout.describe('How long to wait for output (default 5000)'),
    wait_for: pattern.describe('Regex: wait until it is printed'),
    wait_for_exit: flag,
    filter: pattern.describe('Regex: show only matching lines'),
    offset: z.number().int().optional().describe('0 (default): unread lines; N: from 0-based line N; -N: the last N'),
    length: z.number().int().min(0).optional().describe('Most lines'),
    column: z.number().int().min(0).optional().describe('Start at this byte of the line; offset 0 is then line 0'),
    changed_rows: flag,
    verbose_timing: flag,
  }),
  unlistedArguments,
  deps: { sessions: ClientSessions },
  handler: async (args, { sessions }, call) => (await import('../handlers/read')).read(await sessions(), args, call),
});
