import * as z from 'zod';

export const request = z.object({
  path: z.string(),
  content: z.union([z.string(), z.array(z.unknown()), z.looseObject({})]),
  mode: z.enum(['rewrite', 'append']).optional().describe('Required if the file has content'),
  encoding: z.string().optional().describe("Default: the file's own, or UTF-8"),
  options: z.looseObject({ asText: z.boolean().optional() }).optional(),
});

export type Request = z.output<typeof request>;
