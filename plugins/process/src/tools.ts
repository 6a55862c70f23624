import { defineTool } from '@deskhand/api';
import * as z from 'zod';
import { Processes } from './services';

const deps = { processes: Processes };
const pid = z.number().int();
const timeout_ms = z.number().min(0).optional();
const flag = z.boolean().optional();
const pattern = z.string().max(2000).optional();
const unlistedArguments = ['verbose_timing'];

const startInput = z.object({
  command: z.string().min(1),
  timeout_ms: timeout_ms.describe('How long to wait (default 10000); never kills'),
  wait_for: pattern.describe('Regex: return as soon as it is printed, e.g. when a server is ready'),
  wait_for_exit: flag,
  cwd: z.string().optional(),
  env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  stdin: z.string().optional().describe('Text to feed it, then EOF'),
  pty: flag.describe('Use a real terminal: for ssh, password prompts and full-screen programs'),
  shell: z.string().optional(),
  verbose_timing: flag,
});
export type StartArguments = z.output<typeof startInput>;

const interactInput = z.object({
  pid,
  input: z.string().optional().describe('A newline is added, unless keys are given'),
  keys: z
    .array(z.string())
    .max(1000)
    .optional()
    .describe('Pressed after input: Ctrl-C, Ctrl-D, Enter, Escape, Tab, Up, PageDown, F1, q and so on'),
  secret: flag.describe('Keep the input out of logs'),
  timeout_ms: timeout_ms.describe('Default 8000'),
  wait_for_prompt: flag.describe('false: do not wait for the answer'),
  verbose_timing: flag,
});
export type InteractArguments = z.output<typeof interactInput>;

const readInput = z.object({
  pid,
  timeout_ms: timeout_ms.describe('How long to wait for output (default 5000)'),
  wait_for: pattern.describe('Regex: wait until it is printed'),
  wait_for_exit: flag,
  filter: pattern.describe('Regex: show only matching lines'),
  offset: z.number().int().optional().describe('0 (default): unread lines; N: from 0-based line N; -N: the last N'),
  length: z.number().int().min(0).optional().describe('Most lines'),
  column: z.number().int().min(0).optional().describe('Start at this byte of the line; offset 0 is then line 0'),
  verbose_timing: flag,
});
export type ReadArguments = z.output<typeof readInput>;

const listInput = z.object({
  filter: z.string().optional().describe('Text in the command line, or a PID'),
  limit: z.number().int().min(1).optional().describe('Default 100'),
});
export type ListArguments = z.output<typeof listInput>;

export const tools = [
  defineTool({
    name: 'start_process',
    title: 'Start a process',
    description:
      'Run a command in a new shell. Returns its output when it exits, waits for input or times out; a live process keeps running. For a REPL use python3 -i, node -i, psql and the like, then interact_with_process. No call waits over 50 s.',
    effect: 'run',
    input: startInput,
    unlistedArguments,
    deps,
    handler: (args, deps, call) => deps.processes.run('start', args, call),
  }),
  defineTool({
    name: 'interact_with_process',
    title: 'Send input to a process',
    description:
      'Send input or keys to a live process and return its answer once it waits again. Many lines can go in one call; end a Python block with an empty line.',
    effect: 'run',
    input: interactInput,
    keepEmpty: ['input'],
    unlistedArguments,
    secretArguments: ({ secret }) => (secret ? ['input', 'keys'] : []),
    deps,
    handler: (args, deps, call) => deps.processes.run('interact', args, call),
  }),
  defineTool({
    name: 'read_process_output',
    title: 'Read process output',
    description:
      'Read the output of a running or finished process, with its state. The first read starts at line 0, and each later one goes on from there.',
    effect: 'read',
    input: readInput,
    unlistedArguments,
    deps,
    handler: (args, deps, call) => deps.processes.run('read', args, call),
  }),
  defineTool({
    name: 'force_terminate',
    title: 'End a session',
    description: 'End a process from start_process and everything that it started. Its output stays readable.',
    effect: 'change',
    input: z.object({ pid }),
    deps,
    handler: (args, deps) => deps.processes.run('terminate', args.pid, undefined),
  }),
  defineTool({
    name: 'list_sessions',
    title: 'List sessions',
    description: 'List the processes from start_process, finished ones too, with command, state and exit code.',
    effect: 'read',
    input: z.object({}),
    deps,
    handler: (_args, deps) => deps.processes.run('listSessions', undefined, undefined),
  }),
  defineTool({
    name: 'list_processes',
    title: 'List system processes',
    description: "List the machine's processes with their CPU and memory percentages, busiest first.",
    effect: 'read',
    input: listInput,
    deps,
    handler: (args, deps) => deps.processes.run('listProcesses', args, undefined),
  }),
  defineTool({
    name: 'kill_process',
    title: 'Kill a process',
    description: 'End any process by PID: SIGTERM, then SIGKILL after a second.',
    effect: 'change',
    input: z.object({ pid }),
    deps,
    handler: (args, deps) => deps.processes.run('kill', args.pid, undefined),
  }),
];
