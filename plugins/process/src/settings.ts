import { defineSettings } from '@deskhand/api';
import * as z from 'zod';

const count = z.number().int().min(1);

export const ProcessSettings = defineSettings('process', {
  maxWaitMs: {
    schema: count.max(86_400_000),
    default: 50_000,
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
