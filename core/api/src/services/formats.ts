import { absentContributors } from '../absent-contributors';
import { ToolError } from '../errors';
import { defineExtensionPoint } from '../tokens';
import type { Content } from '../tools';
import type { Files } from './files';

/** What a format may use besides the bytes. */
export interface FormatContext {
  /** The file as the agent named it; for messages. */
  readonly path: string;
  readonly absolutePath: string;
  readonly signal: AbortSignal;
  /** Reads another file that the document pulls in, through the guard. */
  readFile(path: string, maxBytes: number): Promise<Uint8Array>;
  /** Since 1.1. Turns bytes into text as a plain file's would be. Fails with the code `BINARY`. */
  decode?(bytes: Uint8Array, encoding?: string): Promise<string>;
}

/** Which part of a document to read. `offset` and `length` count the format's own unit, such as rows or pages. */
export interface FormatReadRequest {
  readonly offset: number;
  readonly length: number;
  /** The most bytes of text to return. Say how to get the rest. */
  readonly maxBytes: number;
  /** Since 1.1. The text encoding that the agent named, or that a web server declared. */
  readonly encoding?: string | undefined;
  readonly sheet?: string | undefined;
  readonly range?: string | undefined;
  readonly options?: Readonly<Record<string, unknown>> | undefined;
}

/** A document as an agent sees it. */
export interface FormatReading {
  readonly content: readonly Content[];
  /** A few words for a list of files, such as `image/png (image)`. */
  readonly summary: string;
}

/** New content for a document. */
export interface FormatWriteRequest {
  readonly content: string;
  readonly mode: 'rewrite' | 'append';
  readonly options?: Readonly<Record<string, unknown>> | undefined;
}

/** A change to part of a document: either by text or by range. */
export interface FormatEditRequest {
  readonly oldText?: string | undefined;
  readonly newText?: string | undefined;
  readonly expectedReplacements: number;
  /** Since 1.1. Replace every occurrence, however many there are. */
  readonly replaceAll?: boolean | undefined;
  readonly range?: string | undefined;
  readonly content?: unknown;
  readonly options?: Readonly<Record<string, unknown>> | undefined;
}

/** The new bytes of a document. */
export interface FormatOutput {
  readonly bytes: Uint8Array;
  /** For an edit, the reply. For a write, lines to add to it. */
  readonly message?: string;
}

/** A piece of a document's text, and where it is, such as `Sheet1!Row3`. */
export interface Passage {
  readonly location: string;
  /** Its line breaks may be mere wraps, so a phrase can run across them. */
  readonly text: string;
  /** Since 1.1. Why `text` lacks some or all of what is there, in a word or two, such as `scan`. */
  readonly unread?: string;
}

/** Bytes in, bytes out: a format never writes, so its changes get the guard, locks and undo. */
export interface FormatHandler {
  /** Returns `undefined` if the bytes are not of this format after all, and should be read as text. */
  read(bytes: Uint8Array, request: FormatReadRequest, context: FormatContext): Promise<FormatReading | undefined>;
  /** `fileType`, then any further facts, each as the text after its `key: `. */
  describe?(bytes: Uint8Array, context: FormatContext): Promise<Readonly<Record<string, string>> | undefined>;
  write?(current: Uint8Array | undefined, request: FormatWriteRequest, context: FormatContext): Promise<FormatOutput>;
  edit?(current: Uint8Array, request: FormatEditRequest, context: FormatContext): Promise<FormatOutput>;
  /** Since 1.1. For a format with {@link Format.textExtensions}: false leaves this edit to plain text. */
  takesEdit?(current: Uint8Array, request: FormatEditRequest, context: FormatContext): Promise<boolean>;
  /** All of the text, for searching. */
  passages?(bytes: Uint8Array, context: FormatContext): Promise<readonly Passage[]>;
}

/** A kind of file that is not plain text, or has a better view than its plain text. */
export interface Format {
  readonly name: string;
  /** In lower case, with the dot. */
  readonly extensions: readonly string[];
  /** Since 1.1. A word or two for tools' descriptions, such as `PDF`. Without one, they use `name`; an empty one is not shown. */
  readonly label?: string;
  /** Since 1.1. For tools' descriptions: what to read, write or edit it with, in a few words, such as `Markdown`. */
  readonly usage?: { readonly [Action in FormatAction]?: string };
  /** Since 1.1. The keys of `options` that it understands. If this is given, any other key gets a note. */
  readonly options?: { readonly [Action in FormatAction]?: readonly string[] };
  /** Since 1.1. Its files hold no text, so a search loses nothing by passing them over. */
  readonly textless?: boolean;
  /**
   * Since 1.1. For a format whose files are text, in place of `extensions`, which a plugin of 1.0 would take for binary.
   * Where its handler has no `write` or `edit`, they are changed as plain text.
   */
  readonly textExtensions?: readonly string[];
  /**
   * Since 1.1. Its files are read and searched as plain text unless `options.view` is given, and {@link formatFor}
   * passes it over. This line, shown with the plain text, says which view is better. It goes with `textExtensions`.
   */
  readonly viewHint?: string;
  /** Since 1.1. The content types by which a URL is known to be of this format, such as `text/html`. */
  readonly mediaTypes?: readonly string[];
  /** Since 1.1. It gives way to any other format that claims the same file. The shipped formats do. */
  readonly yields?: boolean;
  /** For bytes that are not text and whose name no format claims: whether the first 64 are of this format. */
  recognises?(head: Uint8Array): boolean;
  /** The size of the largest file that it takes. */
  readonly maxBytes: number;
  /** Import the heavy code here, so that it costs nothing at start-up. */
  load(): Promise<FormatHandler>;
}
/** What is done with a file of some format. */
export type FormatAction = 'read' | 'write' | 'edit';

/** Extension point of {@link Format}. */
export const Formats = defineExtensionPoint<Format>('deskhand.formats');

function best(formats: readonly Format[], claims: (format: Format) => boolean | undefined): Format | undefined {
  const claimants = formats.filter(claims);
  return claimants.findLast((format) => !format.yields) ?? claimants.at(-1);
}

/** Since 1.1. Like {@link formatFor}, with the formats that have a {@link Format.viewHint}. */
export function anyFormatFor(formats: readonly Format[], path: string): Format | undefined {
  const name = path.toLowerCase();
  return best(formats, (format) =>
    (format.textExtensions ?? format.extensions).some((ending) => name.endsWith(ending)),
  );
}

/** The format that claims a file name. A later plugin wins, unless it {@link Format.yields}. */
export function formatFor(formats: readonly Format[], path: string): Format | undefined {
  const format = anyFormatFor(formats, path);
  return format?.viewHint ? undefined : format;
}

/** Since 1.1. The format that claims the value of a `Content-Type` header. */
export function formatForMediaType(formats: readonly Format[], contentType: string): Format | undefined {
  const type = contentType.replace(/;.*/, '').trim().toLowerCase();
  return best(formats, (format) => format.mediaTypes?.includes(type));
}

/** Since 1.1. Whether the files of a format may be changed as plain text. */
export const isTextFormat = (format: Format): boolean => format.textExtensions !== undefined;

/** Since 1.1. The note for keys of `options` that mean nothing to a format or, with no format, to plain text. */
export function ignoredOptionsNote(
  format: Format | undefined,
  action: FormatAction,
  options: Readonly<Record<string, unknown>> | undefined,
): string | undefined {
  if (format && !format.options) return undefined;
  const known = format?.options?.[action] ?? [];
  // Some clients fill in every key of the schema.
  const isGiven = (key: string) => ![undefined, null, '', false].includes(options?.[key] as never);
  const ignored = Object.keys(options ?? {}).filter((key) => !known.includes(key) && isGiven(key));
  if (ignored.length === 0) return undefined;
  const shown = ignored.slice(0, 10).map((key) => key.slice(0, 64));
  return `You sent options not supported for this file, which were ignored: ${shown.join(', ')}. Supported options: ${known.join(', ') || 'none'}.`;
}

/** The format that {@link Format.recognises} these bytes, of which the first 64 are enough. A later plugin wins. */
export function recogniseFormat(formats: readonly Format[], bytes: Uint8Array): Format | undefined {
  const head = bytes.subarray(0, 64);
  return best(formats, (format) => format.recognises?.(head));
}

/** Like {@link formatFor}, but throws where writing text would ruin a document whose plugin is off. */
export function formatForChange(formats: readonly Format[], path: string): Format | undefined {
  const format = formatFor(formats, path);
  if (format) return format;
  for (const { plugin, claims } of absentContributors(formats)) {
    const extension = claims.find((claim) => path.toLowerCase().endsWith(claim));
    if (!extension) continue;
    throw new ToolError(
      `Cannot write ${path}: ${extension} files need the "${plugin}" plugin, which is off. Ask the user to enable it.`,
    );
  }
  return undefined;
}

/** The context to hand to a format for one file. */
export function formatContext(
  files: Files,
  path: { readonly given: string; readonly absolute: string },
  signal: AbortSignal,
): FormatContext {
  return {
    path: path.given,
    absolutePath: path.absolute,
    signal,
    readFile: (other, maxBytes) => files.read(other, maxBytes),
    decode: async (bytes, encoding) => (await files.decode(bytes, encoding)).text,
  };
}
