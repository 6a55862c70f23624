import { readdir } from 'node:fs/promises';
import { forEachOf, type Job } from './job';
import type { WalkLog } from './walk-log';

export interface Surveyor {
  folder?(path: string): void;
  /** It hears of every name, asked for or not. */
  file?(path: string): void;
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
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (entry.isFile()) {
          if (!closed.has(path)) surveyor.file?.(path);
        } else if (entry.isSymbolicLink()) {
          if (isOpen(path)) links.push(path);
        } else if (entry.isDirectory() && isOpen(path) && !scope.filter.excludesFolder(path)) next.push(path);
      }
    });
    level = next;
  }
  return links.sort();
}
