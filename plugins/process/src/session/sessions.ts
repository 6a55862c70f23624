import {
  errorCode,
  errorMessage,
  isToolError,
  ToolError,
  type Call,
  type CommonSettings,
  type Launcher,
  type LaunchRequest,
} from '@deskhand/api';
import { uniqueName } from '../output/spill';
import { Transcript, type Room } from '../output/transcript';
import { MARKER_VARIABLE } from '../platform/platform';
import type { Machine } from './machine';
import { Session } from './session';

const MAX_FINISHED = 100;
const FIRST_VIRTUAL_PID = -1000;
/** Kept free in a reply for its header, notes and status. */
const REPLY_FRAME_BYTES = 1000;

/** One client's processes. */
export class Sessions {
  /** The `node:local` sessions, with the options for their scripts. */
  readonly virtual = new Map<number, VirtualSession>();
  private readonly byPid = new Map<number, Session>();
  /** Also those that are no longer listed, but may have left something running. */
  private readonly owned = new WeakSet<Session>();
  private nextVirtualPid = FIRST_VIRTUAL_PID;
  private starting = 0;
  private closed = false;

  constructor(
    readonly machine: Machine,
    private readonly launcher: Launcher,
    private readonly common: CommonSettings,
  ) {}

  /** How much output one reply holds. */
  get room(): Room {
    return { lines: this.common.fileReadLineLimit, bytes: this.common.maxReplyBytes - REPLY_FRAME_BYTES };
  }

  all(): Session[] {
    return [...this.byPid.values()];
  }

  find(pid: number): Session | undefined {
    return this.byPid.get(pid);
  }

  owns(session: Session): boolean {
    return this.owned.has(session);
  }

  async start(label: string, request: LaunchRequest, call: Call): Promise<Session> {
    await this.takePlace();
    try {
      const session = await this.launch(label, request, call);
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
    await this.machine.survey();
    await Promise.all(this.alive().map((session) => session.terminate()));
    await this.machine.survey();
    for (const session of this.all()) this.forget(session);
  }

  private alive(): Session[] {
    return [...this.machine.alive].filter((session) => this.owns(session));
  }

  private async takePlace(): Promise<void> {
    const { maxProcesses } = this.machine.settings;
    const isFull = () =>
      this.alive().filter(({ tree }) => !tree.isEmpty).length + this.virtual.size + this.starting >= maxProcesses;
    if (isFull()) await this.machine.survey();
    if (isFull()) {
      throw new ToolError(
        `${maxProcesses} processes are live, which is the limit (the process.maxProcesses setting). End one with force_terminate; list_sessions shows them.`,
      );
    }
    this.starting++;
  }

  private async launch(label: string, request: LaunchRequest, call: Call): Promise<Session> {
    const { machine } = this;
    const marker = uniqueName();
    const baseEnv = { ...(await machine.environment()), [MARKER_VARIABLE]: marker };
    const launch = await this.launcher.prepare({ ...request, baseEnv }, call);
    const options = { marker, canProbe: () => machine.canProbe, onExit: () => machine.surveySoon() };
    try {
      call.signal.throwIfAborted();
      const output = new Transcript(machine.space);
      return await Session.open(label, launch, output, options, (events) => machine.connect(launch, request, events));
    } catch (error) {
      launch.release?.();
      if (isToolError(error)) throw error;
      const advice =
        errorCode(error) === 'E2BIG' ? 'It is too long: pass the text as stdin, or in a file.' : errorMessage(error);
      throw new ToolError(`Failed to get process ID. The command could not be executed. ${advice}`, { cause: error });
    }
  }

  private add(session: Session): void {
    const samePid = this.byPid.get(session.pid);
    if (samePid) this.forget(samePid);
    this.byPid.set(session.pid, session);
    this.owned.add(session);
    this.machine.alive.add(session);
    const finished = this.all().filter(({ exit, tree }) => exit && tree.isEmpty);
    finished.sort((a, b) => (a.exit?.at ?? 0) - (b.exit?.at ?? 0));
    for (const old of finished.slice(0, -MAX_FINISHED)) this.forget(old);
  }

  private forget(session: Session): void {
    this.byPid.delete(session.pid);
    session.channel.close();
    session.output.discard();
  }
}

export interface VirtualSession extends Pick<LaunchRequest, 'cwd' | 'env'> {
  readonly timeoutMs: number;
}
