import { bufferOf, ripgrep, splitter, type Bytes } from '../ripgrep/run';
import type { Job } from './job';
import type { Walk } from './walks';

/** From `./a/b`, as ripgrep prints it, to a path of the scope. It is a copy: a slice would keep its whole chunk alive. */
export const scopePath = (printed: Bytes) => bufferOf(printed).toString('utf8', 2);

/** By default it lists every file of the walk, asked for or not, and logs what is passed over. */
export function listFiles(
  { scope, signal }: Job,
  { starts, log }: Walk,
  onFile: (path: string) => void,
  args = ['--files', '--debug'],
): Promise<void> {
  return ripgrep({
    args: [...args, ...scope.walkArguments(starts)],
    cwd: scope.folder,
    signal,
    onMessage: log.listener(),
    onOutput: splitter('\0', (printed) => onFile(scopePath(printed))),
  });
}
