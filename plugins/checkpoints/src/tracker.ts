import {
  errorMessage,
  settleWithin,
  withDeadline,
  type Call,
  type ChangeLog,
  type Guard,
  type Host,
  type Logger,
  type WatchedCommand,
} from '@deskhand/api';
import { describeSteps, describeUncovered, isWorthALine } from './describe';
import type { FileChanges } from './file-changes';
import { foldersOf } from './find-project';
import { Findings } from './findings';
import { News } from './news';
import { Projects } from './projects';
import type { Limits } from './settings';

/** Left of a command's wait for loading this code, and for a timer that is late. */
const WAIT_MARGIN_MS = 50;
/** The longest that a reply waits for the comparison. */
const REPORT_WAIT_MS = 10_000;

interface Services {
  readonly guard: Guard;
  readonly host: Host;
  readonly logger: Logger;
  readonly limits: Limits;
}

/** A command that may still change files. */
interface Suspect {
  readonly log: ChangeLog;
  /** The call that waits for it. Without one it runs in the background, where others' changes mix with its own. */
  waiting: Call | undefined;
}

/** Compares one client's projects around its commands, and puts the differences on record. */
export class Tracker {
  private readonly projects: Projects;
  private readonly suspects = new Map<WatchedCommand, Suspect>();
  private readonly news = new News();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly fileChanges: FileChanges,
  ) {
    this.projects = new Projects(services.host, services.limits);
  }

  async before(command: WatchedCommand, log: ChangeLog, call: Call): Promise<void> {
    let scanned = false;
    const scanning = this.inTurn(async () => {
      const policy = await this.services.guard.paths();
      if (this.suspects.size > 0) await this.record(call);
      else for (const project of this.projects.all()) await project.accept(policy);
      this.suspects.set(command, { log, waiting: call });
      const folders = [...this.fileChanges.takeFolders(), ...(await foldersOf(command.command, command.cwd))];
      await this.projects.include(folders, policy);
      scanned = true;
    });
    await settleWithin(
      [scanning.then(() => Promise.all(this.projects.all().map(({ copied }) => copied)))],
      this.services.limits.maxWaitSeconds * 1000 - WAIT_MARGIN_MS,
    );
    if (!scanned)
      this.news.add(command, 'This began before the project had been scanned, so undo may miss some of its changes.');
  }

  async report(command: WatchedCommand, log: ChangeLog, call: Call): Promise<string[]> {
    const comparing = this.inTurn(async () => {
      // A job that an earlier server started is followed from now on.
      const adopted = command.running && !this.suspects.has(command);
      const policy = await this.services.guard.paths();
      if (this.suspects.size > 0) await this.record(call);
      else if (adopted) for (const project of this.projects.all()) await project.accept(policy);
      if (adopted) await this.projects.include([command.cwd], policy);
      if (adopted || this.suspects.has(command)) this.suspects.set(command, { log, waiting: undefined });
    });
    const late = () => new Error('the comparison is still going on; a later reply will have its result');
    const failure = await withDeadline(comparing, REPORT_WAIT_MS, late).then(
      () => [],
      (error: unknown) => [`Changed files are not known: ${errorMessage(error)}.`],
    );
    void this.inTurn(async () => {
      for (const project of this.projects.all()) await project.sweep();
    });
    const isAwaited = (other: WatchedCommand) => this.suspects.get(other)?.waiting?.signal.aborted === false;
    return [...this.news.take(command, isAwaited), ...this.projects.notices.splice(0), ...failure];
  }

  /** What a running command has done to these paths goes on record before a file tool changes them again. */
  async beforeFileChange(paths: readonly string[], call: Call): Promise<void> {
    if (this.suspects.size > 0) await settleWithin([this.inTurn(() => this.record(call, paths))], REPORT_WAIT_MS);
  }

  async afterFileChange(paths: readonly string[]): Promise<void> {
    if (this.suspects.size === 0) return;
    const accepting = this.inTurn(async () => {
      const policy = await this.services.guard.paths();
      for (const project of this.projects.all()) await project.accept(policy, paths);
    });
    await settleWithin([accepting], REPORT_WAIT_MS);
  }

  close(): void {
    this.projects.close();
  }

  private async record(call: Call, paths?: readonly string[]): Promise<void> {
    const suspects = [...this.suspects];
    const ended = suspects.filter(([{ running }]) => !running && !paths);
    const policy = await this.services.guard.paths();
    const findings = new Findings(policy);
    for (const project of this.projects.all()) {
      const differences = await project.compare(policy, paths);
      await findings.add(
        differences.filter(({ path }) => !this.fileChanges.isChanging(path)),
        project.store,
      );
      if (differences.length > 0) this.projects.noteLimits(project);
    }
    for (const [command] of ended) this.suspects.delete(command);

    const { steps, uncovered } = findings;
    const log = suspects[0]?.[1].log;
    if (!log || (steps.length === 0 && !isWorthALine(uncovered))) return;
    // Those that a call waits for are the likelier authors.
    const commands = suspects
      .sort(([, a], [, b]) => Number(!a.waiting) - Number(!b.waiting))
      .map(([command]) => command);
    const background = suspects.some(([, { waiting }]) => !waiting);
    const command = commands.map((own) => own.command).join(' | or | ');
    const cwd = commands[0]?.cwd ?? '';
    const gaps = uncovered.size > 0 ? [describeUncovered(uncovered, cwd)] : [];
    const recorded = steps.length > 0 && (await log.record({ command, steps, call }));
    const parts = recorded ? [`${describeSteps(steps, cwd)}.`, ...gaps, recorded.advice] : gaps;
    this.news.addChange(commands, background, parts.join(' '));
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const result = this.turn.then(work);
    this.turn = result.catch((error: unknown) => this.services.logger.warn(`Checkpoints: ${errorMessage(error)}`));
    return result;
  }
}
