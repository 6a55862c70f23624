// Follows each command from start to end, and compares the disk around it.
import fs from 'node:fs';
import type { Call, CommandPlan, Host, Journal, Logger, WatchedCommand } from '@deskhand/api';
import { confirmLoss, errorMessage, ignoring, oneAtATime, settleWithin, withDeadline } from '@deskhand/toolkit';
import { ancestorIn } from '@deskhand/toolkit/disk';
import { attribute } from './attribute';
import { Copies } from './copies';
import { Coverage } from './coverage';
import { sanitize } from './describe';
import { Grants } from './grants';
import { Places, realOrSame, specialFolders } from './places';
import { Projects } from './projects';
import { Run, type ClientState, type StoredRun } from './run';
import type { Limits } from './settings';
import { Snapshot, type Difference } from './snapshot';

/** The longest that a reply, and a closing connection, wait for a comparison. */
const REPORT_WAIT_MS = 20_000;
const CLOSE_WAIT_MS = 2000;
/** How often background commands are checked for having ended. */
const POLL_MS = 1000;
/** A change made this long after a killed server's last heartbeat may be someone else's. */
const AFTER_KILL_MS = 5000;
/** Larger files are not copied until a command needs it. */
const EAGER_BYTES = 10_000_000;
const MAX_LINES = 10;
const MAX_INPUT_LENGTH = 2000;
/** How many snapshots of paths outside a project a live shell keeps. */
const MAX_OWN_SNAPSHOTS = 20;

interface Services {
  readonly journal: Journal;
  readonly host: Host;
  readonly logger: Logger;
  readonly limits: Limits;
}

/** One for each server. */
export class Watcher {
  private readonly copies: Copies;
  private readonly projects: Projects;
  private readonly specialFolders;
  private readonly runs = new Map<WatchedCommand, Run>();
  /** Runs whose line has not started, so no change can be theirs yet. */
  private readonly preparing = new Set<Run>();
  /** The paths that file tools are changing right now. */
  private readonly changing = new Set<ReadonlySet<string>>();
  private readonly inTurn = oneAtATime();
  private recovering: Promise<void> | undefined;
  private poll: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly services: Services) {
    this.copies = Copies.create(services.host.stateDirectory);
    this.specialFolders = specialFolders(services.host.stateDirectory);
    const isInUse = (snapshot: Snapshot) =>
      [...this.runs.values(), ...this.preparing].some(({ snapshots }) => snapshots.has(snapshot));
    this.projects = new Projects(this.copies, services.limits, isInUse);
  }

  /** Reads and copies a folder's project ahead of its first command. */
  async warmUp(client: ClientState, folder: string): Promise<void> {
    const places = await this.prepare(client);
    const project = this.closed ? undefined : await this.projects.open(await realOrSame(folder), places);
    if (!project || client.projects.has(project.root)) return;
    client.projects.add(project.root);
    await project.loading;
    await this.copyAhead(project.snapshot);
  }

  /** Keeps what the line may destroy. Throws if something cannot be kept and nobody accepts that. */
  async before(client: ClientState, command: WatchedCommand, call: Call, plan: CommandPlan): Promise<void> {
    const { journal, limits } = this.services;
    const { alsoWritable } = plan;
    const places = await this.prepare(client, alsoWritable);
    try {
      // The state folder must exist before wildcards are expanded, since the command's own wildcards will find it.
      this.copies.makeFolder();
    } catch {
      // Then no copy can be made, and each file is reported as not kept.
    }
    const line = plan.input?.trim().slice(0, MAX_INPUT_LENGTH) || command.command;
    const { id: commandId, cwd } = command;
    const maker = { tool: call.tool, client: client.id, command: line, commandId, cwd, alsoWritable };
    const maxBytes = (journal.retention?.maxBytes ?? 0) / 2;
    const resources = { projects: this.projects, copies: this.copies, limits, maxBytes };
    const live = this.runs.get(command);
    for (let isAccepted = journal.retention?.confirmsLoss === false; ; isAccepted = true) {
      const coverage = new Coverage(resources, places, plan, cwd);
      const run = live ?? new Run(command, maker, places, new Grants(plan));
      const earlier = new Set(run.snapshots);
      this.preparing.add(run);
      try {
        await coverage.survey();
        // A bridged call has its tool's name as its command. It may only read, so its reply gets no note.
        if (command.command !== call.tool) coverage.noteLimits();
        // A program can reach any project, so this client's others are covered too, if their watches make that free.
        for (const project of coverage.folders.length > 0 ? this.projects.loaded : [])
          if (client.projects.has(project.root) && project.snapshot.tree.isWatched) coverage.projects.add(project);
        run.isAlone = this.runs.size === 0 && this.preparing.size === 1;
        for (const other of [...this.runs.values(), ...this.preparing]) other.isAlone &&= other === run;
        const watched = this.projects.loaded.filter(({ snapshot }) => run.isAlone && snapshot.tree.isWatched);
        const roots = watched.flatMap(({ snapshot }) => [...snapshot.tree.roots]);
        await this.inTurn(() => this.compare([...coverage.scope, ...(live?.scope ?? []), ...roots], live));
        if (isAccepted || coverage.vital.length === 0) await coverage.keep(run, call);
        const start = async () => this.begin(command, Object.assign(run, { maker, call, places }), client, coverage);
        if (isAccepted || coverage.allLosses.length === 0) return await this.inTurn(start);
      } finally {
        this.preparing.delete(run);
        const hasBegun = this.runs.get(command) === run && run.maker === maker;
        if (!hasBegun) this.releaseSnapshots(run, (own) => !earlier.has(own));
      }
      const action = `run:\n${sanitize(line, MAX_INPUT_LENGTH)}\nIn: ${cwd}`;
      const loss = { action, subject: line, what: coverage.allLosses.join('; '), permanent: plan.permanent };
      // The answer can take minutes, so everything is looked at again afterwards.
      await confirmLoss({ ...loss, needsPerson: coverage.vital.length > 0 }, call, client.audit);
    }
  }

  /** The lines for a command's reply. */
  async report(client: ClientState, command: WatchedCommand, call: Call): Promise<string[]> {
    const run = this.runs.get(command);
    const failures: string[] = [];
    if (run) {
      run.call = call;
      const late = () => new Error('the comparison is still going on; a later reply will have its result');
      const comparing = this.inTurn(() => this.compareRun(command));
      await withDeadline(comparing, REPORT_WAIT_MS, late).catch((error: unknown) =>
        failures.push(`Changed files are not known: ${errorMessage(error)}.`),
      );
    }
    // A line about a command that a call is waiting for is left for that call's reply.
    const due = new Set(client.messages.filter((item) => !item.run.isAwaited || item.run === run));
    client.messages = client.messages.filter((item) => !due.has(item));
    const lines = [...due].map((item) => item.line(item.run.command === command));
    const earlier = lines.splice(0, Math.max(0, lines.length - MAX_LINES)).length;
    return [...(earlier > 0 ? [`Files: ${earlier} earlier changes are on record too.`] : []), ...lines, ...failures];
  }

  /** Records all that a client's commands have done so far, and what killed servers left. */
  async flush(client: ClientState): Promise<void> {
    await (this.recovering = this.recover(client));
    for (const [command, run] of this.runs)
      if (run.client === client && !run.isAwaited) await this.inTurn(() => this.compareRun(command));
  }

  /** Call before a file tool changes these paths, and the result after. No command is then blamed for its change. */
  async aroundFileChange(paths: readonly string[]): Promise<() => Promise<void>> {
    const compare = () => settleWithin([this.inTurn(() => this.compare(paths))], REPORT_WAIT_MS);
    if (this.runs.size > 0) await compare();
    const own = new Set(paths);
    this.changing.add(own);
    return async () => {
      // With no command running, this only drops the copies of removed files, since the delete may be permanent.
      if (this.runs.size > 0 || paths.some((path) => !fs.existsSync(path))) await compare();
      this.changing.delete(own);
    };
  }

  /**
   * Removes other servers' copies of what these paths once held, which they would keep until their next command.
   * Returns whether one has a copy of the present content, which it needs in order to undo that command.
   */
  async forget(client: ClientState, paths: readonly string[]): Promise<boolean> {
    const places = await this.placesOf(client);
    let stays = false;
    for await (const [copies, log] of this.copies.otherLogs()) {
      const snapshot = await Snapshot.load(copies, places, log).catch(ignoring('ENOENT'));
      for (const path of paths) if (snapshot?.forget(path)) stays = true;
    }
    return stays;
  }

  /** Records the last changes of a closing client's commands, so that a later connection can undo them. */
  async disconnect(client: ClientState): Promise<void> {
    const own = [...this.runs].filter(([, run]) => run.client === client);
    const ending = own.map(([command]) => this.inTurn(() => this.compareRun(command, true)));
    await settleWithin(ending, CLOSE_WAIT_MS);
  }

  /** If a comparison has not finished, the copies stay for the next server, as after a kill. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.poll);
    if (this.runs.size > 0) return;
    this.projects.close();
    await this.copies.removeAll();
  }

  /** The log must name every copy, so that `forget` in another process finds it. */
  private async copyAhead(snapshot: Snapshot): Promise<void> {
    await snapshot.copyAll(this.projects.budget, { laterAbove: EAGER_BYTES });
    await this.inTurn(() => this.closed || snapshot.closed || snapshot.save());
  }

  private async prepare(client: ClientState, alsoWritable?: readonly string[]): Promise<Places> {
    await (this.recovering ??= this.recover(client));
    const places = await this.placesOf(client, alsoWritable);
    await this.projects.dropStale(places);
    return places;
  }

  private async placesOf({ guard }: ClientState, alsoWritable?: readonly string[]): Promise<Places> {
    return new Places(await guard.paths({ alsoWritable }), await this.specialFolders);
  }

  private begin(command: WatchedCommand, run: Run, client: ClientState, coverage: Coverage): void {
    run.awaited = true;
    run.pushes = /\bgit(\s+-[Cc]\s+\S+|\s+--\S+)*\s+push\b/.test(run.maker.command ?? '');
    run.addTargets(coverage.targets);
    for (const folder of coverage.folders) run.folders.add(folder);
    for (const { root } of coverage.projects) client.projects.add(root);
    // The first stays, since it has the folder in which the command started.
    const old = [...run.snapshots].filter(({ project }) => !project).slice(1, -MAX_OWN_SNAPSHOTS);
    this.releaseSnapshots(run, (snapshot) => old.includes(snapshot));
    coverage.notes.push(...coverage.allLosses.map((what) => ({ text: `Not covered by undo: ${what}.` })));
    for (const { text, key } of coverage.notes) {
      if (key === undefined || !client.sentNotes.has(key)) client.messages.push({ run, line: () => text });
      if (key !== undefined) client.sentNotes.add(key);
    }
    this.runs.set(command, run);
    run.client = client;
    this.store(run);
    this.pollSoon();
  }

  /** Compares all that a command covers. Afterwards it is in the background, or over. */
  private async compareRun(command: WatchedCommand, isLast = false): Promise<void> {
    const run = this.runs.get(command);
    if (!run) return;
    const isOver = isLast || !command.running;
    try {
      // A command that failed to start has changed nothing.
      if (command.running || command.pid !== undefined) await this.compare(run.scope, run);
    } finally {
      run.awaited = false;
      if (!isOver) this.store(run);
      else {
        this.runs.delete(command);
        if (run.recordName) this.copies.remove(run.recordName);
        this.releaseSnapshots(run, () => true);
      }
    }
  }

  private releaseSnapshots(run: Run, isDone: (snapshot: Snapshot) => boolean): void {
    for (const snapshot of [...run.snapshots].filter(isDone)) {
      run.snapshots.delete(snapshot);
      if (snapshot.project) snapshot.release(run);
      else snapshot.close();
    }
  }

  /** Call within `inTurn`. If `subject` is given, `scope` must hold all that it covers. */
  private async compare(scope: readonly string[], subject?: Run): Promise<void> {
    const runs = [...this.runs.values()].filter(({ command }) => command.running || command.pid !== undefined);
    const projects = this.projects.loaded.map(({ snapshot }) => snapshot);
    const snapshots = new Set([...projects, ...runs.flatMap((run) => [...run.snapshots])]);
    const endInterval = await subject?.beginInterval();
    const found = new Map<Snapshot, Difference[]>();
    try {
      for (const snapshot of snapshots) found.set(snapshot, await snapshot.refresh(scope));
      const isExcluded = (path: string) => [...this.changing].some((paths) => ancestorIn(paths, path) !== undefined);
      await attribute(this.services.journal, found, runs, { subject, isExcluded });
      endInterval?.();
    } finally {
      for (const [snapshot, differences] of found) {
        if (differences.length === 0) continue;
        snapshot.discard(differences);
        const isNeeded = runs.some((run) => run.snapshots.has(snapshot) && (run.command.running || snapshot.project));
        if (isNeeded) this.copyAhead(snapshot).catch(() => {});
      }
      const hasChanged = (snapshot: Snapshot) => found.get(snapshot)?.length;
      for (const run of runs) if (run.command.running && [...run.snapshots].some(hasChanged)) this.store(run);
    }
  }

  /** Writes the run to the disk, so that the next server can finish the comparison if this one is killed. */
  private store(run: Run): void {
    try {
      this.copies.writeJson((run.recordName ??= this.copies.newName('.run')), run.toStored());
    } catch (error) {
      this.services.logger.warn(`Checkpoints could not store a command's record: ${errorMessage(error)}`);
    }
  }

  private async recover(client: ClientState): Promise<void> {
    const { limits, logger } = this.services;
    for await (const copies of this.copies.abandoned(limits.maxDays)) {
      try {
        await this.inTurn(() => this.recoverFrom(copies, client));
      } catch (error) {
        logger.warn(`Checkpoints could not record what a killed server's command did: ${errorMessage(error)}`);
      }
      await copies.removeAll();
    }
  }

  private async recoverFrom(copies: Copies, client: ClientState): Promise<void> {
    const snapshots = new Map<string, Snapshot>();
    const runs: Run[] = [];
    let lastHeartbeat = 0;
    for (const name of (await fs.promises.readdir(copies.folder)).filter((own) => own.endsWith('.run'))) {
      const stored = JSON.parse(await fs.promises.readFile(copies.pathOf(name), 'utf8')) as StoredRun;
      const places = await this.placesOf(client, stored.maker.alsoWritable);
      const run = Run.restore(stored, places);
      lastHeartbeat = Math.max(lastHeartbeat, (await fs.promises.stat(copies.pathOf(name))).mtimeMs);
      for (const log of stored.logs) {
        const snapshot = snapshots.get(log) ?? (await Snapshot.load(copies, places, log));
        snapshots.set(log, snapshot);
        run.snapshots.add(snapshot);
      }
      // Over HTTP, a client sees only its own changes.
      if (client.transport === 'stdio' && places.policy.allows(stored.maker.cwd, 'read')) run.client = client;
      runs.push(run);
    }
    const scope = runs.flatMap((run) => run.scope);
    const found = new Map<Snapshot, Difference[]>();
    for (const snapshot of snapshots.values()) found.set(snapshot, await snapshot.refresh(scope));
    await attribute(this.services.journal, found, runs, { until: lastHeartbeat + AFTER_KILL_MS });
    for (const run of runs) run.awaited = false;
  }

  /** Records a background command's changes when it ends, since no call may come to ask. */
  private pollSoon(): void {
    if (this.closed || this.runs.size === 0) return;
    const warn = (error: unknown) => this.services.logger.warn(`Checkpoints: ${errorMessage(error)}`);
    const check = async () => {
      for (const [command, run] of this.runs) {
        // The record's mtime shows that this server is alive.
        const now = new Date();
        if (run.recordName) fs.utimes(this.copies.pathOf(run.recordName), now, now, () => {});
        const isDue = !command.running && (!run.isAwaited || command.pid === undefined);
        if (isDue) await this.inTurn(() => this.compareRun(command)).catch(warn);
      }
      this.poll = undefined;
      this.pollSoon();
    };
    this.poll ??= setTimeout(() => void check(), POLL_MS).unref();
  }
}
