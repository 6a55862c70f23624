import { dirname } from 'node:path';

/** The paths of later changes, to tell which steps of an earlier one they bear on. */
export class LaterPaths {
  private readonly paths = new Set<string>();
  private readonly folders = new Set<string>();

  add(paths: readonly string[]): void {
    for (const path of paths) {
      this.paths.add(path);
      for (const folder of ancestorsOf(path)) this.folders.add(folder);
    }
  }

  /** Whether one of them is this path, or lies inside or around it. */
  touch(path: string): boolean {
    return this.folders.has(path) || [path, ...ancestorsOf(path)].some((own) => this.paths.has(own));
  }
}

const ancestorsOf = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
