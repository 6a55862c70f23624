import { defineSettings, type Resolved } from '@deskhand/api';
import * as z from 'zod';

export const Settings = defineSettings('documents', {
  timeoutSeconds: {
    schema: z.number().positive().max(3600),
    default: 45,
    trust: 'tighten-only',
    stricter: 'lower',
    description: 'The longest that reading or making one document may take.',
  },
  maxMemoryMb: {
    schema: z.number().int().min(64),
    default: 1024,
    trust: 'tighten-only',
    stricter: 'lower',
    description: 'The most memory that reading or making one document may take.',
  },
  fonts: {
    schema: z.array(z.string().min(1)),
    default: [],
    paths: true,
    description: "Font files, or folders of them, to try before the system's when a PDF needs characters beyond Latin.",
  },
});

export type Settings = Resolved<{ settings: typeof Settings }>['settings'];
