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
  /** The agent passed `permanent: true`, which any tool that changes files accepts. Since 1.2. */
  readonly permanent?: boolean;
  /** The request's `_meta`, without the protocol's own keys. Since 1.2. */
  readonly _meta?: Meta;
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
  /** It writes only on request, so it is still served under `readOnly`, where its writes are refused. Since 1.2. */
  readonly keptWhenReadOnly?: boolean;
  /** In place of its plugin's `category`. */
  readonly category?: string;
  /** An object schema. Clients see a portable subset of it, in which a union shows as its first member. */
  readonly input: S;
  /** Optional arguments, at any depth, for which `""` is a value, as is `null` if allowed. For others both mean "not given". */
  readonly keepEmpty?: readonly string[];
  /**
   * Arguments reach the handler as they were sent, unknown ones too, and clients are shown all that `input` says: in
   * descriptions, where they cannot take a keyword. For another server's tool. An integer that a number would round
   * arrives as `{ digits }`. Since 1.2.
   */
  readonly verbatim?: boolean;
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
/** A JSON-RPC error. Since 1.2. */
export interface ProtocolError {
  readonly code: number;
  readonly message: string;
  readonly data?: unknown;
}
/** Options of a {@link ToolError}. */
export interface ToolErrorOptions {
  /** Lets callers tell failures apart: one of {@link ErrorCodes}, a system's code such as `ENOENT`, or your own. */
  readonly code?: string;
  /** Leaves out the `Error: ` that normally starts the reply. */
  readonly bare?: boolean;
  /** Another server's error, which an MCP client gets in place of the reply. Logs keep the message. Since 1.2. */
  readonly protocolError?: ProtocolError;
  readonly cause?: unknown;
}
/** A failure that the agent can act on. Say the cause, then the next step. */
export declare class ToolError extends Error {
  readonly code: string | undefined;
  readonly bare: boolean;
  readonly protocolError: ProtocolError | undefined;
  constructor(message: string, options?: ToolErrorOptions);
}
/** Unlike `instanceof`, also true for an error made by another copy of this API. */
export declare function isToolError(error: unknown): error is ToolError;
/** The codes that Deskhand's own errors carry, beside the system's such as `ENOENT`. Each value is its name. */
export declare const ErrorCodes: {
  /** A limit refused the action. */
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
/** Expands a leading `~` and makes the path absolute. */
export declare function absolutePath(path: string, base?: string): string;
/** The two disk calls that {@link realPath} makes. */
export interface LinkReader {
  realpath(path: string): string | Promise<string>;
  readlink(path: string): string | Promise<string>;
}
/** Where an absolute path leads, even if its end does not exist yet or is a dangling link. */
export declare function realPath(absolute: string, disk?: LinkReader): Promise<string>;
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
  /** With `paths`: like the state folder, what it names can be neither read nor changed by the agent. */
  readonly hidden?: boolean;
  /** Names that it had before. A config that still uses one works with the plugin's old and new versions alike. */
  readonly formerly?: readonly string[];
  /** Its key is its name alone, without the plugin's before it. Only for a key that configs already use. */
  readonly topLevel?: boolean;
  /**
   * The keys of the limits that it can loosen, where a final `*` matches any ending. A policy that sets one of them
   * fixes this setting too, at its default unless the policy gives a value. With `stricter`, users can still tighten it.
   */
  readonly loosens?: readonly string[];
  /**
   * With `loosens`: the value that such a policy implies, in place of the default. `written` gives each value that the
   * policy's files and preset have for a key. Since 1.2.
   */
  underPolicy?(written: (key: string) => readonly unknown[]): Output<S>;
  /** When a policy file names the plugin, only the policy can set it. Use it for what turns a guard or a log off. */
  readonly fixedByPolicy?: boolean;
  /** For `deskhand doctor`: the only hosts that this value leaves to sandboxed commands, or to tools that fetch. */
  hosts?(value: Output<S>): {
    commands?: readonly string[] | null;
    fetch?: readonly string[] | null;
  };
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
  /** The kind of work that its tools do, such as `Filesystem`, for counts of usage. */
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
/**
 * Tells the observers, and so the audit log, of what they would not learn from a call's arguments.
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
/** Removes the secrets that have a known shape, as the audit log does. A secret of any other shape stays. */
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
  /** The arguments as the client sent them, with the secret ones masked: what a log may keep. */
  readonly argsWithoutSecrets: Readonly<Record<string, unknown>>;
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
  /** The object that middleware and the handler were given, to match this event with what they saw. Since 1.2. */
  readonly call?: Call | undefined;
  readonly durationMs: number;
  /** Set if clients hide the tool from the model, as with one that an MCP App polls. */
  readonly appOnly?: true;
}
/** A limit refused an action. */
export interface RefusalEvent {
  readonly type: 'refusal';
  /** The command, path or setting. */
  readonly subject: string;
  readonly rule: string;
}
/** The user was asked to approve an action. */
export interface ApprovalEvent {
  readonly type: 'approval';
  readonly subject: string;
  readonly rule: string;
  readonly outcome: 'approved' | 'declined' | 'unavailable';
}
/** A plugin asked the person something through `call.ask`. */
export interface QuestionEvent {
  readonly type: 'question';
  readonly tool: string;
  readonly question: string;
  readonly answer: Answer;
}
/** The client read a resource, or tried to. */
export interface ResourceEvent {
  readonly type: 'resource';
  readonly uri: string;
  readonly error?: string;
}
/** What a plugin passed to `Audit.note`. */
export interface NoteEvent {
  readonly type: 'note';
  readonly topic: string;
  readonly subject: string;
  readonly details?: Readonly<Record<string, unknown>>;
}
/** Something that happened for one client, at `time` (milliseconds since 1970). Ignore types that you do not know. */
export type KernelEvent = (CallEvent | RefusalEvent | ApprovalEvent | QuestionEvent | ResourceEvent | NoteEvent) & {
  readonly time: number;
};
/** Called with each event after the reply has been sent. An error that it throws is only logged. */
export type Observer = (event: KernelEvent) => void | Promise<void>;
/** Extension point of {@link Observer}. */
export declare const Observers: ExtensionPoint<Observer>;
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
  /** Readable but never writable: `readOnlyDirectories`, and all of `alwaysReadOnly`. */
  readonly readOnly: readonly string[];
  /** Read-only even with approval: Deskhand's own config and code, and the `readOnlyPaths` of plugins. Since 1.2. */
  readonly alwaysReadOnly: readonly string[];
  /** Neither readable nor writable: Deskhand's state and token, and the `hiddenPaths` of plugins. */
  readonly hidden: readonly string[];
  /** `deniedPaths`, as globs over absolute paths with `/` separators. A match covers all that is inside it. */
  readonly deniedGlobs: readonly string[];
  /**
   * The folders that would be in use if no flag, preset or root narrowed them. A sandbox that must search for denied
   * files looks here too, so that narrowing reveals none. Empty if nothing is denied. Since 1.2.
   */
  readonly surroundings?: readonly string[];
  /** Whether `deniedPaths` covers a path. */
  isDenied(path: string): boolean;
  /** Maps a path that commands see inside a {@link PrivateFolder} to the file's real location. */
  relocated?(absolute: string): string | undefined;
  /** For filtering listings and hits; records no refusal. */
  allows(real: string, access: Access): boolean;
  /** Throws a `ToolError` with the code `REFUSED` that names the rule. */
  check(path: GuardedPath, access: Access): void;
}
/** Decides which paths this client may touch. `Files` asks it for you. */
export interface Guard {
  /**
   * Ask again for each call, since limits can tighten while the server runs. For the undo of a command, pass the real
   * paths that the person opened for it: `allows` and `check` then let those through, as the sandbox did.
   */
  paths(options?: { readonly alsoWritable?: readonly string[] | undefined }): Promise<PathPolicy>;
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
  /**
   * Returns the reason to refuse, if any. `allowed` is as in {@link PathPolicy}. This binds file tools and undo, but
   * not commands: a sandbox needs its paths beforehand, from `readOnlyPaths` or `hiddenPaths`.
   */
  path?(real: string, access: Access, allowed?: readonly string[]): string | undefined;
  /** Absolute paths that neither file tools nor commands may change. They turn the sandbox on. Since 1.2. */
  readOnlyPaths?(allowed?: readonly string[]): readonly string[];
  /** Like `readOnlyPaths`, for paths that may not be read either. Since 1.2. */
  hiddenPaths?(allowed?: readonly string[]): readonly string[];
  /** `path` is not asked about a path that the person opened for a command, when that is undone. Since 1.2. */
  readonly yieldsToApproval?: boolean;
  /** Ends a refusal: what the person can do about it. */
  readonly advice?: string;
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
/** Where a connection would go. */
export interface Destination {
  /** As in `URL.hostname`: lower case, and an IPv6 address in brackets. */
  readonly host: string;
  readonly port: number;
  /** What the name resolved to. Absent before the lookup, which can itself carry data out. */
  readonly address?: string;
}
/** A limit on the hosts that a tool connects to for the agent. It can only tighten. */
export interface HostRule {
  /** Call before the lookup, then for each address. Returns the reason to refuse, with its advice, and records it. */
  refusal(destination: Destination): string | undefined;
}
/** Extension point of {@link HostRule}. */
export declare const HostRules: ExtensionPoint<HostRule>;
/**
 * Who may use a file or folder. A restore that cannot set all of this gives less access, never more. So does one with
 * no `gid`, which means that the ACL was never read. With no `mode`, the umask decides.
 */
export interface Permissions {
  readonly mode?: number | undefined;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
  /** A POSIX ACL as `setfacl --set` takes it. Empty if there is one that could not be read. */
  readonly acl?: string | undefined;
}
/** A file. Its content is in the store under `sha256`, in hex, unless it could not be kept. */
export interface FileState extends Permissions {
  readonly kind: 'file';
  readonly size: number;
  /** Empty in `after` if the file was too big to hash. It is then compared by size. */
  readonly sha256: string;
  /** Its number of hard links. If that was 1, an undo does not write through a link that has been made since. */
  readonly nlink?: number | undefined;
  /** Set for an append: `size` and `sha256` describe only the bytes from `offset` on. `check` is opaque. */
  readonly tail?:
    | {
        readonly offset: number;
        readonly check: string;
      }
    | undefined;
}
/** A file, link or folder that a file tool moved, copied or deleted whole. `fingerprint` and `kept` are opaque. */
export interface TreeState {
  readonly kind: 'tree';
  /** The bytes in its files. */
  readonly size: number;
  readonly fingerprint?: string | undefined;
  readonly kept?: string | undefined;
  /** Of a copied file whose content is in the store. */
  readonly sha256?: string | undefined;
}
/** What a path holds. */
export type EntryState =
  | FileState
  | TreeState
  | {
      readonly kind: 'link';
      readonly target: string;
    }
  | ({
      readonly kind: 'directory';
    } & Permissions);
/** What a step in git's state relied on, beside its own file. Names are below `folder`, with `/`. Since 1.2. */
export interface GitContext {
  /** The folder that holds `refs` and `packed-refs`. */
  readonly folder: string;
  /** For a ref: its id in `packed-refs`, or an empty string. */
  readonly packed?: string | undefined;
  /** For a ref: the names of the HEADs that had it checked out. */
  readonly heads?: readonly string[] | undefined;
  /** For an index or a HEAD: the values of its HEAD and branches that the change left alone. Empty means absent. */
  readonly basis?: Readonly<Record<string, string>> | undefined;
}
/** What a change does to one real path. An absent state means that nothing is there. */
export interface Step {
  readonly path: string;
  readonly before?: EntryState | undefined;
  readonly after?: EntryState | undefined;
  /** For a move, where `after` was. */
  readonly from?: string | undefined;
  /** Another program may have made this step. */
  readonly unsure?: boolean | undefined;
  /** Part of git's own state, which the entry's `summary` describes. */
  readonly git?: boolean | undefined;
  readonly gitContext?: GitContext | undefined;
  /** It changes by itself, like git's index, so `Files.rewind` does not compare its bytes. */
  readonly volatile?: boolean | undefined;
  /** The file was appended to, like a log. If it has grown again since, an undo skips it and restores the rest. */
  readonly growing?: boolean | undefined;
}
/** Who made a change. */
export interface Maker {
  readonly tool: string;
  /** The `id` of the `Client`. */
  readonly client?: string | undefined;
  /** The command line that made it, or that made what it undoes. */
  readonly command?: string | undefined;
  /** The command's folder, and the root of its project. */
  readonly cwd?: string | undefined;
  readonly project?: string | undefined;
  /** Real paths beyond the limits that its undo may write, because the person opened them for the command. */
  readonly alsoWritable?: readonly string[] | undefined;
  /** `alsoWritable` counts only in the person's terminal. */
  readonly userOnly?: boolean | undefined;
  /** The `id` of the `WatchedCommand`, which all changes of one process share, and its PID. */
  readonly commandId?: string | undefined;
  readonly pid?: number | undefined;
  /** Absent if the command was still running, or a signal ended it. */
  readonly exitCode?: number | undefined;
}
/** A change on record, with its steps in the order in which they can be made. */
export interface JournalEntry extends Maker {
  /** Ids sort by age. */
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  /** The same for all changes of one run of one server. */
  readonly server?: string | undefined;
  readonly steps: readonly Step[];
  /** A few words on what the paths do not show, such as `Git: main moved back 2 commits`. */
  readonly summary?: string | undefined;
  /** What else a command changed, which cannot be undone, and why. */
  readonly uncovered?: string | undefined;
  /** The id of a change, then those of its earlier undos and redos. This entry takes back the last of them. */
  readonly undoes?: readonly string[] | undefined;
  /** For an undo or redo, who made the first of `undoes`, and when. */
  readonly original?: Pick<JournalEntry, 'tool' | 'client' | 'time' | 'summary'> | undefined;
  /** Why it cannot be undone, if so. */
  readonly lost?: string | undefined;
}
/** How much the journal keeps. It is read at each use. */
export interface Retention {
  readonly enabled: boolean;
  /** One change may replace half of this. */
  readonly maxBytes: number;
  readonly maxDays: number;
  /** Whether a change needs confirmation if it would destroy something that the journal cannot keep. */
  readonly confirmsLoss: boolean;
  /** How the agent takes a change back. */
  advice(id: string): string;
}
/** The record of changes that all of a user's servers share, and the store of their content. It asks no guard. */
export interface Journal {
  /** Set by the plugin that offers undo. Without it, a change is on record only while it is being made. */
  retention: Retention | undefined;
  /**
   * Copies the content of an open file into the store. It may have been removed from `path` since. The copy lasts ten
   * minutes, or as long as an entry refers to it.
   */
  keep(path: string, fd: number): Promise<FileState>;
  /** Stores bytes that are meant for `path`, like `keep`. */
  put(path: string, bytes: Uint8Array): Promise<FileState>;
  /** The content of a file, or of a single file that was deleted whole. `undefined` if gone, damaged or too big. */
  read(state: EntryState, maxBytes: number): Promise<Uint8Array | undefined>;
  /** The path at which a deleted file or folder is kept, for reading only. */
  keptAt(state: TreeState): Promise<string | undefined>;
  /** Records a change that did not go through `Files`. A failure to write it shows as `lost`. */
  record(change: Maker & Pick<JournalEntry, 'steps' | 'summary' | 'uncovered'>, call?: Call): Promise<JournalEntry>;
  /** Newest first. `since` is a time in ms. With `pending`, also the changes that are being made right now. */
  entries(filter?: { id?: string | undefined; since?: number; pending?: boolean }): AsyncIterable<JournalEntry>;
  /** When the change with this id was made, in ms, even if it is no longer on record. */
  timeOf(id: string): Promise<number>;
  /** The call that made a recent change of this server. */
  callOf(id: string): Promise<Call | undefined>;
  /** The changes that a call has put on record so far. */
  idsOf(call: Call): readonly string[];
  /** For each step, the change since that time, by any server, that left `after` at `path` or is about to. */
  madeBy(steps: readonly Step[], since: number): Promise<(JournalEntry | undefined)[]>;
  /** Removes every copy of what was at or below a real path. Returns how many changes had one. */
  forget(path: string): Promise<number>;
  /** Drops what is past the limits of `retention`. It also runs by itself as changes are made. */
  prune(): Promise<void>;
}
/** Token of {@link Journal}. The `file-io` plugin is the default provider. */
export declare const Journal: Token<Journal>;
/** A path that has passed the guard. */
export interface ResolvedPath extends GuardedPath {
  /** Set if the name did not exist, and one that looks the same was used instead. Put it in the reply. */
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
/** How text is appended. */
export interface AppendOptions {
  readonly encoding?: string | undefined;
  /** Ends the file's last line first, if it has no line break. */
  readonly startsLine?: boolean;
}
/** A change that has been made. */
export interface ChangeResult {
  /** The paths in the order given. */
  readonly paths: readonly ResolvedPath[];
  /** Lines for the reply: a look-alike was chosen, folders were created, the change cannot be undone. */
  readonly notes: readonly string[];
  /** Its id in the journal, if it can be undone. */
  readonly id?: string | undefined;
}
/**
 * Every read and write of a user's file. Each path is guarded, and each change is locked, journalled and shown to write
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
  append(path: PathInput, text: string, options: AppendOptions, call: Call): Promise<ChangeResult>;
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
   * Makes all of the moves or none, as one change, with any missing folders. Nothing is overwritten, but a destination
   * may be another move's source, as in a swap. The result's `paths` are each source, then its destination.
   */
  moveAll(
    moves: readonly {
      source: PathInput;
      destination: PathInput;
    }[],
    call: Call,
  ): Promise<ChangeResult>;
  /**
   * Takes steps back as a change of its own, all or none. It fails with the code `CHANGED` if a path is no longer as
   * they left it. The result's `paths` are those that had to be changed.
   */
  rewind(steps: readonly Step[], options: RewindOptions, call: Call): Promise<RewindResult>;
  /** Recovers the changes of servers that were killed. Returns the notes on them that have not been shown yet. */
  recover(): Promise<readonly string[]>;
}
/** Options of {@link Files.update}. */
export interface UpdateOptions {
  /**
   * The new content replaces the whole file, and was not derived from its present bytes. If that replaces what
   * others have written since this client's last `readLines` or change, `notes` says so, or a setting refuses it.
   */
  readonly wholeFile?: boolean;
}
/** Options of {@link Files.rewind}. */
export interface RewindOptions {
  /** The entry that the steps come from. Afterwards it holds only `rest`, and is dropped if that is empty. */
  readonly undoes?:
    | {
        readonly entry: JournalEntry;
        readonly rest: readonly Step[];
      }
    | undefined;
  /** Replaces what has changed since, provided that the journal can keep it. */
  readonly force?: boolean | undefined;
  /** Makes every check, and no change. */
  readonly dryRun?: boolean | undefined;
}
/** A path that is no longer as a change left it. `how` ends a sentence that starts with the path, such as `is gone`. */
export interface Conflict {
  readonly path: string;
  readonly how?: string | undefined;
}
/** The result of {@link Files.rewind}. */
export interface RewindResult extends ChangeResult {
  /** What `force` overrode, or in a dry run would override. */
  readonly conflicts: readonly Conflict[];
}
/** Options of a move or copy. */
export interface TransferOptions {
  readonly overwrite?: boolean;
}
/** Token of {@link Files}. The `file-io` plugin is the default provider. */
export declare const Files: Token<Files>;
/** A change that is on record. */
export interface ChangeSummary extends Pick<
  JournalEntry,
  'client' | 'cwd' | 'project' | 'commandId' | 'exitCode' | 'summary' | 'uncovered' | 'undoes' | 'original'
> {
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
  /** What it did to all of them, or `changed` if that differs. Since 1.2. */
  readonly status?: FileDiff['status'] | undefined;
  /** Another program may have made part of this change. Since 1.2. */
  readonly unsure?: boolean | undefined;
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
  /** Lines added and removed, if it is text. Since 1.2. */
  readonly counts?: readonly [added: number, removed: number] | undefined;
}
/** What to undo. With neither `id` nor `to`, the latest change, unless that is ambiguous. */
export interface UndoRequest {
  /** One id, or since 1.2 several with commas between them. */
  readonly id?: string | undefined;
  /** This change and all later ones. */
  readonly to?: string | undefined;
  /** All changes later than this one. Since 1.2. */
  readonly after?: string | undefined;
  /** Leaves what lies outside this real folder, and says so. Since 1.2. */
  readonly within?: string | undefined;
  /** Only these files and folders of the change. */
  readonly paths?: readonly string[] | undefined;
  /** Replaces what has changed since, and what may be someone else's, keeping that for a redo. */
  readonly force?: boolean | undefined;
  /** Keeps later edits to the same files, by a three-way merge. Since 1.2. */
  readonly merge?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
}
/** What an undo would do, and what would stop it. Since 1.2. */
export interface UndoCheck {
  readonly changes: number;
  /** The files that it can take back as they are. */
  readonly paths: readonly string[];
  /** Any of these stops the undo, unless `merge` or `force` is given. */
  readonly conflicts: readonly Conflict[];
  /** Git's state has changed since, which stops the undo too. Git's own files are not among `conflicts`. */
  readonly hasGitConflict?: boolean;
  readonly canMerge: boolean;
  /** The paths that it skips unless `force` is given, because another program may have changed them. */
  readonly left: readonly string[];
}
/** A command that a client ran, as the audit log has it. Since 1.2. */
export interface CommandRun extends Pick<
  JournalEntry,
  'time' | 'client' | 'cwd' | 'project' | 'commandId' | 'exitCode'
> {
  readonly command: string;
  readonly signal?: string | undefined;
}
/** What all clients have done besides changing files. Since 1.2. */
export interface Activity {
  /** Oldest first. */
  readonly commands: readonly CommandRun[];
  /** What each client called itself, by its id. */
  readonly clientNames: ReadonlyMap<string, string>;
}
/** Lists, shows and undoes one client's changes. */
export interface ChangeLog {
  /** Whether changes are being recorded at all. */
  readonly enabled: boolean;
  /**
   * This client's changes, newest first. An undone change is replaced by its undo. Since 1.2, `earlier` adds
   * those of other connections that it may see, and `from` leaves out those older than that id.
   */
  list(
    limit: number,
    options?: {
      earlier?: boolean;
      from?: string | undefined;
    },
  ): Promise<readonly ChangeSummary[]>;
  /** The files of a change, or the combined effect of several as in {@link UndoRequest}. Diffs stop once they total `maxBytes`. */
  diff(id: string, maxBytes: number, path?: string): Promise<readonly FileDiff[]>;
  /** Changes nothing. Throws as `undo` would for anything but a conflict. Since 1.2. */
  check?(request: UndoRequest, call: Call): Promise<UndoCheck>;
  /** Empty unless the client is the command line. Since 1.2. */
  activity?(): Promise<Activity>;
  /** Returns the lines of a reply, or throws a `ToolError`. The guard is asked. */
  undo(request: UndoRequest, call: Call): Promise<readonly string[]>;
}
/** Extension point of {@link ChangeLog}. Use the first; there is none when no plugin keeps changes. */
export declare const ChangeLogs: ExtensionPoint<ChangeLog>;
/** Finds changes that do not go through `Files`, such as those of commands. Since 1.2. */
export interface ChangeSource {
  /** Records any changes that it has not recorded yet. Awaited before changes are listed or undone. */
  flush(): Promise<void>;
  /** Removes its own copies of what these real paths once held. True if it keeps one of their present content. Since 1.2. */
  forget?(paths: readonly string[]): Promise<boolean>;
}
/** Extension point of {@link ChangeSource}. With none, commands cannot be undone. */
export declare const ChangeSources: ExtensionPoint<ChangeSource>;
/**
 * A {@link Step}, with a word for what it does.
 *
 * - `mkdir`: makes an empty folder.
 * - `create`: makes a file or link, or a copy of a file or folder.
 * - `rewrite`: replaces the bytes of a file, which were `previous`.
 * - `append`: adds to a file that had `previousSize` bytes.
 * - `move`: brings a file, folder or link to `path`.
 * - `delete`: takes away a file, folder or link of `size` bytes in all.
 * - `replace`: anything else that an undo does.
 */
export type ChangeStep = Step &
  (
    | {
        readonly kind: 'mkdir' | 'create' | 'replace';
      }
    | {
        readonly kind: 'rewrite';
        readonly previous: Uint8Array;
      }
    | {
        readonly kind: 'append';
        readonly previousSize: number;
      }
    | {
        readonly kind: 'move';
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
  /** The steps take an earlier change back. */
  readonly reverting: boolean;
}
/** A write observer's hooks for one change. */
export interface ChangeWatch {
  /** A line for the reply. */
  readonly note?: string | undefined;
  /** Runs before any file is changed if undo is on but cannot keep this change. Throw a `ToolError` to refuse it. */
  unkept?(why: string): void | Promise<void>;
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
  /** The change's id in the journal. */
  readonly id: string;
  readonly tool: string;
  /** `partial`: it was taken back, except for paths that have changed since. */
  readonly outcome: 'made' | 'not-made' | 'partial';
  /** What the agent is told. */
  readonly message: string;
}
/** Called once for each recovery, in the server that made it. An error that it throws is logged. */
export type RecoveryObserver = (recovery: Recovery) => void | Promise<void>;
/** Extension point of {@link RecoveryObserver}. */
export declare const RecoveryObservers: ExtensionPoint<RecoveryObserver>;
/** The settings that several families share. The properties always give the current values. */
export interface CommonSettings {
  readonly defaultShell: string;
  readonly fileReadLineLimit: number;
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
  /** What it does, in words. Given by {@link Config.entries}, since 1.2. */
  readonly description?: string | undefined;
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
/** What a format may use besides the bytes. */
export interface FormatContext {
  /** The file as the agent named it; for messages. */
  readonly path: string;
  readonly absolutePath: string;
  readonly signal: AbortSignal;
  /** Since 1.2. The agent has a tool to edit this file, so a message may advise an edit. */
  readonly canEdit?: boolean | undefined;
  /** Reads another file that the document pulls in, through the guard. */
  readFile(path: string, maxBytes: number): Promise<Uint8Array>;
  /** Turns bytes into text as a plain file's would be. Fails with the code `BINARY`. */
  decode?(bytes: Uint8Array, encoding?: string): Promise<string>;
}
/** Which part of a document to read. `offset` and `length` count the format's own unit, such as rows or pages. */
export interface FormatReadRequest {
  readonly offset: number;
  readonly length: number;
  /** The most bytes of text to return. Say how to get the rest. */
  readonly maxBytes: number;
  /** The text encoding that the agent named, or that a web server declared. */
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
  /** Replace every occurrence, however many there are. */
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
  /** Why `text` lacks some or all of what is there, in a word or two, such as `scan`. */
  readonly unread?: string;
}
/**
 * Since 1.2. A date or time is ISO 8601 text. A formula whose result is not known is its own text, from the `=`, and
 * never a number.
 */
export type Cell = string | number | boolean | null;
/** Since 1.2. One sheet of a spreadsheet. */
export interface SheetRows {
  readonly name: string;
  /** From the sheet's first row and column, empty ones included. */
  readonly rows: readonly (readonly Cell[])[];
  /** From a reader: what the cells do not show, each in a few words, such as `includes 3 hidden rows`. */
  readonly notes?: readonly string[];
  /** From a reader: the 0-based rows whose formulas seem to total other rows, or to build on a total. They may be data. */
  readonly totals?: readonly number[];
  /** From a reader: the 0-based columns whose number formats show different units, with each row's, such as `€`. */
  readonly mixedUnits?: readonly {
    readonly column: number;
    readonly units: readonly (string | undefined)[];
  }[];
  /** For a writer: the 0-based columns whose ISO text is to be stored as dates. All other text stays text. */
  readonly dateColumns?: readonly number[];
}
/** Bytes in, bytes out: a format never writes, so its changes get the guard, locks and undo. */
export interface FormatHandler {
  /** Returns `undefined` if the bytes are not of this format after all, and should be read as text. */
  read(bytes: Uint8Array, request: FormatReadRequest, context: FormatContext): Promise<FormatReading | undefined>;
  /** `fileType`, then any further facts, each as the text after its `key: `. */
  describe?(bytes: Uint8Array, context: FormatContext): Promise<Readonly<Record<string, string>> | undefined>;
  write?(current: Uint8Array | undefined, request: FormatWriteRequest, context: FormatContext): Promise<FormatOutput>;
  edit?(current: Uint8Array, request: FormatEditRequest, context: FormatContext): Promise<FormatOutput>;
  /** For a format with {@link Format.textExtensions}: false leaves this edit to plain text. */
  takesEdit?(current: Uint8Array, request: FormatEditRequest, context: FormatContext): Promise<boolean>;
  /** All of the text, for searching. */
  passages?(bytes: Uint8Array, context: FormatContext): Promise<readonly Passage[]>;
  /** Since 1.2. Every sheet, the one that opens first. `undefined` if the bytes are plain text after all. */
  readRows?(bytes: Uint8Array, context: FormatContext): Promise<readonly SheetRows[] | undefined>;
  /** Since 1.2. A new file that holds one sheet. */
  writeRows?(sheet: SheetRows, context: FormatContext): Promise<FormatOutput>;
  /** Since 1.2. The bytes of a file inside this one. `a.zip!b.txt` names a member of a member. */
  extract?(bytes: Uint8Array, member: string, context: FormatContext): Promise<Uint8Array>;
}
/** A kind of file that is not plain text, or has a better view than its plain text. */
export interface Format {
  readonly name: string;
  /** In lower case, with the dot. */
  readonly extensions: readonly string[];
  /** A word or two for tools' descriptions, such as `PDF`. Without one, they use `name`; an empty one is not shown. */
  readonly label?: string;
  /** For tools' descriptions: what to read, write or edit it with, in a few words, such as `Markdown`. */
  readonly usage?: {
    readonly [Action in FormatAction]?: string;
  };
  /** The keys of `options` that it understands. If this is given, any other key gets a note. */
  readonly options?: {
    readonly [Action in FormatAction]?: readonly string[];
  };
  /** Its files hold no text, so a search loses nothing by passing them over. */
  readonly textless?: boolean;
  /**
   * For a format whose files are text, in place of `extensions`.
   * Where its handler has no `write` or `edit`, they are changed as plain text.
   */
  readonly textExtensions?: readonly string[];
  /**
   * Its files are read and searched as plain text unless `options.view` is given.
   * This line, shown with the plain text, says which view is better. It goes with `textExtensions`.
   */
  readonly viewHint?: string;
  /** The content types by which a URL is known to be of this format, such as `text/html`. */
  readonly mediaTypes?: readonly string[];
  /** Any other format that claims the same file takes precedence. The shipped formats set this. */
  readonly yields?: boolean;
  /**
   * For bytes that are not text and whose name no format claims: whether the first 64 are of this format.
   * A format with a `viewHint` is also asked about text files that have no extension.
   */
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
/** Facts about the running server. */
export interface Host {
  readonly version: string;
  readonly plugins: readonly {
    readonly name: string;
    readonly version: string;
    readonly source: string;
    readonly apiVersion: string;
  }[];
  /** A SHA-256 of a loaded plugin's code as it is on the disk, in the form `sha256-BASE64`. */
  hashOf(plugin: string): Promise<string | undefined>;
  /** Whether a policy sets or fixes a setting, so that a refusal must not advise changing it. */
  isFixed(key: string): boolean;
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
  /** The MCP capabilities that it declared, such as `elicitation`, and `extensions` by id. */
  capabilities?(): ClientCapabilities | undefined;
  /** Over HTTP, the name of its token, if that has one. Unlike `info`, the client cannot choose it. */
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
    /** From a sandbox that works: what commands can reach in it. An absent list means no limit. Since 1.2. */
    readonly confinement?: {
      readonly name: string;
      readonly writable?: readonly string[] | undefined;
      readonly readable?: readonly string[] | undefined;
      readonly hosts?: readonly string[] | undefined;
    };
  }>;
}
/** Extension point of {@link HealthCheck}. */
export declare const HealthChecks: ExtensionPoint<HealthCheck>;
/** Something of a plugin's that outlasts the server and is not just a file in the state folder, such as a process. */
export interface Leftover {
  readonly description: string;
  /** It is awaited, and throws to fail. */
  remove(): unknown;
}
/** Lists a plugin's {@link Leftover}s for `deskhand remove`, which removes them under `--purge`. */
export declare const Leftovers: ExtensionPoint<() => Promise<readonly Leftover[]>>;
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
/** One step of `deskhand doctor --self-test`, which does a plugin's main job for real. */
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
  /** Paths that the sandbox should open for this launch alone. The person is asked first. Since 1.2. */
  readonly allowWrite?: readonly string[] | undefined;
  /** The `id` of its `WatchedCommand`, if it has one. Since 1.2. */
  readonly id?: string | undefined;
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
  /** Real paths that the sandbox opens for this launch alone, so that undo covers them. Since 1.2. */
  readonly alsoWritable?: readonly string[];
  /** Those of `alsoWritable` that did not exist and were created empty. Undo removes them too. Since 1.2. */
  readonly placeholders?: readonly string[];
  /** The allowed folders' git data that lies outside them, where the sandbox lets it commit. Since 1.2. */
  readonly gitFolders?: readonly string[];
  /** The launcher must ask the person first. `advice` is for a client that cannot ask. */
  readonly approval?: {
    readonly rule: string;
    readonly reason: string;
    readonly advice: string;
  };
  /** Given the end of a command's output, says so if confinement is the likely cause of a failure in it. */
  explainFailure?(output: string): string | undefined;
  /**
   * The denied or hidden paths that the spawned process can reach, because they appeared or were replaced after it
   * began. Ask before giving a long-lived process more work, and start it again if there are any. Since 1.2.
   */
  exposedTo?(pid: number): Promise<readonly string[]>;
  /** Call as soon as the spawned process exits, whatever it has left running. Since 1.2. */
  noteExit?(pid: number): void;
  /** Call once the process and its descendants have ended, or the spawn failed. */
  release?(): void;
}
/** An absolute path, or with `glob` what matches below it. The glob has the syntax of `.gitignore`. Since 1.2. */
export interface PathPattern {
  /** A final separator means that a link is followed. */
  readonly path: string;
  readonly glob?: string | undefined;
}
/** What a line does to a path that it names. Since 1.2. */
export interface NamedPath extends PathPattern {
  /** `change` is anything that is not known to destroy, and `move` is for the source of a move. */
  readonly effect: 'change' | 'overwrite' | 'remove' | 'move';
  readonly recursive: boolean;
  /** They are copied or moved to the path, or into it if it is a folder. With `contents`, only what is in them is. */
  readonly sources?:
    | readonly (PathPattern & {
        readonly contents?: boolean;
      })[]
    | undefined;
  /** Git destroys only files of this kind. `unignored` ones are untracked too. */
  readonly only?: 'tracked' | 'untracked' | 'unignored' | undefined;
  /** The line names this path only if a variable in it turns out to be empty, as in `$DIR/`. */
  readonly ifEmpty?: boolean | undefined;
}
/** What a line may change, after `~`, variables and `cd`. All three are empty if it only reads. Since 1.2. */
export interface Reach {
  /** Where it runs programs that may change anything. */
  readonly folders: readonly string[];
  readonly paths: readonly NamedPath[];
  /** Programs that destroy paths which are only known when they run. */
  readonly unknown: readonly string[];
}
/** Options of {@link Launch.checkInput}. */
export interface InputOptions {
  /** The argument vector of the process that is reading, where the system tells. */
  readonly reader?: readonly string[];
  /** That process's working folder. Since 1.2. */
  readonly cwd?: string | undefined;
  /** The spawned process. With it, input is refused while {@link LaunchPlan.exposedTo} finds a path. Since 1.2. */
  readonly pid?: number | undefined;
  readonly secret?: boolean;
  /** Awaited once the guard has agreed. If it throws, the input counts as not sent. Since 1.2. */
  readonly approve?: ((reach: Reach) => Promise<void>) | undefined;
}
/** A launch that the guard has passed. */
export interface Launch extends LaunchPlan {
  /** The shell that runs the line, for messages; absent for a program. */
  readonly shell: string | undefined;
  /** Call before each write to the live process; throws if a shell would run a refused command. */
  checkInput(input: string, call: Call, options?: InputOptions): Promise<void>;
  /** Worked out on first use. Since 1.2. */
  reach?(): Reach;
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
  /** Whether a request's `allowWrite` can have any effect. Since 1.2. */
  offersWrites(): boolean;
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
  /** See {@link LaunchRequest}. Since 1.2. */
  readonly id?: string | undefined;
  /** Real paths that the person has opened for it. Since 1.2. */
  readonly allowWrite?: readonly string[];
  /** See {@link Launch}. Since 1.2. */
  readonly reach?: (() => Reach) | undefined;
}
/** Puts each launch in a sandbox. The launcher needs one; the `sandbox` plugin is the default. */
export interface Confinement {
  /** Returns the plan to spawn instead, or throws to refuse. */
  confine(plan: LaunchPlan, options: ConfineOptions): Promise<LaunchPlan>;
  /** Whether `allowWrite` is worth showing to the agent. Since 1.2. */
  offersWrites?(): boolean;
  /**
   * Those of some real paths that a command could not write anyway, each with a few words for the person who is asked.
   * Throws if they may not be asked for. Since 1.2.
   */
  closedAmong?(paths: readonly string[]): Promise<
    readonly {
      readonly path: string;
      readonly why: string;
    }[]
  >;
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
 * sandbox apply, but `readOnly` refuses neither the launch nor the tool, so the tool's `effect` must be accurate.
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
  /** True while it or any of its background processes may be alive. False if it failed to start. */
  readonly running: boolean;
  /** Once it has exited by itself. Since 1.2. */
  readonly exitCode?: number | undefined;
  /** Once a signal has ended it. Since 1.2. */
  readonly signal?: string | undefined;
  /** Its live processes, with those of its sandbox. Since 1.2. */
  processes?(): Promise<readonly number[]>;
}
/** What is about to run: a command's line, or one input to it. Since 1.2. */
export interface CommandPlan {
  /** Without it, the command counts as a program that may change anything in its folder. */
  readonly reach?: Reach | undefined;
  /** What is typed, unless it is secret. */
  readonly input?: string | undefined;
  /** The agent accepts the loss of what cannot be kept. */
  readonly permanent?: boolean | undefined;
  /** It cannot write outside the allowed folders, except at `alsoWritable`. */
  readonly sandboxed?: boolean | undefined;
  /** Further real paths that it may change, whether or not it names them. */
  readonly alsoWritable?: readonly string[] | undefined;
  /** See `LaunchPlan`. */
  readonly placeholders?: readonly string[] | undefined;
  /** See `LaunchPlan`. */
  readonly gitFolders?: readonly string[] | undefined;
}
/**
 * Follows what commands do. `before` stops a command by throwing a `ToolError` with the code `PERMANENT`. After any
 * other error the command goes on, and the reply says what failed.
 */
export interface CommandWatcher {
  /** Awaited after the guard has agreed, before the command starts and before each input to it. */
  before(command: WatchedCommand, call: Call, plan?: CommandPlan): void | Promise<void>;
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
  /** Ends it when the agent asks. Without this method, the agent cannot end it. */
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
/** What another MCP server offers besides its tools, in MCP's own shapes. Since 1.2. */
export interface Relay {
  /** Text for the model. The client's connection waits for it, for at most 8 s. Not asked if limits await its roots. */
  instructions(): Promise<string>;
  resources(): Promise<readonly ResourceInfo[]>;
  resourceTemplates(): Promise<readonly NonNullable<Resources['template']>[]>;
  /** Returns `undefined` for a URI that is not its own. */
  readResource(
    uri: string,
    call: Call,
  ): Promise<
    | {
        readonly contents: readonly ResourceContent[];
      }
    | undefined
  >;
  prompts(): Promise<
    readonly (Pick<Prompt, 'name' | 'title' | 'arguments'> & {
      description?: string;
    })[]
  >;
  /** Returns `undefined` for a name that is not its own. */
  getPrompt(
    name: string,
    args: Readonly<Record<string, string>> | undefined,
    call: Call,
  ): Promise<
    | {
        readonly messages: readonly {
          readonly role: string;
          readonly content: Content;
        }[];
      }
    | undefined
  >;
  /** Call `changed` when a list has changed, and the client is told. */
  onChange(changed: (list: 'resources' | 'prompts') => void): void;
}
/** Extension point of {@link Relay}. */
export declare const Relays: ExtensionPoint<Relay>;
/**
 * How much this client takes in one reply.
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
/** A line of the instructions that a client gives its model once. Every conversation pays for it. */
export interface Instruction {
  readonly text: string;
  /** The tools that the line speaks of. It is left out unless all of them are served. */
  readonly tools?: readonly string[];
}
/** Extension point of {@link Instruction}. */
export declare const Instructions: ExtensionPoint<Instruction>;

export {};
