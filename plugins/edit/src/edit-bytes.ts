import {
  anyFormatFor,
  errorCode,
  formatContext,
  formatForChange,
  ignoredOptionsNote,
  isTextFormat,
  recogniseFormat,
  ToolError,
  type CommonSettings,
  type Files,
  type Format,
  type ResolvedPath,
  type TextDocument,
} from '@deskhand/api';
import { replaceText, type Replacement } from './text/replace-text';
import type { Edit } from './tools';

export interface Services {
  readonly files: Files;
  readonly formats: readonly Format[];
  readonly common: CommonSettings;
}

export interface TextOutcome extends Replacement {
  readonly encoding: string;
}

/** A file's new bytes, with either what happened to its text or its format's own account. */
export type Outcome = { readonly bytes: Uint8Array } & (
  { readonly text: TextOutcome } | { readonly text?: undefined; readonly message: string }
);

/** Works out one edit of a file's bytes. It writes nothing. */
export async function editBytes(
  { files, formats }: Services,
  edit: Edit,
  current: Uint8Array | undefined,
  path: ResolvedPath,
  signal: AbortSignal,
): Promise<Outcome> {
  const { old_string: oldText, new_string: newText } = edit;
  const byText = oldText && typeof newText === 'string' ? { oldText, newText } : undefined;
  const format = formatForChange(formats, path.given) ?? anyFormatFor(formats, path.given);
  // A format may take its whole instruction from the options, as in formatting cells or adding a comment.
  const byOptions = format && Object.keys(edit.options ?? {}).some((key) => format.options?.edit?.includes(key));
  if (!byText && !byOptions && !(edit.range && edit.content !== undefined)) {
    throw new ToolError(
      'Must provide either (old_string + new_string) or (range + content). old_string cannot be empty.',
    );
  }
  if (!current) {
    const message = `ENOENT: no such file or directory, open '${path.given}'. To create a file, use write_file.`;
    throw new ToolError(message, { code: 'ENOENT' });
  }
  if (format && (await takesEdit(files, format, edit, current, path, signal))) {
    return editDocument(files, format, edit, current, path, signal);
  }

  let document: TextDocument;
  try {
    document = await files.decode(current, edit.encoding);
  } catch (error) {
    if (errorCode(error) !== 'BINARY') throw error;
    const recognised = recogniseFormat(formats, current);
    if (recognised) return editDocument(files, recognised, edit, current, path, signal);
    throw new ToolError(`Cannot edit ${path.given}: it is a binary file. If it is text after all, name its encoding.`);
  }
  if (!byText || edit.range) {
    throw new ToolError(`Range-based editing not supported for ${path.given}. Give only old_string and new_string.`);
  }
  const { text, encoding } = document;
  const replacement = await replaceText(text, { ...byText, expected: edit.expected_replacements }, path.given);
  const ignored = ignoredOptionsNote(undefined, 'edit', edit.options);
  const notes = [...replacement.notes, ...(ignored ? [ignored] : [])];
  return { bytes: document.splice(replacement.splices), text: { ...replacement, notes, encoding } };
}

async function takesEdit(
  files: Files,
  format: Format,
  edit: Edit,
  current: Uint8Array,
  path: ResolvedPath,
  signal: AbortSignal,
): Promise<boolean> {
  if (!isTextFormat(format)) return true;
  const handler = await format.load();
  if (!handler.edit) return false;
  return handler.takesEdit?.(current, formatRequest(edit), formatContext(files, path, signal)) ?? true;
}

async function editDocument(
  files: Files,
  format: Format,
  edit: Edit,
  current: Uint8Array,
  path: ResolvedPath,
  signal: AbortSignal,
): Promise<Outcome> {
  if (current.length > format.maxBytes) {
    throw new ToolError(`${path.given} is over the limit of ${format.maxBytes} bytes for ${format.name} files.`);
  }
  const handler = await format.load();
  if (!handler.edit) throw new ToolError(`Cannot edit ${path.given}: ${format.name} files cannot be changed in part.`);
  const { bytes, message } = await handler.edit(current, formatRequest(edit), formatContext(files, path, signal));
  const lines = [message ?? `Successfully edited ${path.given}`, ignoredOptionsNote(format, 'edit', edit.options)];
  return { bytes, message: lines.filter(Boolean).join('\n') };
}

const formatRequest = (edit: Edit) => ({
  oldText: edit.old_string,
  // Some clients send an empty new_string beside a range.
  newText: edit.old_string ? (edit.new_string ?? undefined) : undefined,
  expectedReplacements: edit.expected_replacements,
  range: edit.range,
  content: edit.content,
  options: edit.options,
});
