import { readdir } from 'node:fs/promises';
import { parentOf } from '../name-test';
import { forEachOf, type Job } from './job';
import { listFiles } from './list-files';
import { walkScope, type Walk } from './walks';

/** Files by name. Folders are the rows when they are asked for or no file matches, and otherwise get a note. */
export async function searchNames(job: Job): Promise<void> {
  const { query, scope } = job;
  const folders = new Set(['']);
  const walks: Walk[] = [];
  const meet = (path: string) => {
    for (let above = parentOf(path); !folders.has(above); above = parentOf(above)) folders.add(above);
    if (query.searchType === 'files' && scope.accepts(path)) job.add({ path }, 0, true, '');
  };
  await walkScope(job, {
    walk(walk) {
      walks.push(walk);
      return listFiles(job, walk, meet);
    },
    linkedFiles: (paths) => paths.forEach(meet),
  });
  if (scope.file || (query.searchType === 'files' && scope.filter.include.length > 0)) return;

  const areRows = job.results.matches === 0;
  if (areRows) await addEmptyFolders(job, walks, folders);
  for (const path of [...folders].sort()) {
    if (path === '' || !scope.isNamed(path) || !isOpen(job, path)) continue;
    if (!areRows) job.skipped.add('folder', path, { isFolder: true });
    else if (scope.filter.accepts(path)) job.add({ path, isFolder: true }, 0, true, '');
  }
}

const isOpen = ({ scope }: Job, folder: string) =>
  !scope.isHidden(folder) && !scope.filter.excludesFolder(folder) && scope.isVisible(folder);

/** ripgrep lists only files, so a folder that holds none is found by looking into the others. */
async function addEmptyFolders(job: Job, walks: readonly Walk[], folders: Set<string>): Promise<void> {
  const closed = new Set(walks.flatMap(({ log }) => [...log.closed]));
  for (const start of walks.flatMap(({ starts }) => starts)) folders.add(start);
  for (let level = [...folders]; level.length > 0;) {
    const found: string[] = [];
    await forEachOf(job, level, async (folder) => {
      if (!isOpen(job, folder)) return;
      // ripgrep has already reported the folders that cannot be read.
      for (const entry of await readdir(job.scope.real(folder), { withFileTypes: true }).catch(() => [])) {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (entry.isDirectory() && !folders.has(path) && !closed.has(path)) found.push(path);
      }
    });
    for (const path of found) folders.add(path);
    level = found;
  }
}
