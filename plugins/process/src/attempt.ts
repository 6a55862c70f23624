/** `undefined` if the work throws, as when a process or a file has gone meanwhile. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
