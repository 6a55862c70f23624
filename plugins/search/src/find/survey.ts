import { readdir } from 'node:fs/promises';
import { forEachOf, type Job } from './job';
import type { WalkLog } from './walk-log';

export interface Surveyor {
  folder?(path: string): void;
  /** Hears of the files whose names pass the test, asked for or not. */
  readonly files?: { readonly names: RegExp; meet(path: string): void };
}

/**
 * ripgrep tells nothing of folders or of links to them, so the folders that it walked are read again. Returns the links
 * in them.
 */
export async function survey(job: Job, starts: readonly string[], { closed }: WalkLog, surveyor: Surveyor) {
  const { scope } = job;
  const isOpen = (path: string) => !closed.has(path) && !scope.isHidden(path) && scope.isVisible(path);
  const links: string[] = [];
  for (let level = scope.file ? [] : starts; level.length > 0;) {
    const next: string[] = [];
    await forEachOf(job, level, async (folder) => {
      if (folder) surveyor.folder?.(folder);
      // ripgrep has already reported the folders that cannot be read.
      for (const entry of await readdir(scope.real(folder), { withFileTypes: true }).catch(() => [])) {
        const isFile = entry.isFile();
        if (isFile && !surveyor.files?.names.test(entry.name)) continue;
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (!isOpen(path)) continue;
        if (isFile) surveyor.files?.meet(path);
        else if (entry.isSymbolicLink()) links.push(path);
        else if (entry.isDirectory() && !scope.filter.excludesFolder(path)) next.push(path);
      }
    });
    level = next;
  }
  return links.sort();
}
