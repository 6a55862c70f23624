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
}

/** Which part of a document to read. `offset` and `length` count the format's own unit, such as rows or pages. */
export interface FormatReadRequest {
  readonly offset: number;
  readonly length: number;
  /** The most bytes of text to return. Say how to get the rest. */
  readonly maxBytes: number;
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
  readonly text: string;
}

/** Bytes in, bytes out: a format never writes, so its changes get the guard, locks and undo. */
export interface FormatHandler {
  /** Returns `undefined` if the bytes are not of this format after all, and should be read as text. */
  read(bytes: Uint8Array, request: FormatReadRequest, context: FormatContext): Promise<FormatReading | undefined>;
  /** `fileType`, then any further facts, each as the text after its `key: `. */
  describe?(bytes: Uint8Array, context: FormatContext): Promise<Readonly<Record<string, string>> | undefined>;
  write?(current: Uint8Array | undefined, request: FormatWriteRequest, context: FormatContext): Promise<FormatOutput>;
  edit?(current: Uint8Array, request: FormatEditRequest, context: FormatContext): Promise<FormatOutput>;
  /** All of the text, for searching. */
  passages?(bytes: Uint8Array, context: FormatContext): Promise<readonly Passage[]>;
}

/** A kind of file that is not plain text. */
export interface Format {
  readonly name: string;
  /** In lower case, with the dot. */
  readonly extensions: readonly string[];
  /** For bytes that are not text and whose name no format claims: whether the first 64 are of this format. */
  recognises?(head: Uint8Array): boolean;
  /** The size of the largest file that it takes. */
  readonly maxBytes: number;
  /** Import the heavy code here, so that it costs nothing at start-up. */
  load(): Promise<FormatHandler>;
}
/** Extension point of {@link Format}. */
export const Formats = defineExtensionPoint<Format>('deskhand.formats');

/** The format that claims a file name. A later plugin wins. */
export function formatFor(formats: readonly Format[], path: string): Format | undefined {
  const name = path.toLowerCase();
  return formats.findLast((format) => format.extensions.some((extension) => name.endsWith(extension)));
}

/** The format that {@link Format.recognises} these bytes, of which the first 64 are enough. A later plugin wins. */
export function recogniseFormat(formats: readonly Format[], bytes: Uint8Array): Format | undefined {
  const head = bytes.subarray(0, 64);
  return formats.findLast((format) => format.recognises?.(head));
}

/** Like {@link formatFor}, but throws where writing text would ruin a document whose plugin is off. */
export function formatForChange(formats: readonly Format[], path: string): Format | undefined {
  const format = formatFor(formats, path);
  const extension = /\.(xlsx|xlsm|xls|docx|pdf|png|jpe?g|gif|webp)$/i.exec(path)?.[0];
  if (format || !extension) return format;
  throw new ToolError(
    `Cannot write ${path}: ${extension} files need the "documents" plugin, which is off. Ask the user to enable it.`,
  );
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
  };
}
