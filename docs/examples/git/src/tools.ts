import { defineSettings, defineTool } from 'deskhand/plugin';
import * as z from 'zod';
import { Git } from './git';

export const settings = defineSettings('git', {
  logLimit: {
    schema: z.number().int().min(1),
    default: 20,
    trust: 'preference',
    description: 'How many commits git_log shows by default.',
  },
});

const path = z.string().describe('A folder in the repository; only what is under it is shown');
// A leading "-" would be an option, and "REV:FILE" would read a file that the guard has not seen.
const revision = z.string().regex(/^[^-:][^:]*$/, 'expected a commit, a branch or a range');

export const status = defineTool({
  name: 'git_status',
  title: 'Git status',
  description: 'Show the branch, and the staged, changed and untracked files.',
  effect: 'read',
  input: z.object({ path }),
  deps: { git: Git },
  async handler({ path }, { git }, call) {
    const files = await git.visible(path, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], call);
    return git.run(path, ['-c', 'color.status=false', 'status', '--short', '--branch', ...files], call);
  },
});

export const diff = defineTool({
  name: 'git_diff',
  title: 'Git diff',
  description: 'Show unstaged changes, or staged ones, or those since a revision or in a range.',
  effect: 'read',
  input: z.object({ path, staged: z.boolean().optional(), revision: revision.optional() }),
  deps: { git: Git },
  async handler({ path, staged, revision }, { git }, call) {
    const args = ['diff', '--relative', '--no-renames', '--no-color', '--no-ext-diff', '--no-textconv'];
    const what = [...(staged ? ['--staged'] : []), ...(revision ? [revision] : [])];
    const files = await git.visible(path, [...args, '--name-only', '-z', ...what, '--'], call);
    return (await git.run(path, [...args, ...what, ...files], call)) || 'No changes.';
  },
});

export const log = defineTool({
  name: 'git_log',
  title: 'Git log',
  description: 'List commits, newest first.',
  effect: 'read',
  input: z.object({ path, revision: revision.optional(), limit: z.number().int().min(1).optional() }),
  deps: { git: Git, settings },
  async handler({ path, revision = 'HEAD', limit }, { git, settings }, call) {
    const options = [`--max-count=${limit ?? settings.logLimit}`, '--no-show-signature', '--format=%h %as %an: %s'];
    return (await git.run(path, ['log', ...options, revision, '--', '.'], call)) || 'No commits.';
  },
});
