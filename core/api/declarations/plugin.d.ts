/** How long a service lives: as long as the server, or as long as one connected client. */
export type Scope = 'server' | 'client';
/** Names a service. Tokens match by `id`, so a second copy of this module does no harm. */
export interface Token<T> {
  readonly id: string;
  readonly scope: Scope;
  /** Carries the type only; never set. */
  readonly type?: T;
}
/** A token that many plugins add to. Depending on it yields every contribution, in plugin order. */
export interface ExtensionPoint<T> extends Token<readonly T[]> {
  readonly many: true;
  /** A contribution that cannot be created fails the call, instead of being left out. */
  readonly essential: boolean;
}
/** What a tool, service or command needs, under the names by which it receives them. */
export type Deps = Readonly<Record<string, Token<unknown>>>;
/** The services behind a `deps` record. */
export type Resolved<D extends Deps> = {
  readonly [K in keyof D]: D[K] extends Token<infer T> ? T : never;
};
/** Makes a service on first use. A server-scoped service can depend only on server-scoped tokens. */
export interface Factory<T, D extends Deps> {
  readonly deps?: D;
  create(deps: Resolved<D>): T;
  /** Runs when the scope ends, in reverse order of creation, under a deadline. */
  dispose?(service: T): void | Promise<void>;
}
/** An entry of a plugin's `provides`. */
export interface Provider extends Factory<unknown, Deps> {
  readonly token: Token<unknown> | ExtensionPoint<unknown>;
}
/** Declares a service. Prefix `id` with your plugin's name. */
export declare function defineToken<T>(id: string, scope: Scope): Token<T>;
/** Declares an extension point. Contributions are created once for each client. */
export declare function defineExtensionPoint<T>(
  id: string,
  options?: {
    essential?: boolean;
  },
): ExtensionPoint<T>;
/** Supplies the one implementation of a service. */
export declare function provide<T, D extends Deps = Deps>(token: Token<T>, factory: Factory<T, D>): Provider;
/** Adds one item to an extension point. */
export declare function contribute<T, D extends Deps = Deps>(
  point: ExtensionPoint<T>,
  factory: Factory<T, D>,
): Provider;
/** One reason why a value was refused. */
export interface SchemaIssue {
  readonly message: string;
  readonly path?:
    | readonly (
        | PropertyKey
        | {
            readonly key: PropertyKey;
          }
      )[]
    | undefined;
}
/** The outcome of validation. */
export type SchemaResult<T> =
  | {
      readonly value: T;
      readonly issues?: undefined;
    }
  | {
      readonly issues: readonly SchemaIssue[];
    };
/** A Standard Schema that can also describe itself as JSON Schema, as zod's do from 4.2 on. */
export interface Schema<T = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => SchemaResult<T> | Promise<SchemaResult<T>>;
    readonly jsonSchema: {
      readonly input: (options: { target: 'draft-2020-12' }) => Record<string, unknown>;
    };
    readonly types?:
      | {
          readonly output: T;
        }
      | undefined;
  };
}
/** The type that a schema yields. */
export type Output<S extends Schema> = NonNullable<S['~standard']['types']>['output'];
/**
 * The most that a tool does. Its MCP annotations follow from this, and so does `readOnly`, which keeps the first three.
 *
 * - `read`: looks at this machine.
 * - `fetch`: may also read from the network.
 * - `session`: changes only what the server holds for this client.
 * - `create`: adds things and replaces nothing.
 * - `change`: may replace or remove things.
 * - `run`: starts or drives programs.
 */
export type Effect = 'read' | 'fetch' | 'session' | 'create' | 'change' | 'run';
/** The text or the base64 bytes of a resource. */
export type ResourceContent = {
  readonly uri: string;
  readonly mimeType?: string;
} & (
  | {
      readonly text: string;
    }
  | {
      readonly blob: string;
    }
);
/** One block of a reply. `data` is base64. */
export type Content =
  | {
      readonly type: 'text';
      readonly text: string;
    }
  | {
      readonly type: 'image' | 'audio';
      readonly data: string;
      readonly mimeType: string;
    }
  | {
      readonly type: 'resource';
      readonly resource: ResourceContent;
    };
/** A whole reply. Some clients show only `structuredContent` when it is present, so it must hold the answer too. */
export interface ToolResult {
  readonly content: readonly Content[];
  readonly isError?: boolean;
  readonly structuredContent?: Record<string, unknown>;
}
/** The severities of MCP log messages. */
export type LogLevel = 'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
/** What the person answered. `unavailable` means that this client cannot ask them. */
export interface Answer {
  readonly action: 'accept' | 'decline' | 'cancel' | 'unavailable';
  readonly content?: Readonly<Record<string, unknown>>;
}
/** The call in progress. */
export interface Call {
  /** The name of the tool, or of the CLI command. */
  readonly tool: string;
  /** Aborted when the client cancels or leaves, and at shutdown. */
  readonly signal: AbortSignal;
  /** Reports progress if the client asked for it. `done` must grow from one report to the next. */
  progress(
    done: number,
    details?: {
      total?: number;
      message?: string;
    },
  ): void;
  /** Sends a log message to the client, if it is at or above the level that the client set. */
  log(level: LogLevel, message: string): void;
  /** Asks the person, not the model, to fill in a flat JSON Schema form (MCP elicitation). */
  ask(message: string, form: Record<string, unknown>): Promise<Answer>;
}
/** A tool, as data. */
export interface Tool<S extends Schema = Schema, D extends Deps = Deps> {
  /** Letters, digits, `_` and `-`; at most 64 characters. */
  readonly name: string;
  readonly title: string;
  /** At most 2,048 characters. It is sent with every request to the model, so keep it short. */
  readonly description: string;
  readonly effect: Effect;
  /** An object schema. Clients see a portable subset of it, in which a union shows as its first member. */
  readonly input: S;
  /** Optional arguments, at any depth, for which `""` is a value. For others it means "not given", as `null` does. */
  readonly keepEmpty?: readonly string[];
  /** Arguments that are accepted but not published. */
  readonly unlistedArguments?: readonly string[];
  /** Other names for arguments, as `{ alias: 'argument' }`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Callable, but absent from `tools/list`. */
  readonly unlisted?: boolean;
  /** Names the arguments of this call that observers, and so logs, must never see. It gets unvalidated input. */
  secretArguments?(args: Readonly<Record<string, unknown>>): readonly string[];
  readonly deps?: D;
  /** Returns the reply, or throws a `ToolError`. */
  handler(args: Output<S>, deps: Resolved<D>, call: Call): string | ToolResult | Promise<string | ToolResult>;
}
/** Declares a tool, inferring the handler's types from `input` and `deps`. */
export declare function defineTool<S extends Schema, D extends Deps = Deps>(tool: Tool<S, D>): Tool;
/** One run of a CLI command. */
export interface Invocation {
  readonly args: readonly string[];
  /** By camel-cased name: `--dry-run` is `dryRun`. */
  readonly options: Readonly<Record<string, string | boolean | undefined>>;
  readonly call: Call;
  /** Writes a line to standard output, which `console.log` does not reach. */
  readonly print: (text: string) => void;
}
/** A subcommand of `deskhand`. */
export interface CliCommand<D extends Deps = Deps> {
  readonly name: string;
  readonly description: string;
  /** Positional arguments, such as `<file> [line]`. */
  readonly arguments?: string;
  /** Descriptions by flag, such as `{ '--limit <n>': 'how many to show' }`. */
  readonly options?: Readonly<Record<string, string>>;
  readonly deps?: D;
  /** Throw a `ToolError` to exit with code 1. */
  run(invocation: Invocation, deps: Resolved<D>): void | Promise<void>;
}
/** Declares a CLI command. */
export declare function defineCommand<D extends Deps = Deps>(command: CliCommand<D>): CliCommand;
/** Options of a {@link ToolError}. */
export interface ToolErrorOptions {
  /** Lets callers tell failures apart: `REFUSED` comes from the guard, `ENOENT` and the like from the disk. */
  readonly code?: string;
  /** Leaves out the `Error: ` that normally starts the reply. */
  readonly bare?: boolean;
  readonly cause?: unknown;
}
/** A failure that the agent can act on. Say the cause, then the next step. */
export declare class ToolError extends Error {
  readonly code: string | undefined;
  readonly bare: boolean;
  constructor(message: string, options?: ToolErrorOptions);
}
/** Unlike `instanceof`, also true for an error made by another copy of this API. */
export declare function isToolError(error: unknown): error is ToolError;
/** The `code` of a {@link ToolError} or a system error. */
export declare function errorCode(error: unknown): string | undefined;
/** The message of anything thrown. */
export declare function errorMessage(error: unknown): string;
/** Expands a leading `~` and makes the path absolute. */
export declare function absolutePath(path: string, base?: string): string;
/** The two disk calls that {@link realPath} makes. */
export interface LinkReader {
  realpath(path: string): string | Promise<string>;
  readlink(path: string): string | Promise<string>;
}
/** Where an absolute path leads, even if its end does not exist yet or is a dangling link. */
export declare function realPath(absolute: string, disk?: LinkReader): Promise<string>;
/** Whether `path` is `folder` or lies in it, by the platform's rules for case, drives and shares. Reads no disk. */
export declare function isInside(folder: string, path: string, platform?: string): boolean;
/** An entry of `resources/list`. */
export interface ResourceInfo {
  readonly uri: string;
  readonly name: string;
  readonly description?: string;
  readonly mimeType?: string;
}
/** A family of MCP resources. */
export interface Resources<D extends Deps = Deps> {
  /** Published in `resources/templates/list`. */
  readonly template?: Omit<ResourceInfo, 'uri'> & {
    readonly uriTemplate: string;
  };
  readonly deps?: D;
  list(deps: Resolved<D>): readonly ResourceInfo[] | Promise<readonly ResourceInfo[]>;
  /** Returns `undefined` for a URI that is not of this family. */
  read(uri: string, deps: Resolved<D>): ResourceContent | undefined | Promise<ResourceContent | undefined>;
}
/** Declares a family of resources. */
export declare function defineResources<D extends Deps = Deps>(resources: Resources<D>): Resources;
/** An MCP prompt. */
export interface Prompt<D extends Deps = Deps> {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  readonly arguments?: readonly {
    name: string;
    description?: string;
    required?: boolean;
  }[];
  readonly deps?: D;
  /** Returns the user's message, or one message for each block. */
  get(
    args: Readonly<Record<string, string>>,
    deps: Resolved<D>,
  ): string | readonly Content[] | Promise<string | readonly Content[]>;
}
/** Declares a prompt. */
export declare function definePrompt<D extends Deps = Deps>(prompt: Prompt<D>): Prompt;
/**
 * Which way is stricter.
 *
 * - `more-items`: a deny list. Lists merge by union.
 * - `fewer-items`: an allow list, where `null` allows everything. Lists merge by intersection.
 * - `fewer-folders`: folders to allow, each covering what is inside it.
 * - `lower`: a number.
 * - A list of every value, from loosest to strictest.
 */
export type Stricter = 'more-items' | 'fewer-items' | 'fewer-folders' | 'lower' | readonly (string | boolean)[];
/** One setting. */
export interface Setting<S extends Schema = Schema> {
  readonly schema: S;
  readonly default: Output<S>;
  readonly description: string;
  /**
   * Who may change it besides the operator. An agent or a project's file can set a `preference` freely, and can
   * move a `tighten-only` setting in its `stricter` direction. The default is `operator-only`.
   */
  readonly trust?: 'preference' | 'tighten-only' | 'operator-only';
  readonly stricter?: Stricter;
  /** The value is a path or a list of them: `~` expands, and relative ones start at the file that sets them. */
  readonly paths?: boolean;
}
/** A plugin's settings. Depend on it to get an object whose properties always give the current values. */
export interface Settings<T = unknown> extends Token<T> {
  readonly namespace: string;
  readonly definitions: Readonly<Record<string, Setting>>;
}
/** Declares settings, which users write under `namespace`: the plugin's name. */
export declare function defineSettings<S extends Record<string, Schema>>(
  namespace: string,
  definitions: {
    readonly [K in keyof S]: Setting<S[K]>;
  },
): Settings<{
  readonly [K in keyof S]: Output<S[K]>;
}>;
/** The version of this API. A host runs plugins of the same major version and the same or a lower minor. */
export declare const API_VERSION = '1.0';
/** Work to do before the first request, under a deadline. It can depend only on server-scoped tokens. */
export interface StartHook<D extends Deps = Deps> {
  readonly deps?: D;
  run(deps: Resolved<D>): void | Promise<void>;
}
/** A plugin: plain data, and the default export of its package. */
export interface Plugin<D extends Deps = Deps> {
  /** Lower-case letters, digits and `-`. Taking the name of a shipped plugin replaces it. */
  readonly name: string;
  readonly version: string;
  /** The API version that it needs, written out as `major.minor`. */
  readonly apiVersion: string;
  readonly settings?: Settings;
  /** Services from `provide` and extensions from `contribute`. */
  readonly provides?: readonly Provider[];
  readonly tools?: readonly Tool[];
  readonly resources?: readonly Resources[];
  readonly prompts?: readonly Prompt[];
  readonly commands?: readonly CliCommand[];
  readonly start?: StartHook<D>;
}
/** Declares a plugin. */
export declare function definePlugin<D extends Deps = Deps>(plugin: Plugin<D>): Plugin;
/** A validated call on its way to the handler. */
export interface ToolRequest {
  readonly tool: string;
  readonly effect: Effect;
  readonly args: Readonly<Record<string, unknown>>;
  readonly call: Call;
}
/** Wraps every call. The guard is asked later, on final values, so middleware cannot get around it. */
export type Middleware = (
  request: ToolRequest,
  next: (args?: Readonly<Record<string, unknown>>) => Promise<ToolResult>,
) => Promise<ToolResult>;
/** Extension point of {@link Middleware}. */
export declare const Middlewares: ExtensionPoint<Middleware>;
/** A finished call. Secret arguments are already masked, in the result too. */
export interface CallEvent {
  readonly type: 'call';
  readonly tool: string;
  /** The plugin that owns the tool; absent for an unknown tool. */
  readonly plugin: string | undefined;
  readonly args: Readonly<Record<string, unknown>>;
  readonly result: ToolResult;
  readonly durationMs: number;
}
/** The guard said no. */
export interface RefusalEvent {
  readonly type: 'refusal';
  /** The command, path or setting. */
  readonly subject: string;
  readonly rule: string;
}
/** A person was asked. */
export interface ApprovalEvent {
  readonly type: 'approval';
  readonly subject: string;
  readonly rule: string;
  readonly outcome: 'approved' | 'declined' | 'unavailable';
}
/** Something that happened for one client, at `time` (milliseconds since 1970). */
export type KernelEvent = (CallEvent | RefusalEvent | ApprovalEvent) & {
  readonly time: number;
};
/** Hears of each event after the reply has gone. What it throws is logged and harms nothing. */
export type Observer = (event: KernelEvent) => void | Promise<void>;
/** Extension point of {@link Observer}. */
export declare const Observers: ExtensionPoint<Observer>;
/**
 * One part of a change. Paths are real paths. A `fingerprint` is opaque text that stands for what the step leaves at
 * `path`; it may be stored, and `Files.revert` reads it in every later version.
 *
 * - `mkdir`: makes an empty folder.
 * - `create`: makes a file, or a copy of a file or folder.
 * - `rewrite`: replaces the bytes of a file.
 * - `append`: adds to a file that had `previousSize` bytes.
 * - `move`: brings a file, folder or link to `path`.
 * - `delete`: takes away a file, folder or link of `size` bytes in all. A change has at most one.
 */
export type ChangeStep = {
  readonly path: string;
} & (
  | {
      readonly kind: 'mkdir';
    }
  | {
      readonly kind: 'create';
      readonly fingerprint: string;
    }
  | {
      readonly kind: 'rewrite';
      readonly fingerprint: string;
      readonly previous: Uint8Array;
    }
  | {
      readonly kind: 'append';
      readonly fingerprint: string;
      readonly previousSize: number;
    }
  | {
      readonly kind: 'move';
      readonly fingerprint: string;
      readonly from: string;
    }
  | {
      readonly kind: 'delete';
      readonly size: number;
    }
);
/** A change that `Files` is about to make: all of its steps, in order, or none. */
export interface Change {
  readonly steps: readonly ChangeStep[];
  readonly call: Call;
  /** The caller wants no copy kept of what is deleted. */
  readonly permanent: boolean;
  /** The steps are being taken back by `Files.revert`, not made. */
  readonly reverting: boolean;
}
/** What an observer wants from one change. */
export interface ChangeWatch {
  /** A free path in an existing folder. What the `delete` step takes away is moved there, which makes it undoable. */
  readonly keepAt?: string | undefined;
  /** A line for the reply. */
  readonly note?: string | undefined;
  /** Runs once the change has been made or given up, and its locks are released. What it throws is logged. */
  settled?(made: boolean): void | Promise<void>;
}
/**
 * Sees each change after the guard has passed it and before any file is changed. Throw a `ToolError` to refuse it.
 * The paths are locked meanwhile, so change them only from `settled`.
 */
export type WriteObserver = (change: Change) => ChangeWatch | undefined | Promise<ChangeWatch | undefined>;
/** Extension point of {@link WriteObserver}. */
export declare const WriteObservers: ExtensionPoint<WriteObserver>;
/** The settings that several families share. The properties always give the current values. */
export interface CommonSettings {
  readonly defaultShell: string;
  readonly fileReadLineLimit: number;
  readonly fileWriteLineLimit: number;
  /** The kernel cuts a reply's text at this size. Page within it, and say how to get the rest. */
  readonly maxReplyBytes: number;
}
/** Token of {@link CommonSettings}. */
export declare const CommonSettings: Token<CommonSettings>;
/** A setting and its present value. */
export interface ConfigEntry {
  /** Dotted for a plugin's setting, as in `sandbox.mode`. */
  readonly key: string;
  readonly value: unknown;
  /** The layers that decided the value, in words. */
  readonly source: string;
  readonly trust: 'preference' | 'tighten-only' | 'operator-only';
}
/** Every setting, and the way for an agent to change one. */
export interface Config {
  entries(): readonly ConfigEntry[];
  /** Validates, asks the person if it would loosen a limit, saves and applies. `null` restores the default. */
  set(key: string, value: unknown, call: Call): Promise<ConfigEntry>;
}
/** Token of {@link Config}. */
export declare const Config: Token<Config>;
/** `remove` is a write that takes away a whole entry, so it is also refused when a protected place lies inside. */
export type Access = 'read' | 'write' | 'remove';
/** A path in its three forms. */
export interface GuardedPath {
  /** As the agent wrote it; for messages. */
  readonly given: string;
  readonly absolute: string;
  /** With links followed. Act on this one. */
  readonly real: string;
}
/** The limits on paths at one moment. Its folders are real paths. */
export interface PathPolicy {
  /** `undefined` means everywhere, and an empty list nowhere. */
  readonly allowed: readonly string[] | undefined;
  /** Readable but never writable: `readOnlyDirectories`, and Deskhand's own config and code. */
  readonly readOnly: readonly string[];
  /** Neither readable nor writable: Deskhand's state and token. */
  readonly hidden: readonly string[];
  /** `deniedPaths`, as globs over absolute paths with `/` separators. A match covers all that is inside it. */
  readonly deniedGlobs: readonly string[];
  /** Whether `deniedPaths` covers a path. */
  isDenied(path: string): boolean;
  /** For filtering listings and hits; records no refusal. */
  allows(real: string, access: Access): boolean;
  /** Throws a `ToolError` with the code `REFUSED` that names the rule. */
  check(path: GuardedPath, access: Access): void;
}
/** Decides which paths this client may touch. `Files` asks it for you. */
export interface Guard {
  /** Ask again for each call, since limits can tighten while the server runs. */
  paths(): Promise<PathPolicy>;
}
/** Token of {@link Guard}. */
export declare const Guard: Token<Guard>;
/** One command that a line would run. A word that cannot be known beforehand is `undefined`. */
export interface FoundCommand {
  /** Without its folder. */
  readonly name: string;
  readonly args: readonly (string | undefined)[];
}
/** A further limit. It is asked about what the config already allows, so it can only tighten. */
export interface GuardRule {
  readonly name: string;
  command?(command: FoundCommand):
    | {
        readonly action: 'ask' | 'deny';
        readonly reason: string;
      }
    | undefined;
  /** Returns the reason to refuse, if any. */
  path?(real: string, access: Access): string | undefined;
}
/** Extension point of {@link GuardRule}. */
export declare const GuardRules: ExtensionPoint<GuardRule>;
/** A path that has passed the guard. */
export interface ResolvedPath extends GuardedPath {
  /** Set when a look-alike name was chosen. Put it in the reply. */
  readonly note?: string;
}
/** Text from the agent, or a path that was resolved before. Either way the guard is asked. */
export type PathInput = string | ResolvedPath;
/** What is at a path, links followed. */
export interface FileInfo {
  readonly path: ResolvedPath;
  readonly kind: 'file' | 'directory' | 'other';
  readonly size: number;
  readonly mode: number;
  readonly created: Date;
  readonly modified: Date;
  readonly accessed: Date;
}
/** An entry of a folder. */
export interface DirectoryEntry {
  readonly name: string;
  /** For a link, the kind of its target if that exists and is allowed, else `other`. */
  readonly kind: 'file' | 'directory' | 'other';
  readonly isLink: boolean;
}
/** Which lines to read. */
export interface LineRequest {
  /** A 0-based line, or if negative the number of lines from the end. */
  readonly offset: number;
  /** Ignored for a negative `offset`. */
  readonly length: number;
  /** How many characters of the first line to skip. */
  readonly column?: number | undefined;
  /** The most UTF-8 bytes to return, line breaks included. */
  readonly maxBytes: number;
  readonly encoding?: string | undefined;
}
/** Lines without their endings. */
export interface LinePage {
  readonly path: ResolvedPath;
  readonly lines: readonly string[];
  /** Absent when counting would mean scanning a large file. */
  readonly totalLines?: number;
  /** Where to go on, when `maxBytes` ended the page. `offset` is negative if the request's was. */
  readonly next?: {
    readonly offset: number;
    readonly column: number;
  };
  readonly encoding: string;
}
/** Replaces the characters from `start` up to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}
/** Decoded bytes that remember how they were stored. Text that the encoding cannot hold is refused. */
export interface TextDocument {
  /** Without the BOM, and with line endings as they are. */
  readonly text: string;
  /** `utf-8`, `utf-16le`, `shift_jis` and so on. */
  readonly encoding: string;
  /** The bytes after these ordered, separate replacements. Every other byte stays. */
  splice(splices: readonly Splice[]): Uint8Array;
  /** The bytes of a new text in the same encoding, with the same BOM. */
  rewrite(text: string): Uint8Array;
}
/** Gives a file's new bytes, from its present ones or `undefined` if it is missing. Throw to change nothing. */
export type Transform = (current: Uint8Array | undefined, path: ResolvedPath) => Uint8Array | Promise<Uint8Array>;
/** A change that has been made. */
export interface ChangeResult {
  /** The paths in the order given. */
  readonly paths: readonly ResolvedPath[];
  /** Lines for the reply: a look-alike was chosen, folders were created, the change cannot be undone. */
  readonly notes: readonly string[];
}
/**
 * Every read and write of a user's file. Each path is guarded, and each change is locked, atomic and shown to write
 * observers. Failures are `ToolError`s with the codes `ENOENT`, `EACCES`, `REFUSED`, `BINARY` and so on.
 */
export interface Files {
  /** With `remove`, a link at the end of the path is not followed: the path names the link itself. */
  resolve(path: PathInput, access: Access): Promise<ResolvedPath>;
  stat(path: PathInput): Promise<FileInfo>;
  /** In byte order, without the entries that the guard hides. */
  list(path: PathInput): Promise<readonly DirectoryEntry[]>;
  /** The whole file; one over `maxBytes` is an error. */
  read(path: PathInput, maxBytes: number): Promise<Uint8Array>;
  /** Up to `length` bytes from the start of a file of any size. */
  readStart(path: PathInput, length: number): Promise<Uint8Array>;
  /** Exact lines of a text file of any size, in bounded memory. */
  readLines(path: PathInput, request: LineRequest, call: Call): Promise<LinePage>;
  /** Detects the encoding unless it is given. Bytes that are not text fail with the code `BINARY`. */
  decode(bytes: Uint8Array, encoding?: string): Promise<TextDocument>;
  /** Changes or creates one file, and its missing parent folders. */
  update(path: PathInput, transform: Transform, call: Call): Promise<ChangeResult>;
  /** Changes all of the files or none, as one change. Transforms of the same file run in turn. */
  updateAll(
    updates: readonly {
      path: PathInput;
      transform: Transform;
    }[],
    call: Call,
  ): Promise<ChangeResult>;
  /** Adds text in the file's own encoding and line ending, without copying the file. */
  append(
    path: PathInput,
    text: string,
    options: {
      encoding?: string | undefined;
    },
    call: Call,
  ): Promise<ChangeResult>;
  createDirectory(path: PathInput, call: Call): Promise<ChangeResult>;
  /** Moves a file, folder or link, across file systems too. */
  move(source: PathInput, destination: PathInput, options: TransferOptions, call: Call): Promise<ChangeResult>;
  copy(source: PathInput, destination: PathInput, options: TransferOptions, call: Call): Promise<ChangeResult>;
  /** Deletes a file, folder or link. Without `permanent` it refuses what could not be undone. */
  remove(
    path: PathInput,
    options: {
      permanent?: boolean;
    },
    call: Call,
  ): Promise<ChangeResult>;
  /**
   * Takes back the steps that a write observer was shown, all or none. `keptAt` is the observer's `keepAt`. It fails
   * with the code `CHANGED` if a path is no longer as the steps left it.
   */
  revert(
    steps: readonly ChangeStep[],
    options: {
      keptAt?: string | undefined;
    },
    call: Call,
  ): Promise<ChangeResult>;
}
/** Options of a move or copy. */
export interface TransferOptions {
  readonly overwrite?: boolean;
}
/** Token of {@link Files}. The `file-io` plugin is the default provider. */
export declare const Files: Token<Files>;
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
export declare const Formats: ExtensionPoint<Format>;
/** The format that claims a file name. A later plugin wins. */
export declare function formatFor(formats: readonly Format[], path: string): Format | undefined;
/** The format that {@link Format.recognises} these bytes, of which the first 64 are enough. A later plugin wins. */
export declare function recogniseFormat(formats: readonly Format[], bytes: Uint8Array): Format | undefined;
/** Like {@link formatFor}, but throws where writing text would ruin a document whose plugin is off. */
export declare function formatForChange(formats: readonly Format[], path: string): Format | undefined;
/** The context to hand to a format for one file. */
export declare function formatContext(
  files: Files,
  path: {
    readonly given: string;
    readonly absolute: string;
  },
  signal: AbortSignal,
): FormatContext;
/** Facts about the running server. */
export interface Host {
  readonly version: string;
  readonly plugins: readonly {
    readonly name: string;
    readonly version: string;
    readonly source: string;
  }[];
  /** Plugins that were named but left out, and other trouble at start. */
  readonly warnings: readonly string[];
  /** For what must outlast the server. File tools cannot reach it. Create your own folder in it, with mode 700. */
  readonly stateDirectory: string;
}
/** Token of {@link Host}. */
export declare const Host: Token<Host>;
/** The connected client. */
export interface Client {
  /** Unique across servers and restarts. */
  readonly id: string;
  readonly transport: 'stdio' | 'http' | 'cli' | 'memory';
  /** What the client calls itself, once it has said. */
  info():
    | {
        readonly name: string;
        readonly version: string;
      }
    | undefined;
  /** The folders that the client offers as MCP roots, or `undefined` if it has no such feature. */
  roots(): Promise<readonly string[] | undefined>;
}
/** Token of {@link Client}. */
export declare const Client: Token<Client>;
/** Writes to the server's own log, on standard error. */
export type Logger = Record<
  'debug' | 'info' | 'warn' | 'error',
  (message: string, fields?: Record<string, unknown>) => void
>;
/** Token of {@link Logger}. */
export declare const Logger: Token<Logger>;
/** Something that a plugin relies on, as `deskhand doctor` shows it. */
export interface HealthCheck {
  readonly name: string;
  /** Also show it to the agent with the configuration, because it bears on what the agent can do. */
  readonly tellAgent?: boolean;
  run(): Promise<{
    readonly status: 'ok' | 'warning' | 'failed';
    readonly detail: string;
  }>;
}
/** Extension point of {@link HealthCheck}. */
export declare const HealthChecks: ExtensionPoint<HealthCheck>;
/** Environment variables. */
export type Environment = Readonly<Record<string, string | undefined>>;
/** What to start: a line for a shell, or a program with its arguments and no shell. */
export type LaunchRequest = (
  | {
      readonly command: string;
      readonly shell?: string | undefined;
    }
  | {
      readonly program: string;
      readonly args: readonly string[];
    }
) & {
  /** By default the server's folder or, if that is not allowed, the first allowed one. */
  readonly cwd?: string | undefined;
  /** Variables that the agent chose. The guard reads them. */
  readonly env?: Environment | undefined;
  /** The variables under `env`; by default the server's. */
  readonly baseEnv?: Environment | undefined;
  /** Text that will be fed to it, which the guard reads if a shell would run it. */
  readonly stdin?: string | undefined;
  /** It will get a terminal of its own. */
  readonly terminal?: boolean | undefined;
};
/** Exactly what to spawn. */
export interface LaunchPlan {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** Windows: pass `args` without further quoting. */
  readonly verbatimArguments?: boolean;
  /** Lines to add to the reply. */
  readonly notices?: readonly string[];
  /** `file` is a sandbox that supervises the command: signals meant for the command go to its descendants. */
  readonly confined?: boolean;
  /** Given the end of a command's output, says so if confinement is the likely cause of a failure in it. */
  explainFailure?(output: string): string | undefined;
  /** Call once the process and its descendants have ended, or the spawn failed. */
  release?(): void;
}
/** A launch that the guard has passed. */
export interface Launch extends LaunchPlan {
  /** The shell that runs the line, for messages; absent for a program. */
  readonly shell: string | undefined;
  /**
   * Call before each write to the live process; throws if a shell would run a refused command. `reader` is the
   * argument vector of the process that is reading, where the system tells.
   */
  checkInput(
    input: string,
    call: Call,
    options?: {
      reader?: readonly string[];
      secret?: boolean;
    },
  ): Promise<void>;
}
/** How a command ended. */
export interface RunResult {
  readonly stdout: string;
  readonly stderr: string;
  /** `null` if a signal ended it. */
  readonly exitCode: number | null;
  /** Why Deskhand ended it, if it did. */
  readonly stopped?: 'timeout' | 'output-limit';
  /** Lines to add to the reply. */
  readonly notices: readonly string[];
}
/** The one way to start a program, through the command guard and the sandbox. */
export interface Launcher {
  /** Runs to the end. By default it is stopped after 30 s or 10 MB of output, and when the call is cancelled. */
  run(
    request: LaunchRequest,
    call: Call,
    limits?: {
      timeoutMs?: number;
      maxBytes?: number;
    },
  ): Promise<RunResult>;
  /** For a caller that spawns and supervises the process itself. */
  prepare(request: LaunchRequest, call: Call): Promise<Launch>;
}
/** Token of {@link Launcher}. */
export declare const Launcher: Token<Launcher>;
/** Puts each launch in a sandbox. The launcher needs one; the `sandbox` plugin is the default. */
export interface Confinement {
  /** Returns the plan to spawn instead, or throws to refuse. */
  confine(
    plan: LaunchPlan,
    options: {
      readonly terminal: boolean;
    },
  ): Promise<LaunchPlan>;
}
/** Token of {@link Confinement}. */
export declare const Confinement: Token<Confinement>;
/** The longest start of `text` that fits in `maxBytes` of UTF-8, without splitting a character. */
export declare function clipBytes(text: string, maxBytes: number): string;

export {};
