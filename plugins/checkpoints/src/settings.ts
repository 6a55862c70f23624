import { defineSettings } from '@deskhand/api';
import * as z from 'zod';

export const settings = defineSettings('checkpoints', {
  maxFiles: {
    schema: z.number().int().min(1),
    default: 20_000,
    description: 'The most files and folders that are followed in one project.',
  },
  maxFileBytes: {
    schema: z.number().int().min(1).max(256_000_000),
    default: 10_000_000,
    description: 'The largest file of which a copy is kept.',
  },
  maxProjectBytes: {
    schema: z.number().int().min(1),
    default: 250_000_000,
    description: 'The most content that is copied from one project.',
  },
  maxTotalBytes: {
    schema: z.number().int().min(1),
    default: 2_000_000_000,
    description: 'Past this size for all projects, the copies of those used longest ago are removed.',
  },
  maxWaitSeconds: {
    schema: z.number().min(0).max(600),
    default: 1,
    description: 'How long a command may wait for copies to be made. It then starts, and copying goes on.',
  },
  maxDays: {
    schema: z.number().positive(),
    default: 14,
    description: 'How long the copies of an unused project are kept.',
  },
});

export type Limits = NonNullable<typeof settings.type>;
