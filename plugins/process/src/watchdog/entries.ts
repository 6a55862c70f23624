/** A tree for the watchdog to end. */
export interface WatchedTree {
  readonly root: number;
  /** Just before the root was started, in milliseconds since 1970. */
  readonly since: number;
  /** If so, a process with the root's PID is a stranger. */
  readonly rootExited: boolean;
  readonly marker: string;
}

/** One word, which a shell can keep in a list. */
export const formatTree = ({ root, since, rootExited, marker }: WatchedTree) =>
  [root, since, rootExited ? 'exited' : 'live', marker].join(':');

export function parseTree(word: string): WatchedTree {
  const [root, since, state, marker = ''] = word.split(':');
  return { root: Number(root), since: Number(since), rootExited: state === 'exited', marker };
}
