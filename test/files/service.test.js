import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { contentsOf, edit } from './support.js';

const rewrite = (content) => ({ path: 'f', mode: 'rewrite', content });

test('a rewrite says which outside lines it replaced, even after an edit in between', async () => {
  const { ok, write, read, path } = await startServer();
  write('f', 'one\ntwo\n');
  await ok('read_file', { path: 'f' });
  appendFileSync(path('f'), 'theirs\n');
  await ok('edit_block', edit('f', 'one', '1'));
  const reply = await ok('write_file', rewrite('1\n2\n'));
  expect(reply).toMatch(/replaced 1 line written since:\n {2}3: theirs\nTo bring that back: undo_change id: \w+/);
  await ok('undo_change', { id: /id: (\w+)/.exec(reply)[1] });
  expect(read('f')).toBe('1\ntwo\ntheirs\n');

  await ok('read_file', { path: 'f' });
  expect(await ok('write_file', rewrite('mine\nunwanted\n'))).not.toContain('Warning');
  write('f', 'mine\n');
  expect(await ok('write_file', rewrite('mine\nunwanted\nmore\n'))).toContain('the removal of 1 line:\n  2: unwanted');
});

test('a setting refuses such a rewrite until the file has been read again', async () => {
  const { ok, fails, write, read } = await startServer({ config: { 'file-io': { outsideChanges: 'refuse' } } });
  await ok('write_file', rewrite('mine\n'));
  write('f', 'mine\ntheirs\n');
  expect(await fails('write_file', rewrite('new\n'))).toMatch(/nothing was written[^]*2: theirs/);
  expect(read('f')).toBe('mine\ntheirs\n');
  await ok('read_file', { path: 'f' });
  await ok('write_file', rewrite('new\n'));
});

test('an outside line counts as read only once a page has shown it, also after a move', async () => {
  const { ok, fails, write } = await startServer({ config: { 'file-io': { outsideChanges: 'refuse' } } });
  write('old/a', 'one\ntwo\n');
  await ok('read_file', { path: 'old/a' });
  write('old/a', 'one\ntheirs\ntwo\n');
  await ok('move_file', { source: 'old', destination: 'new' });
  await ok('move_files', { moves: [{ source: 'new/a', destination: 'f' }] });
  await ok('move_file', { source: 'f', destination: 'undone' });
  await ok('undo_change');
  for (const part of [{ length: 1 }, { offset: -1 }, { line: 500 }]) {
    await ok('read_file', { path: 'f', ...part });
    expect(await fails('write_file', rewrite('1\n2\n'))).toContain('2: theirs');
  }
  await ok('read_file', { path: 'f', line: 2, length: 1 });
  await ok('write_file', rewrite('1\n2\n'));
});

test("a missing file's error suggests near names, but no denied one", async () => {
  const { fails, write, path } = await startServer({ config: { deniedPaths: ['**/secret.txt'] } });
  for (const name of ['src/index.ts', 'README.md', 'secret.txt']) write(name, '');
  for (const [wrong, right] of [
    ['src/index.js', 'src/index.ts'],
    ['scr/index.ts', 'src/index.ts'],
    ['readme.md', 'README.md'],
  ]) {
    expect(await fails('get_file_info', { path: wrong })).toContain(`Did you mean ${path(right)}?`);
  }
  for (const wrong of ['secrets.txt', 'unrelated'])
    expect(await fails('get_file_info', { path: wrong })).not.toContain('Did you');
});

test('many moves are one change, all or none, and may swap names', async () => {
  const space = scratch();
  const mover = writePlugin(
    space,
    'mover',
    `tools: [tool('move', (_, { files }, call) => files.moveAll(moves(), call).then(String), { deps: { files: api.Files } })]`,
    `import { readFileSync } from 'node:fs';
    const moves = () => JSON.parse(readFileSync('../moves')).map(([source, destination]) => ({ source, destination }));`,
  );
  const { call, ok, write, work } = await startServer({ space, config: { extraPlugins: [mover] } });
  const move = async (...pairs) => {
    write('../moves', JSON.stringify(pairs.map((pair) => pair.split('>'))));
    return (await call('move')).text;
  };
  for (const name of ['a', 'b', 'c', 'd', 'dir/f']) write(name, name);
  const before = contentsOf(work);
  expect(await move('a>new/a', 'b>c')).toContain('c already exists');
  expect(await move('a>x', 'b>x')).toContain('destination of two moves');
  expect(await move('dir>x', 'a>dir/a')).toContain('inside the other');
  expect(await move('a>new/a', 'missing>x')).toContain('ENOENT');
  expect(contentsOf(work)).toEqual(before);

  await move('a>b', 'b>a', 'c>d', 'd>new/d');
  const after = { a: 'b', b: 'a', d: 'c', dir: '/', 'dir/f': 'dir/f', new: '/', 'new/d': 'd' };
  expect(contentsOf(work)).toEqual(after);
  const undone = await ok('undo_change');
  expect(contentsOf(work)).toEqual(before);
  await ok('undo_change', { id: /id: (\w+)/.exec(undone)[1] });
  expect(contentsOf(work)).toEqual(after);
});
