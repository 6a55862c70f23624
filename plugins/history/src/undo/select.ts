// Works out which changes, and which of their steps, an undo request means.
import { isAbsolute, normalize, sep } from 'node:path';
import { ErrorCodes, ToolError, type Call, type JournalEntry, type Step, type UndoRequest } from '@deskhand/api';
import { databaseByName, databaseFinder, isInside, pathsOf } from '@deskhand/toolkit';
import { realForms } from '../terminal';
import { sourceOf, summariseChange } from './describe';
import { SimulatedDisk } from './forecast';
import { databasesIn, newerSideFiles, othersWork } from './others-work';
import { isBlockedWrite, isFolderStep, isOthers, kindOf, PathSet, type Task } from './steps';
import { changesById, emptyMessage, visibleChanges, type Viewer } from './visible';
import { wordsFor } from './words';

/** Newest first. */
export async function selectTasks(viewer: Viewer, request: UndoRequest, call: Call): Promise<Task[]> {
  const { id, to, after, within, paths, force, merge } = request;
  if (id !== undefined && to !== undefined) throw new ToolError('Give id or to, not both. Nothing was undone.');
  if (force && merge) throw new ToolError('merge keeps later edits, and force drops them. Give only one.');
  if (paths?.length === 0) throw new ToolError('paths is empty. Leave it out to undo the whole change.');
  const entries =
    id !== undefined
      ? await changesById(viewer, id)
      : (to ?? after) === undefined
        ? [await latestChange(viewer)]
        : await changesSince(viewer, to, after);
  const places = paths && (await placesMeant(paths, pathsOf(entries.flatMap(({ steps }) => steps))));
  const tasks: Task[] = [];
  const later = new PathSet();
  for (const entry of entries) {
    const { steps } = entry;
    const named = places ? divide(steps, places) : { chosen: steps, rest: [] };
    const near =
      id === undefined && isForUser(viewer, entry)
        ? { chosen: [], rest: named.chosen }
        : within
          ? divideByProject(named.chosen, within, entry.project)
          : { chosen: named.chosen, rest: [] };
    if (entry.lost && (near.chosen.length > 0 || steps.length === 0)) {
      const next = id ? '' : ' To undo an earlier one, give its id.';
      throw new ToolError(`Change ${entry.id} (${entry.tool}) cannot be undone: ${entry.lost}.${next}`);
    }
    const left = new Set(force ? [] : await othersWork(near.chosen, later));
    const own = near.chosen.filter((step) => !left.has(step));
    const staying = new Set([...named.rest, ...near.rest, ...left]);
    const databases = databasesIn(own);
    const chosen = [...own, ...(await newerSideFiles(entry, own, databases, later))];
    const rest = steps.filter((step) => staying.has(step));
    const task = { entry, chosen, databases, rest, left: [...left], elsewhere: near.rest };
    if (chosen.length + left.size + near.rest.length > 0) tasks.push(task);
    later.add(pathsOf(chosen));
  }
  return keepSuperseded(tasks, viewer, force, call);
}

/**
 * An undo drops its steps from the record, even those that need no work. If a later change is the reason, as when it
 * deleted a file that this one created, going back past both would then leave that file behind. So such steps stay.
 */
async function keepSuperseded(tasks: Task[], viewer: Viewer, force: boolean | undefined, call: Call): Promise<Task[]> {
  const selected = new Set(tasks.map(({ entry }) => entry.id));
  const oldest = tasks.at(-1)?.entry.id;
  const staying: JournalEntry[] = [];
  for await (const entry of visibleChanges(viewer)) {
    if (oldest === undefined || entry.id <= oldest) break;
    if (kindOf(entry) !== 'undo' && !selected.has(entry.id)) staying.push(entry);
  }
  if (staying.length === 0) return tasks;
  const disk = new SimulatedDisk(viewer);
  const kept: Task[] = [];
  for (const task of tasks) {
    const { entry, chosen } = task;
    const own = new PathSet().add(pathsOf(chosen));
    const later = staying.filter(({ id, steps }) => id > entry.id && steps.some((step) => own.overlapsStep(step)));
    const next = later.at(-1);
    const idle = next ? await idleSteps(task, disk, viewer, force, call) : [];
    const isAllIdle = idle.length === chosen.length;
    if (next && isAllIdle && tasks.length === 1) {
      const source = sourceOf({ ...next, tool: next.original?.tool ?? next.tool });
      const fact = `Nothing was undone, since a later change (${source}) left nothing to take back.`;
      throw new ToolError(`${fact}\nUndo that first: ${wordsFor(viewer.client).id(next.id)}`, {
        code: ErrorCodes.CHANGED,
      });
    }
    const touched = new PathSet().add(pathsOf(later.flatMap(({ steps }) => steps)));
    // A new folder is idle too if it holds later files, but nothing has reversed it.
    const isReversed = (step: Step) =>
      !step.git && (isFolderStep(step) ? touched.covers(step.path) : touched.overlapsStep(step));
    const reduced = leaving(task, isAllIdle ? idle : idle.filter(isReversed));
    disk.undo(reduced.chosen);
    kept.push(reduced);
  }
  return kept;
}

/** The steps of a task that will need no work, once the undos on `disk` have been made. */
async function idleSteps(task: Task, disk: SimulatedDisk, { files }: Viewer, force: boolean | undefined, call: Call) {
  const { entry, chosen, rest } = task;
  const dependent = disk.dependents(chosen);
  const direct = chosen.filter((step) => !dependent.has(step));
  const options = { dryRun: true, force: true, undoes: { entry, rest } };
  const trial = await files.rewind(direct, options, call).catch(() => undefined);
  if (!trial) return [];
  if (trial.paths.length === 0 && dependent.size === 0) return chosen;
  const busy = new Set([...trial.paths.map(({ real }) => real), ...pathsOf(force ? [] : trial.conflicts)]);
  const idle = direct.filter((step) => !pathsOf([step]).some((path) => busy.has(path)));
  for (const step of dependent) if (await disk.isReversed(step)) idle.push(step);
  return idle;
}

/** The task without these steps, which stay on record with the new folders that hold them. */
function leaving(task: Task, superseded: readonly Step[]): Task {
  const { entry, chosen, rest } = task;
  const [left, paths] = [new Set(superseded), new PathSet().add(pathsOf(superseded))];
  const staying = new Set([...rest, ...superseded, ...chosen.filter((step) => isNewFolderOf(paths, step))]);
  return {
    ...task,
    chosen: chosen.filter((step) => !left.has(step)),
    rest: entry.steps.filter((step) => staying.has(step)),
    superseded,
  };
}

/** Whether only the person may undo it, in a terminal. */
const isForUser = ({ client }: Viewer, { userOnly }: JournalEntry) => !!userOnly && client.transport !== 'cli';

/** Throws if a command's change is newer than a file tool's, since either may be meant. */
async function latestChange(viewer: Viewer): Promise<JournalEntry> {
  const words = wordsFor(viewer.client);
  let hasOthers = viewer.client.transport === 'stdio';
  let command: JournalEntry | undefined;
  for await (const entry of visibleChanges(viewer, { ownOnly: true })) {
    hasOthers = true;
    // An unsure change beside a program that is still running is seldom its work. Once it has ended, it often is.
    const isBystander = isOthers(entry) && entry.exitCode === undefined;
    if (isBystander || isBlockedWrite(entry) || isForUser(viewer, entry)) continue;
    if (kindOf(entry) === 'command') command ??= entry;
    if (kindOf(entry) !== 'files') continue;
    if (!command) return entry;
    const choices = [command, entry].map((own) => `\n${words.id(own.id)} for ${summariseChange(own)}`).join('');
    throw new ToolError(
      `A command's change is newer than the file tools' last. Nothing was undone; say which:${choices}`,
    );
  }
  if (command) return command;
  const hint = ` Undos and the changes of earlier connections need an id from ${words.list}.`;
  throw new ToolError(emptyMessage(viewer) + (hasOthers && viewer.journal.retention?.enabled ? hint : ''));
}

/** The changes from `to` on, or else those later than `after`. One that was both made and undone since is left out. */
async function changesSince(viewer: Viewer, to: string | undefined, after = ''): Promise<JournalEntry[]> {
  const isMeant = (id: string) => (to === undefined ? id > after : id >= to);
  const found: JournalEntry[] = [];
  let known = false;
  for await (const entry of visibleChanges(viewer, { ownOnly: true })) {
    const history = [...(entry.undoes ?? []), entry.id];
    known ||= to === undefined || history.includes(to);
    if (!isMeant(entry.id)) break;
    if (history.filter(isMeant).length % 2 === 1 && !isBlockedWrite(entry)) found.push(entry);
  }
  if (known && found.length > 0) return found;
  if (known || to === undefined) throw new ToolError(`All changes since ${to ?? after} have been undone already.`);
  await changesById(viewer, to);
  throw new ToolError(`Change ${to} is from another connection, so it can be undone only by its id.`);
}

/** The real paths that `given` means among those of some changes. A relative one may also start in their project. */
async function placesMeant(given: readonly string[], changed: readonly string[]): Promise<string[]> {
  const places: string[] = [];
  for (const text of given) {
    // An unset shell variable must not stand for the whole current folder.
    if (text.trim() === '') throw new ToolError('A path is empty. Nothing was undone.');
    const forms = await realForms(text);
    const exact = forms.find((form) => changed.some((path) => isInside(form, path)));
    const meant = exact ? [exact] : isAbsolute(text) ? [] : endingIn(text, changed);
    if (meant.length === 0) throw new ToolError(`The change did not touch ${text}. Nothing was undone.`);
    if (meant.length > 1) {
      throw new ToolError(`${text} could mean ${meant[0]} or ${meant[1]}. Give the full path. Nothing was undone.`);
    }
    places.push(...meant);
  }
  return places;
}

function endingIn(relative: string, changed: readonly string[]): string[] {
  const tail = normalize(`${sep}${relative}${sep}`);
  const ends = changed.map((path) => ({ path, at: `${path}${sep}`.indexOf(tail) })).filter(({ at }) => at >= 0);
  return [...new Set(ends.map(({ path, at }) => path.slice(0, at + tail.length - 1)))];
}

/** Divides a change into the steps that concern `places` and the rest. */
function divide(steps: readonly Step[], places: readonly string[]) {
  const isNamed = (step: Step) => pathsOf([step]).some((path) => places.some((place) => isInside(place, path)));
  // By path, since a move goes with the deletion of what it replaced.
  const named = new Set(steps.filter(isNamed).map(({ path }) => path));
  const databaseOf = databaseFinder(pathsOf(steps));
  const databases = new Set([...named].flatMap((path) => databaseOf(path) ?? []));
  for (const { path } of steps) if (databases.has(databaseByName(path) ?? path)) named.add(path);
  const inNamed = new PathSet().add([...named]);
  // A removed folder comes back with the first file that was in it, and a new one goes with the last.
  const isChosen = (step: Step) => named.has(step.path) || (isFolderStep(step) && inNamed.hasInside(step.path));
  const inRest = new PathSet().add(pathsOf(steps.filter((step) => !isChosen(step))));
  return {
    chosen: steps.filter(isChosen),
    rest: steps.filter((step) => !isChosen(step) || isNewFolderOf(inRest, step)),
  };
}

/** Whether the step created a folder that holds one of `paths`. It must stay on record for as long as they do. */
const isNewFolderOf = (paths: PathSet, step: Step) => isFolderStep(step) && !!step.after && paths.hasInside(step.path);

/** A linked work tree's git state lies outside its folder, but counts as part of it. */
function divideByProject(steps: readonly Step[], folder: string, project: string | undefined) {
  const git = project && isInside(folder, project) ? pathsOf(steps.filter((step) => step.git)) : [];
  return divide(steps, [folder, ...git.filter((path) => !isInside(folder, path))]);
}
