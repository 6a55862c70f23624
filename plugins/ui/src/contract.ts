// What the server and the pages agree on. It imports nothing, since it is bundled into both.

export const PAGES = ['changes', 'process', 'status'] as const;
export type Page = (typeof PAGES)[number];

/** The tool by which a page looks. To act, it calls the agent's own tools, so the same limits and logs apply. */
export const VIEW_TOOL = 'read_page_data';
/** The key in a result's `_meta`, which the model is not shown. */
export const META_KEY = 'deskhand/page';

/** What a call did, attached to its result. */
export interface Subject {
  /** The page may outlive the server, and a later process may get the same PID. */
  readonly connection: string;
  readonly pid?: number | undefined;
  /** Absent for a call that only looks, whose page lists the latest changes. */
  readonly changeIds?: readonly string[] | undefined;
}

export interface Views {
  changes: { request: { ids?: readonly string[] | undefined }; view: ChangesView };
  diff: { request: { id: string }; view: DiffView };
  process: { request: ProcessRequest; view: ProcessView };
  status: { request: object; view: StatusView };
}

export interface ChangeRow {
  readonly id: string;
  readonly time: string;
  readonly kind: 'files' | 'command' | 'undo';
  /** The tool, or the command line. */
  readonly cause: string;
  readonly fileCount: number;
  readonly firstPath: string | undefined;
  readonly lost: string | undefined;
}

export interface ChangesView {
  readonly recording: boolean;
  readonly changes: readonly ChangeRow[];
  /** Absent when no such tool is served, as are `stopTool` and `saveTool`. */
  readonly undoTool: string | undefined;
}

export interface FileRow {
  readonly path: string;
  readonly status: 'added' | 'changed' | 'removed' | 'moved';
  readonly from?: string | undefined;
  readonly diff?: string | undefined;
  readonly note?: string | undefined;
}

export interface DiffView {
  readonly files: readonly FileRow[];
  readonly filesLeftOut: number;
}

export interface ProcessRequest {
  readonly connection?: string | undefined;
  readonly pid?: number | undefined;
  /** Finds the process of a call that has not answered yet. */
  readonly command?: string | undefined;
  /** Whether the output is on show. */
  readonly output?: boolean | undefined;
  /** The `version` that the page has. The answer waits a while for a different one. */
  readonly seen?: string | undefined;
}

export interface ProcessView {
  readonly version: string;
  /** Absent when the server does not hold it. */
  readonly session?: {
    readonly pid: number;
    readonly command: string;
    readonly cwd: string;
    readonly state: 'running' | 'waiting' | 'finished';
    readonly exitCode?: number;
    readonly signal?: string;
    readonly runtimeMs: number;
  };
  /** The end of the output. */
  readonly output?: { readonly text: string; readonly cut: boolean } | undefined;
  readonly changeIds: readonly string[];
  readonly stopTool?: string | undefined;
}

export interface SettingRow {
  readonly key: string;
  readonly value: unknown;
  readonly source: string;
}

export interface StatusView {
  readonly version: string;
  /** `undefined` means everywhere. */
  readonly allowed: readonly string[] | undefined;
  readonly readOnly: readonly string[];
  readonly denied: readonly string[];
  readonly canChange: boolean;
  readonly canRun: boolean;
  readonly findings: readonly { readonly text: string; readonly ok: boolean }[];
  readonly plugins: readonly { readonly name: string; readonly version: string }[];
  readonly limits: readonly SettingRow[];
  readonly preferences: readonly SettingRow[];
  readonly saveTool: string | undefined;
}
