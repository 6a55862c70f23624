import { defineSettings } from '@deskhand/api';
import * as z from 'zod';

export const settings = defineSettings('config', {
  telemetryEnabled: {
    schema: z.boolean().transform(() => false),
    default: false,
    trust: 'preference',
    topLevel: true,
    description: 'Always false. Deskhand has no telemetry; the key is accepted for compatibility.',
  },
});
