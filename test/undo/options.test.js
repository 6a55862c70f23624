import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { contentsOf, edit } from '../files/support.js';
import { startServer } from '../support/server.js';

const redoOf = (reply) => Object.fromEntries([/To redo: undo_change (id|to): (\w+)/.exec(reply).slice(1)]);
const latestId = async (ok) => (await ok('list_changes')).split(' ')[0];

test('a forced undo of any change can be undone, and then nothing is lost', async () => {
  const { ok, fails, write, work, path } = await startServer();
  for (const [tool, args, meddle] of [
    ['edit_block', edit('a', 'old', 'new'), () => write('a', 'mine')],
    ['edit_block', edit('d/b', 'old', 'new'), () => rmSync(path('d'), { recursive: true })],
    ['edit_block', edit('a', 'old', 'new'), () => [rmSync(path('a')), write('a/mine', 'mine')]],
    ['write_file', { path: 'n/f', content: 'new' }, () => write('n/f', 'mine')],
    ['write_file', { path: 'a', content: '+', mode: 'append' }, () => appendFileSync(path('a'), 'mine')],
    ['move_file', { source: 'a', destination: 'n' }, () => write('a', 'mine')],
    ['copy_file', { source: 'a', destination: 'd/b', overwrite: true }, () => write('d/b', 'mine')],
    ['delete_file', { path: 'd' }, () => mkdirSync(path('d'))],
    ['create_directory', { path: 'n' }, () => write('n/mine', 'mine')],
  ]) {
    for (const name of ['a', 'd', 'n']) rmSync(path(name), { recursive: true, force: true });
    for (const name of ['a', 'd/b']) write(name, 'old');
    const before = contentsOf(work);
    await ok(tool, args);
    meddle();
    const meddled = contentsOf(work);
    expect(await fails('undo_change')).toMatch(/force: true.*paths to undo only other files\.$/);
    const reply = await ok('undo_change', { force: true });
    expect([reply, contentsOf(work)]).toEqual([expect.stringContaining('overrode later changes'), before]);
    const redone = await ok('undo_change', redoOf(reply));
    expect(contentsOf(work)).toEqual(meddled);
    await ok('undo_change', redoOf(redone));
    expect(contentsOf(work)).toEqual(before);
  }
});

test('paths undoes a part and leaves the rest on record, and dryRun only shows the diff', async () => {
  const { ok, fails, write, work, path } = await startServer();
  for (const name of ['a', 'd/b']) write(name, 'same\nold\n');
  await ok('apply_edits', { edits: [edit('a', 'old', 'new'), edit('d/b', 'old', 'new')] });
  const changed = contentsOf(work);
  expect(await ok('undo_change', { dryRun: true, paths: ['a'] })).toMatch(
    new RegExp(`Nothing was changed.\nWould restore ${path('a')}\n@@ -1,2 \\+1,2 @@\n same\n-new\n\\+old$`),
  );
  expect(await ok('undo_change', { dry_run: true, path: 'a' })).toMatch(/^Dry run.*\nWould restore .*\n@@[^/]*$/);
  expect(await fails('undo_change', { paths: ['other'] })).toContain('did not touch other');
  expect(contentsOf(work)).toEqual(changed);
  await ok('undo_change', { paths: ['d'] });
  expect(contentsOf(work)).toEqual({ ...changed, 'd/b': 'same\nold\n' });
  write('d/b', 'mine');
  await ok('undo_change');
  expect(contentsOf(work)).toEqual({ a: 'same\nold\n', d: '/', 'd/b': 'mine' });
});

test('to undoes everything since a point, after checking first, and can be redone', async () => {
  const { ok, fails, write, work } = await startServer();
  write('a', '1');
  write('b', '1');
  await ok('edit_block', edit('b', '1', '2'));
  const to = await latestId(ok);
  await ok('edit_block', edit('a', '1', '2'));
  await ok('write_file', { path: 'slip', content: 'x' });
  await ok('undo_change');
  await ok('move_file', { source: 'a', destination: 'c' });
  await ok('edit_block', edit('c', '2', '3'));
  write('b', 'mine');
  expect(await fails('undo_change', { to })).toContain('Nothing was undone');
  write('b', '2');
  expect(contentsOf(work)).toEqual({ b: '2', c: '3' });

  const reply = await ok('undo_change', { to });
  expect(contentsOf(work)).toEqual({ a: '1', b: '1' });
  await ok('undo_change', redoOf(reply));
  expect(contentsOf(work)).toEqual({ b: '2', c: '3' });
});

test("an earlier connection's changes are listed as such, within this one's limits, and undone by id only", async () => {
  const first = await startServer();
  for (const path of ['f', 'secret']) await first.ok('write_file', { path, content: 'x' });
  await first.close();
  const { ok, fails, work } = await startServer({ space: first.space, config: { deniedPaths: ['**/secret'] } });
  expect(await ok('list_changes')).toMatch(/^\w+ \S+ write_file: created \S+\/f \[earlier connection\]$/);
  const id = await latestId(ok);
  expect(await fails('undo_change')).toContain('need an id');
  expect(await fails('undo_change', { to: id })).toContain('only by its id');
  await ok('undo_change', { id });
  expect(contentsOf(work)).toEqual({ secret: 'x' });
});
