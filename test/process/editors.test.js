import { describe, expect, test } from 'vitest';
import { needs } from '../support/programs.js';
import { isLinux, startShell } from './support.js';

/** A repository with the commits one, two and three, of a person whose every editor is one that would hang. */
async function repository(context, env) {
  needs(context, 'git');
  const server = await startShell({
    env: env ?? { VISUAL: 'cat -', GIT_EDITOR: 'cat -', GIT_SEQUENCE_EDITOR: 'cat -' },
  });
  server.write(`${server.home}/.gitconfig`, '[user]\nname=Test\nemail=test@example.com\n[core]\neditor=cat -\n');
  await server.run('git init -qb main; for n in one two three; do echo $n > $n; git add $n; git commit -qm $n; done');
  const subjects = async () => (await server.run('git log --format=%s --reverse')).output.split('\n');
  return { ...server, subjects };
}
const NO_EDITOR = /No editor opens without pty: true.*exit code 1$/s;

describe.runIf(isLinux)('editors', () => {
  test('an editor that the command names is used', async (context) => {
    const { run, subjects } = await repository(context);
    await run('git -c sequence.editor="sed -i 2s/^pick/fixup/" rebase -i HEAD~2');
    expect(await subjects()).toEqual(['one', 'two']);
    for (const [index, way] of [
      'git -c core.editor=%',
      'GIT_EDITOR=% git',
      'EDITOR=% git',
      'git config core.editor %; git',
    ].entries()) {
      await run(`${way.replace('%', `"sed -i '1s/.*/way ${index}/'"`)} commit --amend`);
      expect(await subjects()).toEqual(['one', `way ${index}`]);
    }
  });

  test('a skipped editor does not pass for success', async (context) => {
    const { run, subjects } = await repository(context);
    expect((await run('git rebase -i HEAD~2')).reply).toMatch(NO_EDITOR);
    expect((await run('git tag -a v1')).reply).toMatch(/No editor opens.*exit code [1-9]/s);
    expect((await run('git commit --allow-empty')).reply).toMatch(/no editor opens.*empty commit message.*code 1$/s);
    expect((await run('git -c sequence.editor="sed -i 1s/^pick/reword/" rebase -i HEAD~2')).reply).toMatch(NO_EDITOR);
    await run('git rebase --abort');
    expect(await subjects()).toEqual(['one', 'two', 'three']);
  });

  test('what git proposes by itself is accepted, and the reply says so', async (context) => {
    const { run, subjects } = await repository(context);
    const kept = /proposed text was not edited.*exit code 0$/s;
    await run('echo more >> two; git commit -qa --fixup HEAD~1');
    expect((await run('git rebase -i --autosquash HEAD~3')).reply).toMatch(kept);
    await run('git checkout -qb side HEAD~1; echo other > three; git add three; git commit -qm clash; git rebase main');
    expect((await run('echo both > three; git add three; git rebase --continue')).reply).toMatch(kept);
    expect(await subjects()).toEqual(['one', 'two', 'three', 'clash']);
  });

  test("in a terminal, the person's editor opens", async (context) => {
    needs(context, 'vim');
    const { run, subjects } = await repository(context, { GIT_EDITOR: 'vim -u NONE' });
    const git = await run('git -c sequence.editor="sed -i 2s/^pick/reword/" rebase -i HEAD~2', { pty: true });
    await git.send('ccreworded', { keys: ['Escape', 'Z', 'Z'], wait_for: 'Successfully rebased' });
    expect(await subjects()).toEqual(['one', 'two', 'reworded']);
  });
});
