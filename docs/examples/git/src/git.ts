import { join } from 'node:path';
import { absolutePath, defineToken, Guard, Launcher, provide, realPath, ToolError, type Call } from 'deskhand/plugin';

/** Looking must not write the index, or start a monitor that the repository's own config names. */
const GLOBAL_OPTIONS = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.quotePath=false'];

export interface Git {
  /** The output of git, run in a folder. */
  run(folder: string, args: readonly string[], call: Call): Promise<string>;
  /** Pathspecs for the folder, without the files that `listing` names and the guard hides. */
  visible(folder: string, listing: readonly string[], call: Call): Promise<string[]>;
}
export const Git = defineToken<Git>('git.runner', 'client');

export const gitProvider = provide(Git, {
  deps: { launcher: Launcher, guard: Guard },
  create({ launcher, guard }) {
    // The launcher checks the folder and the command, and applies the sandbox. With `program`, no shell is involved.
    const run: Git['run'] = async (cwd, args, call) => {
      const result = await launcher.run({ program: 'git', args: [...GLOBAL_OPTIONS, ...args], cwd }, call);
      if (result.stopped) throw new ToolError(`git was stopped (${result.stopped}). Ask for a smaller folder.`);
      if (result.exitCode === 0) return result.stdout;
      const [reason] = result.stderr.split('\n');
      throw new ToolError([`git failed: ${reason}`, ...result.notices].join('\n'));
    };

    // Git reads old versions from its own store, where the guard cannot tell one file from another.
    const visible: Git['visible'] = async (folder, listing, call) => {
      const names = (await run(folder, listing, call)).split('\0').filter(Boolean);
      const [policy, real] = await Promise.all([guard.paths(), realPath(absolutePath(folder))]);
      const hidden = names.filter((name) => !policy.allows(join(real, name), 'read'));
      return ['--', '.', ...hidden.map((name) => `:(exclude,literal)${name}`)];
    };
    return { run, visible };
  },
});
