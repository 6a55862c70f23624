import { expect, test } from 'vitest';
import { idIn, shell, start, stateOf } from './support.js';

const TREE = 'touch pyproject.toml; mkdir -p d/s; echo 1 >d/a; echo 2 >d/s/b; echo f >f; chmod 750 d/s; chmod 775 d';

test.for(['mv d old; echo x >d', 'mv d old; mv f d', 'mv d tmp; mv f d; mv tmp f', 'mv d old; ln -s old d'])(
  'a folder whose name something else has taken comes back, and goes again: %s',
  async (line, context) => {
    const server = await start(context);
    shell(server, TREE);
    const before = stateOf(server);
    const reply = await server.run(line);
    const after = stateOf(server);

    const undone = await server.undo(reply);
    expect(stateOf(server)).toEqual(before);
    await server.undo(undone);
    expect(stateOf(server)).toEqual(after);
  },
);

test.for([
  ['by a command', (server, line) => server.run(line)],
  ['by the person', shell],
])('a folder gets its group its rights back, although it was touched %s before', async ([, touch], context) => {
  const server = await start(context);
  shell(server, TREE);
  // A program that may write anything has the whole project read.
  await server.run('./tool || true');
  await touch(server, 'touch d d/s d/s/c');
  const before = stateOf(server);

  expect(await server.undo(await server.run('rm -r d'))).not.toContain('fewer rights');
  expect(stateOf(server)).toEqual(before);
});

const PACKAGES = `touch pyproject.toml
  for n in d e; do mkdir -p $n/node_modules; echo $n >$n/a; echo $n >$n/node_modules/x; done`;

test.for([
  'mv d t; mv e d; mv t e',
  'mv d old; mv e d',
  'mv d/node_modules old && mv e d/node_modules',
  'mv d/node_modules t && mv e d/node_modules && mv t e',
  'mv e node_modules',
])('node_modules goes back with its folder: %s', async (line, context) => {
  const server = await start(context);
  shell(server, PACKAGES);
  await server.run('./tool || true');
  const before = stateOf(server);
  const reply = await server.run(line);
  const after = stateOf(server);

  expect(reply).not.toMatch(/not kept|force/);
  const undone = await server.undo(reply);
  expect(stateOf(server)).toEqual(before);
  await server.undo(undone);
  expect(stateOf(server)).toEqual(after);
});

test.for([
  'mv e node_modules; rm node_modules/a',
  'rm -r e; mv d/node_modules e',
  'rm -r d/node_modules; mv e d/node_modules; echo x >d/node_modules/a',
  'rm -r d; mv e d; echo x >>d/a',
])('a file that is lost around the move of a folder comes back: %s', async (line, context) => {
  const server = await start(context);
  shell(server, PACKAGES);
  await server.undo(await server.run(line));
  expect(server.read('e/a')).toBe('e\n');
});

test('files that were moved into a cache come back after that was removed', async (context) => {
  const server = await start(context);
  shell(server, TREE);
  const before = stateOf(server);
  const moved = await server.run('mv d .cache');
  await server.run('rm -r .cache');
  await server.undo(moved);
  expect(stateOf(server)).toEqual(before);
});

test('a redo does not say that a folder stays which it moves away', async (context) => {
  const server = await start(context);
  shell(server, `${TREE}; mkdir .cache`);
  const reply = await server.run('mv d .cache/; echo x >.cache/d/a');
  const after = stateOf(server);
  expect(await server.undo(await server.undo(reply))).not.toContain('stays');
  expect(stateOf(server)).toEqual(after);
});

test('a node_modules that another replaced is named, and one that was made anew blocks no undo', async (context) => {
  const server = await start(context);
  shell(server, PACKAGES);
  await server.run('./tool || true');
  await server.undo(await server.run('mv e/node_modules old; mkdir -p e/node_modules/y; echo new >e/a'));
  expect(server.read('e/a')).toBe('e\n');

  const reply = await server.run('rm -r e; mv d e');
  expect(reply).toMatch(/not kept.*: e\/node_modules/);
  await server.undo(reply);
  expect(['d/a', 'e/a', 'd/node_modules/x'].map(server.read)).toEqual(['d\n', 'e\n', 'd\n']);
});

test.for([
  ['mv d old; ln -s old d', 'echo more >>old/a'],
  ['mv d old; echo x >d', 'mv old t; echo v >old'],
  ['mv f d/a', 'rm d/a; mkdir d/a'],
  ['mv d node_modules', 'mv node_modules off', 'mv off node_modules'],
  ['mv d old; echo x >d', 'mv old/s t', 'mv t old/u'],
])('commands that reuse names are undone and redone together: %s, then %s', async (lines, context) => {
  const server = await start(context);
  shell(server, TREE);
  const before = stateOf(server);
  const ids = [];
  for (const line of lines) ids.push(idIn(await server.run(line)));
  const after = stateOf(server);

  const undone = await server.ok('undo_change', { to: ids[0] });
  expect(stateOf(server)).toEqual(before);
  await server.ok('undo_change', { to: /undo_change to: (\w+)/.exec(undone)[1] });
  expect(stateOf(server)).toEqual(after);
});
