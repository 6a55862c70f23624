import { join } from 'node:path';
import type { Environment, Host, LaunchPlan, Logger } from '@deskhand/api';
import type { Channel, ChannelEvents } from '../channel/channel';
import { FifoSupply } from '../channel/fifos';
import { openFifoChannel, openStreamChannel } from '../channel/pipes';
import { SpillSpace } from '../output/spill';
import { hasProc, platform } from '../platform';
import { canDecodeCalls } from '../platform/blocked-call';
import type { ProcessSettings } from '../settings';
import type { Session } from './session';
import { listProcesses } from './tree';

const SWEEP_MS = 500;
const SLOW_SWEEP_MS = 5000;

/** Nobody is there to quit a pager or an editor. With `true`, git keeps a message that it proposes. */
const UNATTENDED: Environment = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  PSQL_PAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  AWS_PAGER: '',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  EDITOR: 'false',
  VISUAL: 'false',
  TERM: 'xterm-256color',
  PYTHONUNBUFFERED: '1',
  // The REPL of Python 3.13 indents typed lines by itself.
  PYTHON_BASIC_REPL: '1',
};

/** What all clients share. */
export class Machine {
  readonly settings: ProcessSettings;
  readonly space: SpillSpace;
  /** Every client's sessions that may still have a process. */
  readonly alive = new Set<Session>();
  private readonly logger: Logger;
  private readonly fifos: FifoSupply | undefined;
  private base: Promise<Environment> | undefined;
  private sweeper: { timer: NodeJS.Timeout; ms: number } | undefined;

  constructor({ host, settings, logger }: { host: Host; settings: ProcessSettings; logger: Logger }) {
    this.settings = settings;
    this.logger = logger;
    this.space = new SpillSpace(join(host.stateDirectory, 'process'), settings);
    this.fifos = hasProc ? new FifoSupply(this.space.folder) : undefined;
  }

  get canProbe(): boolean {
    return hasProc && canDecodeCalls && this.settings.inputProbe;
  }

  environment(): Promise<Environment> {
    if (this.base) return this.base;
    const { DESKHAND_TOKEN: _token, ...own } = process.env;
    const options = { login: this.settings.loginEnvironment, warn: (message: string) => this.logger.warn(message) };
    return (this.base = platform.completeEnvironment(own, options).then((env) => ({ ...env, ...UNATTENDED })));
  }

  async connect(
    plan: LaunchPlan,
    { stdin, terminal }: { stdin?: string | undefined; terminal?: boolean | undefined },
    events: ChannelEvents,
  ): Promise<Channel> {
    if (terminal) return (await import('../channel/terminal')).openTerminalChannel(plan, events);
    const pipes = await this.fifos?.takePair();
    if (!pipes) return openStreamChannel(plan, stdin, events);
    return openFifoChannel(
      plan,
      pipes,
      stdin === undefined ? undefined : { text: stdin, folder: this.space.folder },
      events,
    );
  }

  /** Brings every tree up to date, and lets go of those that have ended. */
  async survey(options?: { quick: boolean }): Promise<void> {
    const sessions = [...this.alive].map((session) => ({ session, exited: session.tree.rootExited }));
    const all = sessions.length > 0 ? await listProcesses(options) : [];
    for (const { session, exited } of sessions) {
      session.tree.update(all, exited);
      if (session.tree.gone && this.alive.delete(session)) session.launch.release?.();
    }
  }

  /** Whether a finished command left something running is found out later, for many at once, off the reply's path. */
  surveySoon(ms = SWEEP_MS): void {
    if (this.sweeper && this.sweeper.ms <= ms) return;
    clearTimeout(this.sweeper?.timer);
    const sweep = async () => {
      this.sweeper = undefined;
      await this.survey({ quick: true }).catch((err: unknown) => this.logger.warn('Could not list processes', { err }));
      const exited = [...this.alive].filter((session) => session.exit);
      if (exited.length > 0) this.surveySoon(exited.some(({ tree }) => tree.isEmpty) ? SWEEP_MS : SLOW_SWEEP_MS);
    };
    this.sweeper = { ms, timer: setTimeout(() => void sweep(), ms).unref() };
  }

  close(): void {
    clearTimeout(this.sweeper?.timer);
    this.fifos?.close();
  }
}
