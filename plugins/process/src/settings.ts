import { defineSettings, type Client } from '@deskhand/api';
import * as z from 'zod';

export const DEFAULT_MAX_WAIT_MS = 50_000;

const count = z.number().int().min(1);

export const ProcessSettings = defineSettings('process', {
  maxWaitMs: {
    schema: count.max(86_400_000),
    default: DEFAULT_MAX_WAIT_MS,
    trust: 'preference',
    description: 'The longest that one call waits for a process. Most clients give up after 60 seconds.',
  },
  maxProcesses: {
    schema: count,
    default: 64,
    trust: 'tighten-only',
    stricter: 'lower',
    description: 'The most live processes that one client can have.',
  },
  maxOutputBytes: {
    schema: count,
    default: 1_000_000_000,
    description: 'The most output of one process that is kept on disk. Past it, only the latest output is added.',
  },
  maxTotalOutputBytes: {
    schema: count,
    default: 4_000_000_000,
    description: 'The same for all processes together. The output of finished ones is dropped first.',
  },
  keep: {
    schema: z.enum(['on', 'auto', 'off']),
    default: 'auto',
    trust: 'tighten-only',
    stricter: ['on', 'auto', 'off'],
    description:
      'Whether a process can outlive the server (`keep: true`). `auto` allows it, except over HTTP and in a sandbox.',
  },
  maxJobs: {
    schema: count,
    default: 8,
    trust: 'tighten-only',
    stricter: 'lower',
    description: 'The most kept jobs that can run at once, across all servers of this user.',
  },
  maxJobHours: {
    schema: z.number().positive().max(8760),
    default: 168,
    trust: 'tighten-only',
    stricter: 'lower',
    description: 'A kept job is ended after this many hours.',
  },
  maxJobOutputBytes: {
    schema: count.min(4096),
    default: 100_000_000,
    description: 'The most output of one kept job that is stored. Past it, the start and the latest output are kept.',
  },
  loginEnvironment: {
    schema: z.boolean(),
    default: true,
    description: "Run the user's login shell once, to give commands its PATH and other variables.",
  },
  inputProbe: {
    schema: z.boolean(),
    default: true,
    description: 'Ask Linux whether a process waits for input. When false, prompts and quiet time decide.',
  },
});

export type ProcessSettings = NonNullable<typeof ProcessSettings.type>;

/** Over HTTP, clients may be different people, and all would share the jobs. */
export const keepsJobs = ({ keep }: ProcessSettings, { transport }: Client) =>
  keep === 'on' || (keep === 'auto' && transport !== 'http');
