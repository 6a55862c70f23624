import { CommonSettings, defineTool, Files, Formats } from '@deskhand/api';
import * as z from 'zod';

const MAX_REPLACEMENTS = 100_000;
const MAX_EDITS = 500;

const edit = z.object({
  file_path: z.string(),
  old_string: z.string().optional(),
  new_string: z.string().nullish(),
  expected_replacements: z.int().min(1).max(MAX_REPLACEMENTS).default(1),
  encoding: z.string().optional(),
  range: z.string().optional(),
  content: z.unknown().optional(),
  options: z.looseObject({ asText: z.boolean().optional() }).optional(),
});

export type Edit = z.output<typeof edit>;

const deps = { files: Files, formats: Formats, common: CommonSettings };
let editBlockModule: Promise<typeof import('./edit-block')> | undefined;

export const editBlock = defineTool({
  name: 'edit_block',
  title: 'Edit file',
  description:
    'Replace old_string with new_string in a text or .docx file. It must occur exactly expected_replacements times ' +
    '(default 1), so include enough context. For .xlsx give range (Sheet1!A1:C10) and content (JSON rows) instead.',
  effect: 'change',
  input: edit,
  keepEmpty: ['new_string'],
  aliases: { path: 'file_path' },
  deps,
  handler: async (args, services, call) =>
    (await (editBlockModule ??= import('./edit-block'))).editBlock(services, args, call),
});

export const applyEdits = defineTool({
  name: 'apply_edits',
  title: 'Edit several places',
  description:
    'Make many edit_block edits, in one file or many, in order: all or none, as one change. Answers with a unified diff.',
  effect: 'change',
  input: z.object({
    edits: z.array(edit).min(1).max(MAX_EDITS),
    dryRun: z.boolean().default(false).describe('Only show the diff'),
  }),
  keepEmpty: ['new_string'],
  // Ignoring a misspelt dryRun would write the files.
  aliases: { dry_run: 'dryRun' },
  deps,
  handler: async (args, services, call) => (await import('./apply-edits')).applyEdits(services, args, call),
});
