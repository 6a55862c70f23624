import { defineSettings } from '@deskhand/api';
import * as z from 'zod';

export const settings = defineSettings('code', {
  checkSyntax: {
    schema: z.boolean(),
    default: true,
    description: "Say in a file tool's reply where its change brought a syntax error.",
    trust: 'preference',
  },
});
