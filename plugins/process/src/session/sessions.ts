import {
  errorMessage,
  hasCode,
  isToolError,
  ToolError,
  type Call,
  type CommandWatcher,
  type CommonSettings,
  type Launcher,
  type LaunchRequest,
  type OutsideProcessRule,
  type PluginProcess,
  type PluginProcessList,
} from '@deskhand/api';
import { openChannel } from '../channel/open';
import { uniqueName } from '../output/spill';
import { Transcript, type Room } from '../output/transcript';
import { MARKER_VARIABLE } from '../platform/platform';
import type { ProcessPool } from './pool';
import { Session } from './session';
import { Watched } from './watched';

export const MAX_FINISHED = 100;
const FIRST_VIRTUAL_PID = -1000;
/** Kept free in a reply for its header and for the notes on paging. */
const REPLY_FRAME_BYTES = 1000;

export interface SessionsDeps {
  readonly launcher: Launcher;
  readonly common: CommonSettings;
  readonly watchers: readonly CommandWatcher[];
  readonly pluginProcesses: readonly PluginProcessList[];
  readonly outsideRules: readonly OutsideProcessRule[];
}

export interface VirtualSession extends Pick<LaunchRequest, 'cwd' | 'env'> {
  readonly timeoutMs: number;
}

/** One client's processes. */
export class Sessions {
  /** The `node:local` sessions, with the options for their scripts. */
  readonly virtual = new Map<number, VirtualSession>();
  /** The PID of the first process that this client started. */
  firstPid: number | undefined;
  private readonly byPid = new Map<number, Session>();
  /** Also those that are no longer listed, but may have left something running. */
  private readonly owned = new WeakSet<Session>();
  private nextVirtualPid = FIRST_VIRTUAL_PID;
  private starting = 0;
  private closed = false;

  constructor(
    readonly pool: ProcessPool,
    readonly deps: SessionsDeps,
  ) {}

  /** How much output fits in a reply beside these other lines. */
  room(beside: readonly string[] = []): Room {
    const { fileReadLineLimit, maxReplyBytes } = this.deps.common;
    const bytes = maxReplyBytes - REPLY_FRAME_BYTES;
    return { lines: fileReadLineLimit, bytes: Math.max(bytes >> 2, bytes - Buffer.byteLength(beside.join('\n'))) };
  }

  all(): Session[] {
    return [...this.byPid.values()];
  }

  /** Those that may still have a process. */
  alive(): Session[] {
    return [...this.pool.alive].filter((session) => this.owned.has(session));
  }

  /** The processes that other clients started. */
  othersPids(): Set<number> {
    const pids = new Set([...this.pool.alive].flatMap(({ tree }) => tree.pids));
    for (const { tree } of this.alive()) for (const pid of tree.pids) pids.delete(pid);
    return pids;
  }

  ofPlugins(): PluginProcess[] {
    return this.deps.pluginProcesses.flatMap((processes) => processes.list());
  }

  async find(pid: number): Promise<Session | undefined> {
    return this.byPid.get(pid);
  }

  async start(label: string, request: LaunchRequest, call: Call): Promise<Session> {
    await this.takePlace();
    try {
      const session = await this.launch(label, request, call);
      this.firstPid ??= session.pid;
      this.add(session);
      if (!this.closed) return session;
      await this.close();
      throw new ToolError('The client has left.');
    } finally {
      this.starting--;
    }
  }

  async startVirtual(session: VirtualSession): Promise<number> {
    await this.takePlace();
    this.starting--;
    this.virtual.set(this.nextVirtualPid, session);
    return this.nextVirtualPid--;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.pool.survey();
    await Promise.all(this.alive().map((session) => session.terminate()));
    await this.pool.survey();
    for (const session of this.all()) this.forget(session);
  }

  private async takePlace(): Promise<void> {
    const { maxProcesses } = this.pool.settings;
    const isFull = () =>
      this.alive().filter(({ tree }) => !tree.isEmpty).length + this.virtual.size + this.starting >= maxProcesses;
    if (isFull()) await this.pool.survey();
    if (isFull()) {
      throw new ToolError(
        `${maxProcesses} processes are live, which is the limit (the process.maxProcesses setting). End one with force_terminate; list_sessions shows them.`,
      );
    }
    this.starting++;
  }

  private async launch(command: string, request: LaunchRequest, call: Call): Promise<Session> {
    const { pool } = this;
    const id = uniqueName();
    const { onTerminal, onPipes } = await pool.environment();
    const baseEnv = { ...(request.terminal ? onTerminal : onPipes), [MARKER_VARIABLE]: id };
    const launch = await this.deps.launcher.prepare({ ...request, baseEnv }, call);
    const watched = new Watched(this.deps.watchers, { id, command, cwd: launch.cwd });
    try {
      await watched.before(call);
      call.signal.throwIfAborted();
      const parts = { id, command, launch, watched, output: new Transcript(pool.space), pool };
      return await Session.open(parts, (events) => openChannel(launch, request, pool.fifos, events));
    } catch (error) {
      watched.noteStart('failed');
      launch.release?.();
      if (isToolError(error)) throw error;
      const advice = hasCode(error, 'E2BIG')
        ? 'It is too long: pass the text as stdin, or in a file.'
        : errorMessage(error);
      throw new ToolError(`Failed to get process ID. The command could not be executed. ${advice}`, { cause: error });
    }
  }

  private add(session: Session): void {
    const samePid = this.byPid.get(session.pid);
    if (samePid) this.forget(samePid);
    this.byPid.set(session.pid, session);
    this.owned.add(session);
    this.pool.alive.add(session);
    const finished = this.all().filter(({ isOver }) => isOver);
    finished.sort((a, b) => (a.exit?.at ?? 0) - (b.exit?.at ?? 0));
    for (const old of finished.slice(0, -MAX_FINISHED)) this.forget(old);
  }

  private forget(session: Session): void {
    this.byPid.delete(session.pid);
    session.channel.close();
    session.output.discard();
  }
}
