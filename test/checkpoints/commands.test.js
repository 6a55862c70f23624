import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/workspace.js';
import { contentsOf, edit } from '../files/support.js';
import { untilFile } from '../support/processes.js';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { runCli, startServer } from '../support/server.js';
import { idIn, PATIENT, startInProject, stateOf } from './support.js';

test('a repository wrecked by sed, a formatter and rm comes back byte for byte', async (context) => {
  const [git] = needs(context, 'git');
  const space = scratch();
  const inRepo = (folder, ...args) =>
    execFileSync(git, ['-C', folder, '-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
      env: space.env,
    });
  cpSync(join(root, 'plugins/file-io/src'), space.path('lib'), { recursive: true });
  space.write('vendor/nested/crlf.txt', 'this\r\nthat\r\n');
  for (const folder of [space.path('vendor/nested'), space.work]) {
    for (const args of [
      ['init', '-q', '--template='],
      ['add', '.', '--no-warn-embedded-repo'],
      ['commit', '-qm', 'first'],
    ])
      inRepo(folder, ...args);
  }
  space.write('lib/errors.ts', '// this is uncommitted\n');
  space.write('notes/untracked.bin', Buffer.of(0, 255, 13, 10), { mode: 0o640 });
  space.write('run.sh', 'echo this\n', { mode: 0o555 });
  symlinkSync('lib/index.ts', space.path('link'));
  mkdirSync(space.path('empty'), { mode: 0o750 });
  const { ok, run, work } = await startInProject(context, {}, { space });
  const before = stateOf(work);

  const formatter = `'${process.execPath}' '${join(root, 'node_modules/prettier/bin/prettier.cjs')}'`;
  const reply = await run(
    `sed -i.bak s/this/self/g lib/*.ts run.sh && ${formatter} --log-level silent --use-tabs --write lib/disk && ` +
      'rm -rf lib/change notes vendor link empty && ln -s disk lib/change && mkdir -p link/x && echo new > empty && chmod 700 lib/text',
  );
  expect(reply).toMatch(/^Files: \d+ changed, \d+ added, \d+ removed \(.+ and \d+ more\)\. undo_change id: \w+\n✅/m);
  const wrecked = stateOf(work);
  expect(await ok('undo_change', { id: idIn(reply), dryRun: true, paths: ['lib/errors.ts'] })).toContain(
    '-// self is uncommitted\n+// this is uncommitted',
  );
  const undone = await ok('undo_change', { id: idIn(reply) });
  expect(stateOf(work)).toEqual(before);
  expect(await run('true')).not.toContain('Files');
  await ok('undo_change', { id: idIn(undone) });
  expect(stateOf(work)).toEqual(wrecked);
});

test('nothing is said of ignored, denied or untouched files, nor of what happened between commands', async (context) => {
  const files = { '.gitignore': '*.log\nbuild/\n', 'sub/.gitignore': '!keep.log\n', secret: 'hidden text', same: 'x' };
  const { run, write, stateDirectory } = await startInProject(context, files, {
    config: { deniedPaths: ['**/secret'] },
  });
  expect(await run('mkdir build; echo x | tee build/a a.log .git/index > same.log; touch same; rm sec*')).not.toContain(
    'Files',
  );
  write('same', 'outside');
  expect(await run('echo x > sub/keep.log')).toContain('Files: 1 added (sub/keep.log). undo_change');
  expect(JSON.stringify(contentsOf(stateDirectory))).not.toContain('hidden text');
});

test('files that were ignored are not taken for new when their rule goes', async (context) => {
  const { run, ok, read } = await startInProject(context, { '.gitignore': 'mine\nother\n', mine: 'x', other: 'x' });
  const reply = await run('rm .gitignore other');
  expect(reply).toContain('Files: 1 removed (.gitignore). Cannot be undone: other (ignored). undo_change');
  await ok('undo_change', { id: idIn(reply) });
  expect(read('mine')).toBe('x');
});

test('bringing back a file that may have had an ACL says what its group gains', async (context) => {
  if (process.platform !== 'linux') context.skip('only Linux shows an ACL in the mode');
  const { run, ok, path } = await startInProject(context, { shared: 'x', plain: 'x' });
  chmodSync(path('shared'), 0o660);
  chmodSync(path('plain'), 0o644);
  const undoRemoval = async (name) => ok('undo_change', { id: idIn(await run(`rm ${name}`)) });
  expect(await undoRemoval('shared')).toContain('its whole group may now');
  expect(await undoRemoval('plain')).not.toContain('ACL');
});

test('live input and background changes are covered, and file tools are not blamed on them', async (context) => {
  const { run, ok, write, work } = await startInProject(context, { a: 'old\n', b: 'old\n' });
  const pid = Number(/PID (\d+)/.exec(await run('while printf "> "; read line; do eval "$line"; done'))[1]);
  const send = (input) => ok('interact_with_process', { pid, input, wait_for: 'finished', timeout_ms: 60_000 });
  expect(await send('echo new > a; echo finished')).toContain('Files: 1 changed (a).');
  await ok('edit_block', edit('b', 'old', 'new'));
  await ok('write_file', { path: 'd/e/f', content: 'x' });
  expect(await run('true')).not.toContain('Files');

  write('b', 'by the job\n');
  await ok('edit_block', edit('b', 'job', 'tool'));
  const reply = await run('echo x > c');
  expect(reply).toContain(`Files, by PID ${pid} or an outside program: 1 changed (b).`);
  expect(reply).toContain(`Files (PID ${pid} or an outside program may share the blame): 1 added (c).`);
  const list = await ok('list_changes');
  const undone = await ok('undo_change', { to: list.split('\n').at(-1).split(' ')[0] });
  for (const text of [list, undone]) expect(text).toContain('command `an outside program (or) while');
  expect(contentsOf(work)).toEqual({ '.git': '/', '.git/HEAD': expect.any(String), a: 'old\n', b: 'old\n' });
});

test('with no id, undo means the latest file tool, and the terminal lists both kinds', async (context) => {
  const { run, ok, read, space, close } = await startInProject(context, { a: 'old', b: 'old' });
  await ok('edit_block', edit('a', 'old', 'new'));
  const id = idIn(await run('rm b'));
  expect(await ok('list_changes')).toMatch(/^\w+ \S+ command `rm b`: deleted \S+\n.* edit_block: /);
  await ok('undo_change');
  await close();
  expect([read('a'), existsSync(space.path('b'))]).toEqual(['old', false]);
  expect((await runCli(space, ['undo', '--list'])).stdout).toContain(`${id} `);
  await runCli(space, ['undo', id]);
  expect(read('b')).toBe('old');
});

test('what is past a limit is said once, and named when it changes', async (context) => {
  const config = { checkpoints: { maxFileBytes: 10, maxFiles: 4 } };
  const { run, ok, read } = await startInProject(
    context,
    { big: 'x'.repeat(11), small: 'x', 'd/late': 'x' },
    { config },
  );
  expect(await run('true')).toMatch(
    /not cover d\/late: past checkpoints.maxFiles \(4\)\.\n.*not cover big: over checkpoints.maxFileBytes/,
  );
  const reply = await run('rm big; seq 100 > small');
  expect(reply).toContain('Files: 1 changed (small). Cannot be undone: big (over checkpoints.maxFileBytes).');
  await ok('undo_change', { id: idIn(reply) });
  expect(read('small')).toBe('x');
  expect(await run('true')).not.toContain('cover');
});

test('a project is found by cd or by a changed file, and the home folder is never one', async (context) => {
  const { run, ok, write, home, outside, stateDirectory, path } = await startInProject(context, { a: 'x' });
  write(`${home}/.git/HEAD`, '');
  expect(await run('echo x > f', { cwd: home })).not.toContain('Files');
  expect(existsSync(`${stateDirectory}/checkpoints`)).toBe(false);
  expect(await run('cd ../work && rm a', { cwd: home })).toContain(`1 removed (${path('a')})`);
  write(`${outside}/.git/HEAD`, '');
  await ok('write_file', { path: `${outside}/f`, content: 'x' });
  expect(await run(`rm ${outside}/f`, { cwd: home })).toContain('1 removed');
});

test('an allowed folder is a project, and its content is stored once, privately, in format 1', async (context) => {
  context.skip(process.platform === 'win32', 'uses a POSIX shell');
  const space = scratch();
  for (const name of ['a', 'b', 'node_modules/c']) space.write(name, name.length > 1 ? 'generated' : 'same');
  chmodSync(space.work, 0o755);
  const config = { allowedDirectories: [space.work], sandbox: { mode: 'off' }, checkpoints: PATIENT };
  for (const name of ['a', 'b']) {
    const { ok, close } = await startServer({ space, config });
    expect(await ok('start_process', { command: `rm ${name}`, timeout_ms: 60_000 })).toContain(`1 removed (${name})`);
    await close();
  }
  const store = `${space.stateDirectory}/checkpoints/v1`;
  const copies = Object.entries(stateOf(`${store}/${readdirSync(store)[0]}`)).filter(([name]) => name !== 'usage');
  expect(copies).toEqual([['0967115f2813a3541eaef77de9d9d5773f1c0c04314b0bbfe4ff3b3b1c55b5d5', [0o100600, 'same']]]);
});

test('with undo off there is no line and no copy', async (context) => {
  const { run, stateDirectory } = await startInProject(context, { a: 'x' }, { config: { history: { undo: false } } });
  expect(await run('rm a')).not.toContain('Files');
  expect(existsSync(`${stateDirectory}/checkpoints`)).toBe(false);
});

test('a command that cannot wait for its scan is warned only in a project', async (context) => {
  const config = { checkpoints: { maxWaitSeconds: 0 } };
  const { run, ok } = await startInProject(context, { a: 'x' }, { config });
  const outside = { command: 'echo 1', cwd: scratch().work, timeout_ms: 60_000 };
  const replies = await Promise.all(Array.from({ length: 10 }, () => ok('start_process', outside)));
  expect(replies.join()).not.toContain('undo');
  expect(await run('echo 1')).toContain('This began before the project had been scanned');
});

test('what a background job changed can be undone once it or the connection has ended', async (context) => {
  const space = scratch();
  const { run, ok, close } = await startInProject(context, { a: '1', b: '2' }, { space });
  const removeOnCue = async (name, then) => {
    const cue = `${space.home}/${name}.cue`;
    await run(`${untilFile(cue)}; rm ${name}; ${then}`, { timeout_ms: 1 });
    space.write(cue, '');
    await expect.poll(() => existsSync(space.path(name))).toBe(false);
  };
  await removeOnCue('a', 'exit');
  await expect.poll(() => ok('list_changes')).toContain(`deleted ${space.path('a')}`);
  await removeOnCue('b', 'sleep 600');
  await close();

  const next = await startServer({ space });
  for (const line of (await next.ok('list_changes')).split('\n'))
    await next.ok('undo_change', { id: line.split(' ')[0] });
  expect(contentsOf(space.work)).toMatchObject({ a: '1', b: '2' });
});

test('stored copies of format 1 are used as they are, and count towards the total', async (context) => {
  const space = scratch();
  const stores = `${space.stateDirectory}/checkpoints/v1`;
  const own = `${stores}/${createHash('sha256').update(space.work).digest('hex').slice(0, 16)}`;
  for (const store of [own, `${stores}/another`])
    cpSync(join(root, 'test/checkpoints/fixtures/store-v1'), store, { recursive: true });
  const stampOfCopy = () => statSync(`${own}/${readdirSync(own).sort()[0]}`).ctimeMs;
  const stamp = stampOfCopy();
  const config = { checkpoints: { maxTotalBytes: 3 } };
  const { run, ok } = await startInProject(context, { a: 'same' }, { space, config });
  await ok('undo_change', { id: idIn(await run('rm a')) });
  expect(contentsOf(space.work).a).toBe('same');
  expect(stampOfCopy()).toBe(stamp);
  await expect.poll(() => readdirSync(stores).map((name) => `${stores}/${name}`)).toEqual([own]);
});

test('the copies of a project that has not been used for maxDays are removed', async (context) => {
  const space = scratch();
  const stores = `${space.stateDirectory}/checkpoints/v1`;
  for (const [name, days] of [
    ['fresh', 1],
    ['stale', 3],
  ]) {
    const lastUse = new Date(Date.now() - days * 86_400_000);
    utimesSync(space.write(`${stores}/${name}/usage`, '4'), lastUse, lastUse);
  }
  const { run } = await startInProject(context, { a: 'a' }, { space, config: { checkpoints: { maxDays: 2 } } });
  await run('rm a');
  await expect.poll(() => existsSync(`${stores}/stale`)).toBe(false);
  expect(existsSync(`${stores}/fresh/usage`)).toBe(true);
});

test('tiny copies of former content count as a block each, and the change can still be undone', async (context) => {
  const files = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`f${n}`, `${n}\n`]));
  const { run, ok, space } = await startInProject(context, files, {
    config: { checkpoints: { maxProjectBytes: 4 * 10 * 4096 } },
  });
  const id = idIn(await run('for f in f*; do echo "more" >> $f; done'));
  const stores = `${space.stateDirectory}/checkpoints/v1`;
  const copies = () => readdirSync(`${stores}/${readdirSync(stores)[0]}`).filter((name) => name !== 'usage');
  await expect.poll(() => copies().length).toBe(50 + 10);
  await ok('undo_change', { id, paths: ['f0', 'f49'] });
  expect([space.read('f0'), space.read('f49')]).toEqual(['0\n', '49\n']);
});

test('an undo leaves a file that was moved in from a place that it does not cover', async (context) => {
  context.skip(process.platform !== 'linux', 'needs the birth times of Linux');
  const space = scratch();
  const download = space.write(`${space.outside}/download`, 'only copy');
  const { run, ok } = await startInProject(context, { '.gitignore': '.env', '.env': 'secret', a: '1' }, { space });
  await expect.poll(() => Date.now() - statSync(space.path('a')).birthtimeMs).toBeGreaterThan(200);
  const reply = await run(`mv .env env.txt; mkdir in; mv '${download}' in; mv a b; echo 2 >> b; echo 3 > c`);
  expect(reply).toContain('env.txt, in/download (moved from a place that undo does not cover)');
  await ok('undo_change', { id: idIn(reply) });
  expect(readdirSync(space.work).sort()).toEqual(['.git', '.gitignore', 'a', 'env.txt', 'in']);
  expect(contentsOf(space.work)).toMatchObject({ 'env.txt': 'secret', 'in/download': 'only copy' });
});

test('an undo that a later command stands in the way of names that command', async (context) => {
  const server = await startInProject(context, { 'a.txt': 'one\n', 'b.txt': 'b\n' });
  await server.ok('write_file', { path: 'a.txt', content: 'two\n', mode: 'rewrite' });
  const id = idIn(await server.run('echo three > a.txt'));
  await server.run('echo other > b.txt');
  expect(await server.fails('undo_change')).toMatch(new RegExp(`A later change: ${id} \\S+ command \`echo three`));
});
