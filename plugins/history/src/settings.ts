import { defineSettings } from '@deskhand/api';
import * as z from 'zod';
import { undoSettings } from './undo/settings';

export const settings = defineSettings('history', {
  audit: {
    schema: z.boolean(),
    default: true,
    description: 'Write each call, refusal and approval to the audit log.',
  },
  auditFileBytes: {
    schema: z.number().int().min(10_000),
    default: 5_000_000,
    description: 'The size at which the audit log starts a new file.',
  },
  auditFilesKept: {
    schema: z.number().int().min(1),
    default: 5,
    description: 'How many full audit files are kept besides the current one.',
  },
  ...undoSettings,
});
