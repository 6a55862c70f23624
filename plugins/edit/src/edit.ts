import type { CommonSettings, Files, Format, ServedTools } from '@deskhand/api';
import * as z from 'zod';

export const MAX_REPLACEMENTS = 100_000;

export const edit = z.object({
  file_path: z.string(),
  old_string: z.string().optional(),
  new_string: z.string().nullish(),
  expected_replacements: z.int().min(1).max(MAX_REPLACEMENTS).default(1),
  replace_all: z.boolean().default(false),
  encoding: z.string().optional(),
  range: z.string().optional(),
  content: z.unknown().optional(),
  options: z.looseObject({ asText: z.boolean().optional() }).optional(),
});

export type Edit = z.output<typeof edit>;

export interface Services {
  readonly files: Files;
  readonly formats: readonly Format[];
  readonly common: CommonSettings;
  readonly tools: ServedTools;
}

/** A count that was given as well is still checked. */
export const replacesAll = (edit: Edit) => edit.replace_all && edit.expected_replacements === 1;
