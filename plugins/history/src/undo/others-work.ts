// What an undo must not take with it: the work of the person, and of programs that are still running.
import fs from 'node:fs';
import { ErrorCodes, ToolError, type EntryState, type JournalEntry, type Step } from '@deskhand/api';
import {
  databaseByName,
  databaseFiles,
  databaseFinder,
  isWholePages,
  listSome,
  pathsOf,
  processStat,
} from '@deskhand/toolkit';
import { openFiles, runSystemProgram } from '@deskhand/toolkit/disk';
import { inert } from '../audit/record';
import { hasOnlyFolders, type PathSet, type Task } from './steps';

const lstat = (path: string) => fs.promises.lstat(path).catch(() => undefined);

/** The steps that may be someone else's, and logs that have grown since. `later` are paths that are undone first. */
export async function othersWork(steps: readonly Step[], later: PathSet): Promise<Step[]> {
  const found: Step[] = [];
  for (const step of steps) {
    const { path, after, unsure, growing } = step;
    const mayHaveGrown = growing && after?.kind === 'file' && !later.overlaps(path);
    if (unsure || (mayHaveGrown && ((await lstat(path))?.size ?? 0) > after.size)) found.push(step);
  }
  return found;
}

/** The SQLite databases that these steps touch. It looks on the disk at each file whose size fits, so ask once. */
export function databasesIn(steps: readonly Step[]): string[] {
  const isPlain = (state: EntryState | undefined) => state?.kind === 'file' && !state.tail && !isWholePages(state.size);
  const files = steps.filter((step) => !step.git && !hasOnlyFolders(step));
  const onDisk = databaseFinder(pathsOf(files));
  const databasesOf = (step: Step) =>
    pathsOf([step]).flatMap(
      (path) => (isPlain(step.before) && isPlain(step.after) ? databaseByName : onDisk)(path) ?? [],
    );
  return [...new Set(files.flatMap(databasesOf))];
}

/** A side file that has been written since would corrupt the restored database. These steps require its path to be free. */
export async function newerSideFiles(
  entry: JournalEntry,
  steps: readonly Step[],
  databases: readonly string[],
  later: PathSet,
): Promise<Step[]> {
  const known = new Set(pathsOf(steps));
  const found: Step[] = [];
  for (const database of databases) {
    // A command that rewrote a database may have written, unseen, to a side file that is not on record.
    const mayBeUnseen =
      entry.command && !entry.undoes && steps.some(({ path, before, after }) => path === database && before && after);
    const since = mayBeUnseen ? -Infinity : Date.parse(entry.time);
    const newer: Step[] = [];
    // Windows cannot tell whether a program has the database open, and a side file is the only sign of one.
    let matters = process.platform === 'win32';
    for (const path of databaseFiles(database).slice(1)) {
      const stats = known.has(path) || later.overlaps(path) ? undefined : await lstat(path);
      if (!stats?.isFile() || Math.floor(stats.mtimeMs) <= since) continue;
      newer.push({ path });
      // A reader leaves an empty log, and shared memory that the next program builds anew.
      matters ||= stats.size > 0 && !path.endsWith('-shm');
    }
    if (matters) found.push(...newer);
  }
  return found;
}

/** Throws, even with force: a program with a restored database open would lose or corrupt its later commits. */
export async function refuseOpenDatabases(tasks: readonly Task[]): Promise<void> {
  const paths = new Set(pathsOf(tasks.flatMap(({ chosen }) => chosen)));
  const isTouched = (database: string) => databaseFiles(database).some((path) => paths.has(path));
  const databases = [...new Set(tasks.flatMap((task) => task.databases))].filter(isTouched);
  for (const [database, users] of databases.length > 0 ? await usersOf(databases) : []) {
    if (users.length === 0) continue;
    const message = `The database ${database} is open in ${listSome(users, 3)}. Nothing was undone. End that program, then undo again.`;
    throw new ToolError(inert(message), { code: ErrorCodes.CHANGED });
  }
}

/** Such as `python3 (PID 12)`, for each database. Always empty on Windows. */
async function usersOf(databases: readonly string[]): Promise<Map<string, string[]>> {
  const users = new Map(databases.map((database) => [database, [] as string[]]));
  const add = (path: string, pid: number, name = 'a program') =>
    pid !== process.pid && users.get(path)?.push(`${name} (PID ${pid})`);
  if (process.platform === 'linux') {
    for (const pid of (await fs.promises.readdir('/proc')).map(Number).filter(Boolean))
      for (const path of new Set(openFiles(pid).map((own) => own.replace(/ \(deleted\)$/, ''))))
        if (users.has(path)) add(path, pid, processStat(pid)?.name);
  } else if (process.platform !== 'win32') {
    for (const database of databases) {
      const { output } = await runSystemProgram('lsof', ['-Fpc', '--', database]);
      for (const [, pid, name] of output.matchAll(/^p(\d+)\nc(.*)$/gm)) add(database, Number(pid), name);
    }
  }
  return users;
}
