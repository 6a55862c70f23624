/** A shipped plugin that is off, and what its package.json says that it would handle at an extension point. */
export interface AbsentContributor {
  readonly plugin: string;
  readonly claims: readonly string[];
}
/** The plugins that are missing from a list of contributions, as it was received in `deps`. */
export declare function absentContributors(contributions: readonly unknown[]): readonly AbsentContributor[];
/** Notes on a list of contributions who is missing from it. The host does this; a test can too. */
export declare function withAbsentContributors<T>(contributions: T[], absent: readonly AbsentContributor[]): T[];
/** Where an IP address leads. */
export type AddressKind = 'public' | 'loopback' | 'private' | 'link-local' | 'reserved';
/** Where an IP address leads. Anything not known to be public, malformed text included, is not. */
export declare function classifyAddress(address: string): AddressKind;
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
/** A plain JSON Schema (2020-12) of an object. Its `default` values are not filled in. */
export interface JsonObjectSchema {
  readonly type: 'object';
  readonly [keyword: string]: unknown;
}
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
/** MCP's `_meta`: data for the client program rather than the model. */
export type Meta = Readonly<Record<string, unknown>>;
/** The text or the base64 bytes of a resource. */
export type ResourceContent = {
  readonly uri: string;
  readonly mimeType?: string;
  readonly _meta?: Meta;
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
  readonly _meta?: Meta;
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
/** How one client sees a tool. What is left out stays as the tool declares it. */
export interface ToolListing {
  readonly description?: string;
  /** New descriptions of top-level arguments, by name. */
  readonly argumentDescriptions?: Readonly<Record<string, string>>;
  /** Further arguments to accept but not publish. */
  readonly unlistedArguments?: readonly string[];
  readonly unlisted?: boolean;
  /** This client can neither see nor call the tool. */
  readonly absent?: boolean;
  readonly _meta?: Meta;
}
/** A tool, as data. */
export interface Tool<S extends Schema = Schema, D extends Deps = Deps, L extends Deps = Deps> {
  /** Letters, digits, `_` and `-`; at most 64 characters. */
  readonly name: string;
  readonly title: string;
  /** At most 2,048 characters. It is sent with every request to the model, so keep it short. */
  readonly description: string;
  readonly effect: Effect;
  /** In place of its plugin's `category`. Since 1.1. */
  readonly category?: string;
  /** An object schema. Clients see a portable subset of it, in which a union shows as its first member. */
  readonly input: S;
  /** Optional arguments, at any depth, for which `""` is a value, as is `null` if allowed. For others both mean "not given". */
  readonly keepEmpty?: readonly string[];
  /** Arguments that are accepted but not published. */
  readonly unlistedArguments?: readonly string[];
  /** Other names for arguments, as `{ alias: 'argument' }`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Callable, but absent from `tools/list`. */
  readonly unlisted?: boolean;
  readonly _meta?: Meta;
  /** Fits the tool to what is loaded and to the client. It runs for each list and each call, so keep it cheap. */
  readonly listing?: {
    readonly deps?: L;
    create(deps: Resolved<L>): ToolListing;
  };
  /** Names the arguments of this call that observers, and so logs, must never see. It gets unvalidated input. */
  secretArguments?(args: Readonly<Record<string, unknown>>): readonly string[];
  readonly deps?: D;
  /** Returns the reply, or throws a `ToolError`. */
  handler(args: Output<S>, deps: Resolved<D>, call: Call): string | ToolResult | Promise<string | ToolResult>;
}
/** Declares a tool, inferring the handler's types from `input` and `deps`. */
export declare function defineTool<S extends Schema, D extends Deps = Deps, L extends Deps = Deps>(
  tool: Tool<S, D, L>,
): Tool;
/** Declares a tool whose `input` is plain JSON Schema. */
export declare function defineTool<D extends Deps = Deps, L extends Deps = Deps>(
  tool: Omit<Tool<Schema<Record<string, unknown>>, D, L>, 'input'> & {
    readonly input: JsonObjectSchema;
  },
): Tool;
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
/** Rejects if `work` has not settled in time, by default with "it took more than N s". The work itself goes on. */
export declare function withDeadline<T>(work: T | Promise<T>, ms: number, late?: () => Error): Promise<T>;
/** Waits until all of `work` has settled, or for `ms`. */
export declare function settleWithin(work: Iterable<Promise<unknown>>, ms: number): Promise<void>;
/** The codes that Deskhand's own errors carry, beside the system's such as `ENOENT`. Each value is its name. */
export declare const ErrorCodes: {
  /** A limit said no. */
  readonly REFUSED: 'REFUSED';
  /** The file is not as it was when it was read, so nothing was written. */
  readonly CHANGED: 'CHANGED';
  /** A change was made in part, and could not be taken back. */
  readonly PARTIAL: 'PARTIAL';
  /** The change could not be undone afterwards, and the caller did not allow that. */
  readonly PERMANENT: 'PERMANENT';
  /** The name matches several files that differ only in how their letters are encoded. */
  readonly AMBIGUOUS: 'AMBIGUOUS';
  /** A device, pipe or socket, where a regular file is needed. */
  readonly SPECIAL: 'SPECIAL';
  /** The bytes are not text. */
  readonly BINARY: 'BINARY';
  /** The text cannot be read or written in the file's encoding. */
  readonly ENCODING: 'ENCODING';
  /** Content unpacks or grows beyond a limit. A file that is itself too large gives `EFBIG`. */
  readonly TOO_LARGE: 'TOO_LARGE';
  /** Work ran past its deadline. A disk that does not answer gives `ETIMEDOUT`. */
  readonly TIMEOUT: 'TIMEOUT';
  /** The call was cancelled. */
  readonly CANCELLED: 'CANCELLED';
};
/** One of {@link ErrorCodes}, or a code of the system or of Node. */
export type KnownErrorCode = keyof typeof ErrorCodes | `E${Uppercase<string>}`;
/** Options of a {@link ToolError}. */
export interface ToolErrorOptions {
  /** Lets callers tell failures apart: one of {@link ErrorCodes}, a system's code such as `ENOENT`, or your own. */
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
/** Whether an error has one of these codes. */
export declare function hasCode(error: unknown, ...codes: readonly KnownErrorCode[]): boolean;
/** The message of anything thrown. */
export declare function errorMessage(error: unknown): string;
/** Call it to get the value, which is loaded on the first call. */
export interface Lazy<T> {
  (): Promise<T>;
  /** Set once loading has begun, so that `dispose` can leave alone what was never used. */
  readonly started: Promise<T> | undefined;
}
/** Loads something on first use, as in `lazy(() => import('./heavy'))`. A load that failed is tried again. */
export declare function lazy<T>(load: () => Promise<T>): Lazy<T>;
/** The LF bytes. It takes many bytes at a time, so it is as fast for short lines as for long. */
export declare function countNewlines(bytes: Uint8Array): number;
/** A final line break adds no line. */
export declare function countLines(text: string): number;
/** Makes a queue. Each piece of work starts once the one before it has settled, and a failure holds up no other. */
export declare function oneAtATime(): <T>(work: () => T | Promise<T>) => Promise<T>;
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
  readonly _meta?: Meta;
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
  /** With `paths`: like the state folder, what it names can be neither read nor changed by the agent. Since 1.1. */
  readonly hidden?: boolean;
  /** Names that it had before. A config that still uses one works with the plugin's old and new versions alike. */
  readonly formerly?: readonly string[];
  /** Its key is its name alone, without the plugin's before it. Only for a key that configs already use. */
  readonly topLevel?: boolean;
  /** When a policy file names the plugin, only the policy can set it. Use it for what turns a guard or a log off. */
  readonly fixedByPolicy?: boolean;
  /** The value as the agent and other plugins may see it, with any secret in it left out. */
  withoutSecrets?(value: Output<S>): unknown;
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
export declare const API_VERSION = '1.1';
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
  /** The kind of work that its tools do, such as `Filesystem`, for counts of usage. Since 1.1. */
  readonly category?: string;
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
/** What Linux's `/proc/PID/stat` says of a process or thread. */
export interface ProcessStat {
  readonly pid: number;
  readonly name: string;
  /** One letter, such as `R` for running, `S` for sleeping or `Z` for a zombie. */
  readonly state: string;
  /** It has exited, and waits only for its parent to collect it. */
  readonly ended: boolean;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  /** Clock ticks spent in user and kernel mode. */
  readonly busyTicks: number;
  /** Clock ticks from boot to its start. With `pid`, it tells a process from a later one of the same number. */
  readonly started: number;
}
/** `undefined` if there is no such process, or no `/proc`. It never waits for a disk. */
export declare function processStat(pid: number, thread?: number): ProcessStat | undefined;
/**
 * Tells the observers, and so the audit log, of what they would not learn from a call's arguments. Since 1.1.
 * In a tool or a client's service the event is that client's. In a server's service or a start hook it is the server's.
 */
export interface Audit {
  /** One of the plugin's own limits refused `subject`, such as a URL or a host. */
  refusal(subject: string, rule: string): void;
  /** Anything else that a reviewer should know. `topic` is a short fixed word, such as `recovery`. */
  note(topic: string, subject: string, details?: Readonly<Record<string, unknown>>): void;
}
/** Token of {@link Audit}. */
export declare const Audit: Token<Audit>;
/** Removes the secrets that have a known shape, as the audit log does. A secret of any other shape stays. Since 1.1. */
export interface Redactor {
  /** The first `maxLength` characters (default 1,000), with a note if there were more. */
  text(text: string, maxLength?: number): string;
  /** A copy of JSON data, cut to about 8,000 characters. A text under a name such as `password` is replaced whole. */
  value(value: unknown): unknown;
}
/** Token of {@link Redactor}. */
export declare const Redactor: Token<Redactor>;
/** A validated call on its way to the handler. */
export interface ToolRequest {
  readonly tool: string;
  readonly effect: Effect;
  readonly args: Readonly<Record<string, unknown>>;
  /** The arguments as the client sent them, with the secret ones masked: what a log may keep. Since 1.1. */
  readonly argsWithoutSecrets?: Readonly<Record<string, unknown>>;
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
  /** Set if clients hide the tool from the model, as with one that an MCP App polls. Since 1.1. */
  readonly appOnly?: true;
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
/** A plugin asked the person something through `call.ask`. Since 1.1. */
export interface QuestionEvent {
  readonly type: 'question';
  readonly tool: string;
  readonly question: string;
  readonly answer: Answer;
}
/** The client read a resource, or tried to. Since 1.1. */
export interface ResourceEvent {
  readonly type: 'resource';
  readonly uri: string;
  readonly error?: string;
}
/** What a plugin passed to `Audit.note`. Since 1.1. */
export interface NoteEvent {
  readonly type: 'note';
  readonly topic: string;
  readonly subject: string;
  readonly details?: Readonly<Record<string, unknown>>;
}
/**
 * Something that happened for one client, at `time` (milliseconds since 1970). A plugin hears only of the types that
 * its `apiVersion` has.
 */
export type KernelEvent = (CallEvent | RefusalEvent | ApprovalEvent | QuestionEvent | ResourceEvent | NoteEvent) & {
  readonly time: number;
};
/** Hears of each event after the reply has gone. What it throws is logged and harms nothing. */
export type Observer = (event: KernelEvent) => void | Promise<void>;
/** Extension point of {@link Observer}. */
export declare const Observers: ExtensionPoint<Observer>;
/** What a path holds. A file's `sha256` is in hex. */
export type EntryState =
  | {
      readonly kind: 'file';
      readonly mode: number;
      readonly sha256: string;
    }
  | {
      readonly kind: 'link';
      readonly target: string;
    }
  | {
      readonly kind: 'directory';
      readonly mode: number;
    };
/**
 * One part of a change. Paths are real paths. A `fingerprint` is opaque text that stands for what the step leaves at
 * `path`; it may be stored, and `Files.revert` reads it in every later version.
 *
 * - `mkdir`: makes an empty folder.
 * - `create`: makes a file, or a copy of a file or folder.
 * - `rewrite`: replaces the bytes of a file.
 * - `append`: adds to a file that had `previousSize` bytes.
 * - `move`: brings a file, folder or link to `path`.
 * - `delete`: takes away a file, folder or link of `size` bytes in all. Where a change has several, each has a
 *   `keptAs`: its name in a folder at `keepAt`.
 *
 * Two more occur only in an undo, and in what a command did:
 *
 * - `replace`: turns one entry into another; an absent state is a free path. `previous` has a former file's bytes.
 * - `truncate`: cuts `previous` off the end of a file, leaving `size` bytes.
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
      readonly keptAs?: string;
    }
  | {
      readonly kind: 'replace';
      readonly before?: EntryState | undefined;
      readonly after?: EntryState | undefined;
      readonly previous: Uint8Array;
    }
  | {
      readonly kind: 'truncate';
      readonly fingerprint: string;
      readonly size: number;
      readonly previous: Uint8Array;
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
  /** While reverting, the steps that this takes. Reverting those makes the change again. */
  readonly reversal?: readonly ChangeStep[] | undefined;
  /** Names the change in a {@link Recovery}. */
  readonly id?: string | undefined;
}
/** What an observer wants from one change. */
export interface ChangeWatch {
  /** A free path in an existing folder. What the `delete` step takes away is moved there, which makes it undoable. */
  readonly keepAt?: string | undefined;
  /** A line for the reply. */
  readonly note?: string | undefined;
  /** How the agent can take the change back, for a reply that warns about it. */
  readonly undoAdvice?: string | undefined;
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
/** What became of a change whose server was killed. */
export interface Recovery {
  /** The `id` of the {@link Change}. */
  readonly id: string;
  readonly tool: string;
  /** `partial`: it was taken back, except for paths that have changed since. */
  readonly outcome: 'made' | 'not-made' | 'partial';
  /** What the agent is told. */
  readonly message: string;
}
/** Hears of each recovery once, in whichever server made it. What it throws is logged. */
export type RecoveryObserver = (recovery: Recovery) => void | Promise<void>;
/** Extension point of {@link RecoveryObserver}. */
export declare const RecoveryObservers: ExtensionPoint<RecoveryObserver>;
/** A change that is on record. */
export interface ChangeSummary {
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  readonly tool: string;
  /** `undo` takes another change back; undoing it makes that change again. */
  readonly kind: 'files' | 'command' | 'undo';
  /** For a command's change, the command line. */
  readonly command?: string | undefined;
  /** The real paths that it touched. */
  readonly paths: readonly string[];
  /** One line for a person. */
  readonly description: string;
  /** Why it cannot be undone, if so. */
  readonly lost?: string | undefined;
  /** The call that made it, or for a command the one that reported it. Absent for another connection's change. */
  readonly call?: Call | undefined;
}
/** What one change did to one path. */
export interface FileDiff {
  readonly path: string;
  readonly status: 'added' | 'changed' | 'removed' | 'moved';
  /** Where a moved entry was. */
  readonly from?: string | undefined;
  /** Unified hunks, each from its `@@` line, with no file header. Absent for what is not text of moderate size. */
  readonly diff?: string | undefined;
  /** Why there is no diff, or what it leaves out. */
  readonly note?: string | undefined;
}
/** What to undo. With neither `id` nor `to`, the latest change made through `Files`. */
export interface UndoRequest {
  readonly id?: string | undefined;
  /** This change and all later ones. */
  readonly to?: string | undefined;
  /** Only these files and folders of the change. */
  readonly paths?: readonly string[] | undefined;
  /** Replaces what has changed since, keeping that for a redo. */
  readonly force?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
}
/** A change that did not go through `Files`, found afterwards. */
export interface ObservedChange {
  readonly command: string;
  /** Removals come first, innermost first; then the rest, outermost first. */
  readonly steps: readonly Extract<
    ChangeStep,
    {
      kind: 'replace';
    }
  >[];
  readonly call: Call;
}
/** One client's record of changes, and the way back. */
export interface ChangeLog {
  /** Whether changes are being recorded at all. */
  readonly enabled: boolean;
  /** This client's changes, newest first. One that has been undone gives way to its undo. */
  list(limit: number): Promise<readonly ChangeSummary[]>;
  /** The files of a change. Diffs stop once they total `maxBytes`. */
  diff(id: string, maxBytes: number): Promise<readonly FileDiff[]>;
  /** Returns the lines of a reply, or throws a `ToolError`. The guard is asked. */
  undo(request: UndoRequest, call: Call): Promise<readonly string[]>;
  /** Puts a change on record. `advice` tells the agent how to undo it, or why it cannot. */
  record(change: ObservedChange): Promise<{
    readonly id: string;
    readonly advice: string;
  }>;
}
/** Extension point of {@link ChangeLog}. Use the first; there is none when no plugin keeps changes. */
export declare const ChangeLogs: ExtensionPoint<ChangeLog>;
/** The settings that several families share. The properties always give the current values. */
export interface CommonSettings {
  readonly defaultShell: string;
  readonly fileReadLineLimit: number;
  /** Kept for plugins of API 1.0. The plugin that writes files owns this setting. */
  readonly fileWriteLineLimit: number;
  /**
   * The kernel cuts a reply's text at this size. Page within it, and say how to get the rest. In a tool or a client's
   * service it is lower for a client that is known to take less.
   */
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
  /** Where a file is that commands know by this absolute path, if it lies in a {@link PrivateFolder}. */
  relocated?(absolute: string): string | undefined;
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
  /** Returns the reason to refuse, if any. `allowed` is as in {@link PathPolicy}. */
  path?(real: string, access: Access, allowed?: readonly string[]): string | undefined;
  /** Ends a refusal: what the person can do about it. */
  readonly cure?: string;
}
/** Extension point of {@link GuardRule}. */
export declare const GuardRules: ExtensionPoint<GuardRule>;
/** A folder that this client's commands see in place of another, such as a `/tmp` of their own. File tools can read it. */
export interface PrivateFolder {
  /** `undefined` while there is none. */
  current():
    | {
        readonly seenAs: string;
        readonly real: string;
      }
    | undefined;
}
/** Extension point of {@link PrivateFolder}. */
export declare const PrivateFolders: ExtensionPoint<PrivateFolder>;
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
  update(path: PathInput, transform: Transform, call: Call, options?: UpdateOptions): Promise<ChangeResult>;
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
  /**
   * Makes all of the moves or none, as one change, with any missing folders. Nothing is overwritten, but a destination
   * may be another move's source, as in a swap. The result's `paths` are each source, then its destination. Since 1.1.
   */
  moveAll?(
    moves: readonly {
      source: PathInput;
      destination: PathInput;
    }[],
    call: Call,
  ): Promise<ChangeResult>;
  /** Like `revert`, with more options. Since 1.1. */
  rewind?(steps: readonly ChangeStep[], options: RewindOptions, call: Call): Promise<ChangeResult>;
  /** Clears up after servers that were killed. Returns the lines about that which nobody has been given. Since 1.1. */
  recover?(): Promise<readonly string[]>;
}
/** Options of {@link Files.update}. */
export interface UpdateOptions {
  /**
   * The new content was written from memory of the file, not worked out from its present bytes. If that replaces what
   * others have written since this client's last `readLines` or change, `notes` says so, or a setting refuses it.
   */
  readonly wholeFile?: boolean;
}
/** Options of {@link Files.rewind}. */
export interface RewindOptions {
  readonly keptAt?: string | undefined;
  /** Replaces what has changed since, provided that an observer keeps it. */
  readonly force?: boolean | undefined;
  /** Makes every check, and no change. */
  readonly dryRun?: boolean | undefined;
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
  readonly usage?: {
    readonly [Action in FormatAction]?: string;
  };
  /** Since 1.1. The keys of `options` that it understands. If this is given, any other key gets a note. */
  readonly options?: {
    readonly [Action in FormatAction]?: readonly string[];
  };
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
export declare const Formats: ExtensionPoint<Format>;
/** Since 1.1. Like {@link formatFor}, with the formats that have a {@link Format.viewHint}. */
export declare function anyFormatFor(formats: readonly Format[], path: string): Format | undefined;
/** The format that claims a file name. A later plugin wins, unless it {@link Format.yields}. */
export declare function formatFor(formats: readonly Format[], path: string): Format | undefined;
/** Since 1.1. The format that claims the value of a `Content-Type` header. */
export declare function formatForMediaType(formats: readonly Format[], contentType: string): Format | undefined;
/** Since 1.1. Whether the files of a format may be changed as plain text. */
export declare const isTextFormat: (format: Format) => boolean;
/** Since 1.1. The note for keys of `options` that mean nothing to a format or, with no format, to plain text. */
export declare function ignoredOptionsNote(
  format: Format | undefined,
  action: FormatAction,
  options: Readonly<Record<string, unknown>> | undefined,
): string | undefined;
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
    /** Since 1.1. */
    readonly apiVersion?: string;
  }[];
  /** A SHA-256 of a loaded plugin's code as it is on the disk, in the form `sha256-BASE64`. Since 1.1. */
  hashOf?(plugin: string): Promise<string | undefined>;
  /** Plugins that were named but left out, and other trouble at start. */
  readonly warnings: readonly string[];
  /** For what must outlast the server. File tools cannot reach it. Create your own folder in it, with mode 700. */
  readonly stateDirectory: string;
}
/** Token of {@link Host}. */
export declare const Host: Token<Host>;
/** What a client says that it can do. */
export interface ClientCapabilities {
  readonly extensions?: Readonly<Record<string, object>> | undefined;
  readonly [name: string]: unknown;
}
/** The connected client. */
export interface Client {
  /** Unique across servers and restarts. */
  readonly id: string;
  /** `server` stands for the server itself, and is seen only by the observers of its own events. */
  readonly transport: 'stdio' | 'http' | 'cli' | 'memory' | 'server';
  /** What the client calls itself, once it has said. */
  info():
    | {
        readonly name: string;
        readonly version: string;
      }
    | undefined;
  /** The MCP capabilities that it declared, such as `elicitation`, and `extensions` by id. Since 1.1. */
  capabilities?(): ClientCapabilities | undefined;
  /** Over HTTP, the name of its token, if that has one. Unlike `info`, the client cannot choose it. Since 1.1. */
  readonly tokenName?: string | undefined;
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
/** Where a connection would go. */
export interface Destination {
  /** As in `URL.hostname`: lower case, and an IPv6 address in brackets. */
  readonly host: string;
  readonly port: number;
  /** What the name resolved to. Absent before the lookup, which can itself carry data out. */
  readonly address?: string;
}
/** A limit on the hosts that a tool connects to for the agent. It can only tighten. Since 1.1. */
export interface HostRule {
  /** Call before the lookup, then for each address. Returns the reason to refuse, with its cure, and records it. */
  refusal(destination: Destination): string | undefined;
}
/** Extension point of {@link HostRule}. */
export declare const HostRules: ExtensionPoint<HostRule>;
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
  /** It is meant to outlive the server. Start it only if the launch is not `sandboxed`, or says `outlivesServer`. */
  readonly keep?: boolean | undefined;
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
  /** The process name of that supervisor, where it is not the name of `file`. */
  readonly supervisor?: string;
  /** The command runs in a sandbox, with a supervisor or without. If absent, go by `confined`. */
  readonly sandboxed?: boolean;
  /** The sandbox holds with the server gone and `release` never called. Given only for a request with `keep`. */
  readonly outlivesServer?: true;
  /** The launcher must ask the person first. `cure` is for a client that cannot ask. */
  readonly approval?: {
    readonly rule: string;
    readonly reason: string;
    readonly cure: string;
  };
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
/** What a {@link Confinement} is told about a launch. */
export interface ConfineOptions {
  readonly terminal: boolean;
  /** See {@link LaunchRequest}. */
  readonly keep?: boolean;
  /** The names of the variables that the agent chose. The others are inherited. */
  readonly chosenVariables?: readonly string[];
}
/** Puts each launch in a sandbox. The launcher needs one; the `sandbox` plugin is the default. */
export interface Confinement {
  /** Returns the plan to spawn instead, or throws to refuse. */
  confine(plan: LaunchPlan, options: ConfineOptions): Promise<LaunchPlan>;
}
/** Token of {@link Confinement}. */
export declare const Confinement: Token<Confinement>;
/** A launch with no shell. */
export type ProgramRequest = Extract<
  LaunchRequest,
  {
    readonly program: string;
  }
>;
/**
 * The launcher, for a program that the plugin or the operator chose and never the agent. The command guard and the
 * sandbox apply, but `readOnly` refuses neither the launch nor the tool, so the tool's `effect` must be true.
 */
export interface OwnPrograms {
  run(request: ProgramRequest, call: Call, limits?: Parameters<Launcher['run']>[2]): Promise<RunResult>;
  prepare(request: ProgramRequest, call: Call): Promise<Launch>;
}
/** Token of {@link OwnPrograms}. */
export declare const OwnPrograms: Token<OwnPrograms>;
/** A command of this client. The same object stands for it from before its start to its last reply. */
export interface WatchedCommand {
  /** Unique across servers and restarts. */
  readonly id: string;
  readonly command: string;
  /** The real path of the folder in which it starts. */
  readonly cwd: string;
  /** Absent until it has started. */
  readonly pid: number | undefined;
  /** Whether it, or something that it left in the background, may still act. False if it failed to start. */
  readonly running: boolean;
}
/** Follows what commands do. If a method throws, the command goes on and the reply says what failed. */
export interface CommandWatcher {
  /** Awaited after the guard has agreed, before the command starts and before each input to it. */
  before(command: WatchedCommand, call: Call): void | Promise<void>;
  /**
   * Awaited at each reply about a command: a start, an input, a read or an end. Returns lines to put before the
   * status, which may also be about other commands that have run in the background since the last reply. For a job
   * that an earlier server started, this can come with no `before`.
   */
  report(command: WatchedCommand, call: Call): readonly string[] | Promise<readonly string[]>;
}
/** Extension point of {@link CommandWatcher}. */
export declare const CommandWatchers: ExtensionPoint<CommandWatcher>;
/** A long-lived process that a plugin runs for itself. */
export interface PluginProcess {
  readonly pid: number;
  /** What it is, on one line. Leave out arguments that may be secret. */
  readonly command: string;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  /** Ends it when the agent asks. Without this, the agent is refused. */
  stop?(): void | Promise<void>;
}
/** Shows a plugin's own processes among the agent's sessions. Where nothing lists sessions, it is never asked. */
export interface PluginProcessList {
  /** Those that are running now. Start nothing here. */
  list(): readonly PluginProcess[];
}
/** Extension point of {@link PluginProcessList}. */
export declare const PluginProcesses: ExtensionPoint<PluginProcessList>;
/** One of this client's sessions at one moment. */
export interface SessionInfo {
  readonly pid: number;
  readonly command: string;
  readonly cwd: string;
  /** Only a job that outlives the server has one. */
  readonly name?: string;
  readonly state: 'running' | 'waiting' | 'finished';
  /** A finished session has one of `exitCode` and `signal`, unless its end was not seen. */
  readonly exitCode?: number;
  readonly signal?: string;
  readonly runtimeMs: number;
}
/** Output as the agent would be shown it: without escape codes, and with secrets masked. */
export interface SessionOutput {
  /** Whole lines, each with its newline. */
  readonly text: string;
  /** What follows `text` and may yet be redrawn: an unfinished line, or the screen of a full-screen program. */
  readonly pending: string;
  /** The `offset` at which to go on. */
  readonly next: number;
  /** More whole lines can be read at once. */
  readonly more: boolean;
}
/** Looks at this client's sessions without moving the agent's place in their output. */
export interface SessionViewer {
  list(): Promise<readonly SessionInfo[]>;
  /** `offset` is 0, an earlier `next`, or -N for the last N lines. `undefined` if there is no such session. */
  output(
    pid: number,
    range: {
      offset: number;
      maxBytes: number;
    },
  ): Promise<SessionOutput | undefined>;
  /** Ends the session and all that it started. Throws a `ToolError` if something survives. */
  stop(pid: number): Promise<void>;
  /** Whether a connection to this loopback address and port can reach only a process of these sessions. */
  listensOn(address: string, port: number): Promise<boolean>;
}
/** Extension point of {@link SessionViewer}. It is empty when no plugin runs commands for the agent. */
export declare const SessionViewers: ExtensionPoint<SessionViewer>;
/** A limit on ending processes that this client did not start. */
export interface OutsideProcessRule {
  /** Returns the reason to refuse, with the setting that would allow it, if any. */
  refusal(pid: number): string | undefined | Promise<string | undefined>;
}
/** Extension point of {@link OutsideProcessRule}. */
export declare const OutsideProcessRules: ExtensionPoint<OutsideProcessRule>;
/**
 * How much this client takes in one reply. Since 1.1.
 *
 * A tool needs it only to make the most of a client that counts tokens, or to return images:
 * `CommonSettings.maxReplyBytes` is already a size that fits this client whatever the text.
 */
export interface ReplyBudget {
  /** The most base64 characters of images, audio and blobs in one reply. The kernel leaves out those past it. */
  readonly maxMediaBytes: number;
  /**
   * Makes the largest page that the client takes. `page` is called again with a smaller size if its text was too
   * dense in tokens, so it must change nothing, such as a read position.
   */
  fit<T extends string | Pick<ToolResult, 'content'>>(page: (maxBytes: number) => T | Promise<T>): Promise<T>;
}
/** Token of {@link ReplyBudget}. */
export declare const ReplyBudget: Token<ReplyBudget>;
/** A line of the instructions that a client gives its model once. Every conversation pays for it. Since 1.1. */
export interface Instruction {
  readonly text: string;
  /** The tools that the line speaks of. It is left out unless all of them are served. */
  readonly tools?: readonly string[];
}
/** Extension point of {@link Instruction}. */
export declare const Instructions: ExtensionPoint<Instruction>;
/** Where a {@link SelfTest} works. */
export interface SelfTestContext {
  /** An empty folder, and the only allowed one. */
  readonly folder: string;
  /** An empty folder that is not allowed. */
  readonly outside: string;
  readonly call: Call;
  /** Calls a tool as an agent would. Throws unless it succeeds with a reply that matches `expected`. */
  readonly callTool: (name: string, args: Record<string, unknown>, expected?: RegExp) => Promise<string>;
}
/** One step of `deskhand doctor --self-test`, which does a plugin's main job for real. Since 1.1. */
export interface SelfTest {
  readonly name: string;
  /** The step is skipped unless these are served. */
  readonly tools?: readonly string[];
  /** Settings for this step, by dotted key. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** Throws to fail. Returns the reason if the step does not apply to this machine. */
  run(context: SelfTestContext): Promise<string | undefined | void>;
}
/** Extension point of {@link SelfTest}. */
export declare const SelfTests: ExtensionPoint<SelfTest>;
/** A tool that the server has. */
export interface ServedTool {
  readonly name: string;
  readonly plugin: string;
  readonly effect: Effect;
  readonly category?: string | undefined;
}
/** The tools that are loaded and that the limits leave on, so that a text need not point to one that is off. */
export interface ServedTools {
  has(name: string): boolean;
  all(): readonly ServedTool[];
}
/** Token of {@link ServedTools}. */
export declare const ServedTools: Token<ServedTools>;
/** Adds `_meta` to any plugin's tool in `tools/list`. To add it to a result, use middleware. */
export type ToolAnnotator = (tool: ServedTool) => Meta | undefined;
/** Extension point of {@link ToolAnnotator}. */
export declare const ToolAnnotators: ExtensionPoint<ToolAnnotator>;
/** Tools that are known only at run time, or that change. The limits apply to them as to any other. */
export interface ToolSource {
  /**
   * All of its tools now. It is asked for each `tools/list`, which waits 8 s, and before each call to a name that no
   * fixed tool has, which is then `wanted`. Return the same objects for as long as the tools are the same.
   */
  tools(wanted?: string): readonly Tool[] | Promise<readonly Tool[]>;
  /** Call `changed` when the tools have changed, and the client is told to list them again. */
  onChange?(changed: () => void): void;
}
/** Extension point of {@link ToolSource}. */
export declare const ToolSources: ExtensionPoint<ToolSource>;
/** The longest start of `text` that fits in `maxBytes` of UTF-8, without splitting a character. */
export declare function clipBytes(text: string, maxBytes: number): string;
/** A count with a noun whose plural adds an s, as in `1 file` and `2 files`. */
export declare function plural(count: number, noun: string): string;
/** The first `most` items and a count of the rest, as in `a, b and 3 more`. */
export declare function listSome(items: readonly (string | number)[], most: number): string;
/** Since 1.1. Which files an agent's `filePattern` asks for. Paths start at the root and have `/` separators. */
export interface FileFilter {
  /** The globs, with `/` separators and without their `!`. */
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  /** Whether a file is asked for, and neither it nor a folder above it is left out. */
  accepts(path: string): boolean;
  excludesFolder(path: string): boolean;
}
/** Since 1.1. Options of {@link fileFilter}. */
export interface FileFilterOptions {
  /** The absolute path of the folder, by which an absolute glob may begin. */
  readonly root: string;
  readonly ignoreCase: boolean;
  readonly platform?: string;
}
/**
 * Since 1.1. Reads globs such as `*.js|src/**|!dist`. One with a `/` before its end starts at the root, and any other
 * is matched against each name. On Windows, `\` separates folders too.
 */
export declare function fileFilter(filePattern: string | undefined, options: FileFilterOptions): FileFilter;
/**
 * Since 1.1. Tests a path with `/` separators, without backtracking: glob libraries compile to a regular expression,
 * with which `*a*a*a*a*a*a*b` would hold the server up for minutes. Brackets and braces also match themselves, as in
 * the folder name `[id]`. A form that it cannot honour is a `ToolError`. The `git` dialect is that of ignore files.
 */
export declare function compileGlob(glob: string, dialect?: 'git'): (path: string) => boolean;
/** Since 1.1. Whether a path, given from the ignore file's folder with `/`, is ignored; `undefined` if no rule says. */
export type IgnoreFile = (path: string, isFolder: boolean) => boolean | undefined;
/** Since 1.1. How a walk reaches the disk. */
export interface GuardedFiles {
  readonly files: Files;
  readonly policy: PathPolicy;
}
/** Since 1.1. What `.gitignore`, `.ignore`, `.rgignore` and `.git/info/exclude` leave out of one folder. */
export interface IgnoreRules {
  ignores(name: string, isFolder: boolean): boolean;
  /** The rules of a subfolder. Its entries, if they are known, save looking for ignore files that are not there. */
  enter(name: string, entries?: readonly DirectoryEntry[]): Promise<IgnoreRules>;
}
/** Since 1.1. The rules of a real folder, with those that it inherits within its repository. */
export declare function ignoreRulesAt(disk: GuardedFiles, folder: string): Promise<IgnoreRules>;
/** Since 1.1. Reads the text of one file in the format of `.gitignore`. */
export declare function parseIgnoreFile(text: string): IgnoreFile;
/** Since 1.1. Options of {@link walkFiles}. */
export interface WalkOptions {
  readonly signal: AbortSignal;
  readonly filter?: FileFilter;
  readonly includeHidden?: boolean;
  readonly includeIgnored?: boolean;
  /** Hears of each folder, with a final slash, and each file that `filter` accepts, which the walk passes over. */
  skipped?(kind: 'ignored' | 'hidden' | 'link' | 'unreadable', path: string, reason?: string): void;
}
/**
 * Since 1.1. The regular files under a folder that the guard shows, depth first, as paths from it with `/` separators.
 * It follows no link below the folder and never enters `.git`.
 */
export declare function walkFiles(disk: GuardedFiles, folder: string, options: WalkOptions): AsyncGenerator<string>;

export {};
