import { defineSettings } from '@deskhand/api';
import * as z from 'zod';

export const settings = defineSettings('file-io', {
  timeoutSeconds: {
    schema: z.number().positive().max(3600),
    default: 20,
    description: 'How long to wait for one answer from a network or cloud folder, or for a file that is locked.',
  },
  outsideChanges: {
    schema: z.enum(['warn', 'refuse']),
    default: 'warn',
    description:
      'What a rewrite does when it would replace lines that others have written since the agent read the file.',
    trust: 'tighten-only',
    stricter: ['warn', 'refuse'],
  },
});

export type FileSettings = NonNullable<typeof settings.type>;
