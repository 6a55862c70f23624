// Checks an undo, and carries it out.
import { ErrorCodes, ToolError, type Call, type Step, type UndoCheck, type UndoRequest } from '@deskhand/api';
import { errorMessage, hasCode, listSome, pathsOf, plural } from '@deskhand/toolkit';
import { inert } from '../audit/record';
import { describeChange, describeUndone, sourceOf } from './describe';
import { forecast, type Forecast } from './forecast';
import { refuseOpenDatabases } from './others-work';
import { mainSteps, PathSet, type Task } from './steps';
import { visibleChanges, type Viewer } from './visible';
import { wordsFor } from './words';

export const MAX_NAMES = 10;

/** One undo request, with the tasks that it means. */
export class Undoer {
  private readonly words;
  private readonly chosen: Step[];

  constructor(
    readonly viewer: Viewer,
    private readonly tasks: readonly Task[],
    readonly request: UndoRequest,
    private readonly call: Call,
  ) {
    this.words = wordsFor(viewer.client);
    this.chosen = tasks.flatMap(({ chosen }) => chosen);
  }

  /** Lines for the steps that were asked for and will not be undone. */
  describeLeft(): string[] {
    const line = (kind: 'left' | 'elsewhere' | 'superseded', why: string, next: string) => {
      const names = namesOf(this.tasks.flatMap((task) => task[kind] ?? []));
      return names.length > 0 ? [inert(`Left alone, ${why}: ${listSome(names, MAX_NAMES)}. ${next}`)] : [];
    };
    return [
      ...line('left', "since it may be someone else's work", this.words.force),
      ...line('elsewhere', `outside ${this.request.within ?? 'the limits on paths'}`, this.words.elsewhere),
      ...line('superseded', 'since a later change left nothing to take back', 'That part stays on record.'),
    ];
  }

  async check(): Promise<UndoCheck> {
    const { tasks, chosen } = this;
    await refuseOpenDatabases(tasks);
    const plan = await forecast(tasks, this.viewer, this.request, this.call);
    const { conflicts, canMerge } = plan;
    const git = gitPathsOf(plan);
    const blocked = new PathSet().add(pathsOf(conflicts));
    const free = mainSteps(chosen).filter((step) => !blocked.overlapsStep(step));
    return {
      changes: tasks.filter((task) => task.chosen.length > 0).length,
      paths: [...new Set(free.map(({ path }) => path))],
      conflicts: conflicts.filter(({ path }) => !git.has(path)),
      hasGitConflict: conflicts.some(({ path }) => git.has(path)),
      canMerge,
      left: namesOf(tasks.flatMap(({ left }) => left)),
    };
  }

  /** Makes every check of the real run, for all of the changes, and throws if one of them would be refused. */
  async plan(): Promise<Forecast> {
    const { tasks, request } = this;
    await this.refuseOutright();
    const plan = await forecast(tasks, this.viewer, request, this.call);
    const [first] = plan.conflicts;
    if (!first || request.force || (request.merge && plan.canMerge)) return plan;
    const later = await this.describeLaterChange(first.id, first.path);
    const lines = [
      inert(`${describeConflicts(plan, request)} Nothing was undone.`),
      ...later,
      ...(plan.canMerge ? [this.words.merge] : []),
      this.words.offers(tasks.length === 1 && later.length > 0 ? first.id : undefined),
    ];
    throw new ToolError(lines.join('\n'), { code: ErrorCodes.CHANGED });
  }

  /** `room` is the most bytes for the list of what was undone. The redo id comes after it, and must not be cut off. */
  async run(room: number): Promise<string[]> {
    const { force, merge } = this.request;
    // A single change is checked as it is undone, which halves the time of a large one. Git's state needs more.
    const plan = this.tasks.length > 1 || merge || this.chosen.some(({ git }) => git) ? await this.plan() : undefined;
    if (!plan) await this.refuseOutright();
    const tasks = plan?.tasks ?? this.tasks;
    const lines: string[] = [];
    const undos: string[] = [];
    const reply = () => [...fitted(lines, room, tasks.length), ...this.describeLeft(), ...this.describeRedo(undos)];
    for (const { entry, chosen, rest } of tasks) {
      const rewinding = this.viewer.files.rewind(chosen, { force, undoes: { entry, rest } }, this.call);
      const { id, paths, notes } = await rewinding.catch(async (error: unknown) => {
        // The plan's refusal says more: every conflict, and the ways to go on.
        if (!plan && hasCode(error, 'CHANGED')) await this.plan();
        if (lines.length === 0) throw error;
        const stop = `Stopped at change ${entry.id}: ${errorMessage(error).replace(' Nothing was undone.', '')}`;
        throw new ToolError([stop, ...reply()].join('\n'), { code: ErrorCodes.PARTIAL, cause: error });
      });
      if (id) undos.push(id);
      const source = tasks.length > 1 ? sourceOf(entry) : entry.tool;
      const title = `Undid ${rest.length > 0 ? 'part of ' : ''}change ${entry.id} (${source}):`;
      const changed = new Set(paths.map(({ real }) => real));
      const undone = chosen.filter(({ path }) => changed.has(path));
      const what = undone.length > 0 ? describeUndone(undone, tasks.length > 1) : ['No file had to be changed.'];
      lines.push(title, ...what, ...notes);
    }
    if (plan?.gitCauses.size) lines.push(inert(`This overrode later work in git: ${gitCausesOf(plan)}.`));
    if (plan?.merged.size) lines.push(inert(`Kept the later edits to ${listSome([...plan.merged], MAX_NAMES)}.`));
    return reply();
  }

  private describeRedo(undos: readonly string[]): string[] {
    const { id, within } = this.request;
    const [first] = undos;
    if (first === undefined) return [];
    return [`To redo: ${undos.length === 1 || id ? this.words.id(undos.join(',')) : this.words.to(first, !within)}`];
  }

  /** The refusals that do not depend on the content of files. */
  private async refuseOutright(): Promise<void> {
    const left = this.describeLeft();
    if (left.length > 0 && this.chosen.length === 0)
      throw new ToolError(['Nothing was undone.', ...left].join('\n'), { code: ErrorCodes.CHANGED });
    await refuseOpenDatabases(this.tasks);
  }

  /** A line for the latest change after `id` that touched a path, if one is on record. */
  private async describeLaterChange(id: string, path: string): Promise<string[]> {
    const paths = new PathSet().add([path]);
    const undone = new Set(this.tasks.map(({ entry }) => entry.id));
    for await (const later of visibleChanges(this.viewer)) {
      if (later.id <= id) break;
      if (!undone.has(later.id) && later.steps.some((step) => paths.overlapsStep(step)))
        return [`A later change: ${describeChange(later, this.viewer)}`];
    }
    return [];
  }
}

const gitPathsOf = ({ tasks }: Forecast) =>
  new Set(pathsOf(tasks.flatMap(({ chosen }) => chosen.filter(({ git }) => git))));

const gitCausesOf = ({ gitCauses }: Forecast) => listSome([...new Set(gitCauses.values())], MAX_NAMES);

function describeConflicts(plan: Forecast, { merge }: UndoRequest): string {
  // Git's own files say nothing more once the cause is known.
  const explained = plan.gitCauses.size > 0 ? gitPathsOf(plan) : undefined;
  const conflicts = plan.conflicts.filter(
    ({ path }) => !explained?.has(path) && (!merge || plan.unmergeable.has(path)),
  );
  const [first, ...others] = conflicts;
  const facts = explained ? [`Git's state has changed since: ${gitCausesOf(plan)}.`] : [];
  if (merge) {
    const named = (isUncompared: boolean) =>
      listSome(
        pathsOf(conflicts).filter((path) => plan.uncompared.has(path) === isUncompared),
        MAX_NAMES,
      );
    if (named(false)) facts.push(`The later changes to ${named(false)} conflict with the undo.`);
    if (named(true))
      facts.push(`${named(true)} cannot be merged: what the change wrote was not kept, or is too large to compare.`);
  } else if (first) {
    facts.push(`${first.path} has changed since${first.how ? `: it ${first.how}` : ''}.`);
    if (others.length > 0)
      facts.push(`So ${others.length > 1 ? 'have' : 'has'} ${listSome(pathsOf(others), MAX_NAMES)}.`);
  }
  return facts.join(' ');
}

function namesOf(steps: readonly Step[]): string[] {
  return [...new Set(pathsOf(mainSteps(steps))), ...(steps.some(({ git }) => git) ? ["git's state"] : [])];
}

/** The lines that fit in `room` bytes, and a count of the rest. */
function fitted(lines: readonly string[], room: number, changes: number): readonly string[] {
  let left = room;
  const cut = lines.findIndex((line) => (left -= Buffer.byteLength(line) + 1) < 0);
  const more = `${plural(lines.length - cut, 'more line')} left out, of ${plural(changes, 'change')} in all.`;
  return cut < 0 ? lines : [...lines.slice(0, cut), more];
}
