import { dirname } from 'node:path';

const IGNORES_CASE = process.platform === 'win32' || process.platform === 'darwin';

/** Finds the holders of keys that overlap: the same, inside or around. The cost goes by a path's depth. */
export class KeyIndex<T> {
  private readonly at = new Map<string, Set<T>>();
  private readonly below = new Map<string, Set<T>>();

  add(holder: T, keys: readonly string[]): void {
    for (const [map, key] of this.places(keys)) map.set(key, (map.get(key) ?? new Set<T>()).add(holder));
  }

  delete(holder: T, keys: readonly string[]): void {
    for (const [map, key] of this.places(keys)) {
      const holders = map.get(key);
      if (holders?.delete(holder) && holders.size === 0) map.delete(key);
    }
  }

  overlapping(keys: readonly string[]): Set<T> {
    const found = new Set<T>();
    for (const [map, key] of this.places(keys)) {
      for (const holder of this.at.get(key) ?? []) found.add(holder);
      if (map === this.at) for (const holder of this.below.get(key) ?? []) found.add(holder);
    }
    return found;
  }

  private *places(keys: readonly string[]): Generator<[Map<string, Set<T>>, string]> {
    for (const given of keys) {
      let key = IGNORES_CASE ? given.normalize().toLowerCase() : given;
      yield [this.at, key];
      while (dirname(key) !== key) yield [this.below, (key = dirname(key))];
    }
  }
}
