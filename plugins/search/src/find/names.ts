import type { Job } from './job';
import { listFiles } from './list-files';
import { walkScope } from './walks';

/** Files by name. Folders are the rows when they are asked for or no file matches, and otherwise get a note. */
export async function searchNames(job: Job): Promise<void> {
  const { query, scope } = job;
  const folders: string[] = [];
  const meet = (path: string) => {
    if (query.searchType === 'files' && scope.accepts(path)) job.add({ path }, 0, true, '');
  };
  await walkScope(job, {
    walk: (walk) => listFiles(job, walk, meet),
    linkedFiles: (paths) => paths.forEach(meet),
    folder: (path) => scope.isAskedFor(path) && folders.push(path),
  });
  const areRows = job.results.matches === 0;
  for (const path of folders.sort()) {
    if (areRows) job.add({ path, isFolder: true }, 0, true, '');
    else job.skipped.add('folder', path, { isFolder: true });
  }
}
