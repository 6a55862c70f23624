import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

async function withFiles(contents, config) {
  const server = await startServer({ config: { plugins: ['edit'], ...config } });
  server.writeAll(contents);
  return { ...server, all: () => Object.fromEntries(Object.keys(contents).map((name) => [name, server.read(name)])) };
}
const edit = (file_path, old_string, new_string, more) => ({ file_path, old_string, new_string, ...more });

test('edits run in order, and the answer is one diff for each file', async () => {
  const server = await withFiles({ a: 'one\ntwo\n', b: 'x y\n' });
  const edits = [edit('a', 'one', 'uno'), edit('b', ' y', ''), edit('./a', 'uno', 'eins')];
  expect(await server.ok('apply_edits', { edits: JSON.stringify(edits) })).toBe(
    'Successfully applied 3 edits to 2 files.\n\n' +
      '--- a\n+++ a\n@@ -1,2 +1,2 @@\n-one\n+eins\n two\n' +
      '--- b\n+++ b\n@@ -1,1 +1,1 @@\n-x y\n+x\n',
  );
  expect(server.all()).toEqual({ a: 'eins\ntwo\n', b: 'x\n' });
});

test('a failure changes nothing, and every failed edit is named', async () => {
  const before = { a: 'one\n', b: 'x\nx\n' };
  const server = await withFiles(before);
  const text = await server.fails('apply_edits', {
    edits: [edit('a', 'one', '1'), edit('b', 'x', 'y'), edit('a', 'two', '2')],
  });
  expect(text).toMatch(/^Error: No file was changed, since 2 edits failed/);
  expect(text).toContain('edits[1]: Expected 1 occurrences but found 2 in b');
  expect(text).toContain('edits[2]: Search content not found in a');
  expect(await server.fails('apply_edits', { edits: [edit('a', 'one', '1'), edit('no', 'x', 'y')] })).toContain(
    'edits[1]: ENOENT',
  );
  expect(server.all()).toEqual(before);
});

test('one refused path stops all, in a dry run too', async () => {
  const server = await withFiles({ a: '1', '.env': '1' }, { deniedPaths: ['**/.env'] });
  for (const dryRun of [true, false]) {
    expect(
      await server.fails('apply_edits', { edits: [edit('a', '1', '2'), edit('.env', '1', '2')], dryRun }),
    ).toContain('deniedPaths');
  }
  expect(server.all()).toEqual({ a: '1', '.env': '1' });
});

test("a dry run changes nothing, and git's reading of its diff gives what the real run does", async (context) => {
  const [git] = needs(context, 'git');
  const long = Array.from({ length: 60 }, (_, index) => `row ${index};\n`).join('');
  const before = { long, crlf: 'a\r\nb\r\n', bare: 'no newline', emptied: 'all\n' };
  const server = await withFiles(before);
  const edits = [
    edit('long', 'row 10;\n', ''),
    edit('long', 'row 50;', 'row 50;\nadded'),
    edit('crlf', 'a\n', 'a\nnew\n'),
    edit('bare', 'newline', 'end'),
    edit('emptied', 'all\n', ''),
  ];
  const text = await server.ok('apply_edits', { edits, dry_run: 'true' });
  expect(text).toMatch(/^Dry run: would apply 5 edits to 4 files\. Nothing was changed\./);
  expect(text).toContain('@@ -8,7 +8,6 @@');
  expect(server.all()).toEqual(before);

  const copy = scratch();
  copy.writeAll(before);
  execFileSync(git, ['apply', '-p0', '--whitespace=nowarn'], { cwd: copy.work, env: copy.env, input: text });
  await server.ok('apply_edits', { edits });
  expect(server.all()).toEqual(Object.fromEntries(Object.keys(before).map((name) => [name, copy.read(name)])));
});

test('a long diff is cut, and says that the edits are not', async () => {
  const server = await withFiles({ a: 'old and some more text\n'.repeat(200) }, { maxReplyBytes: 4000 });
  const text = await server.ok('apply_edits', { edits: [edit('a', 'old', 'new', { expected_replacements: 200 })] });
  expect(text).toMatch(/\n\[Only the diff is cut here.*\]$/);
  expect(server.read('a')).not.toContain('old');
});

test('batches that name files in opposite orders all finish', async () => {
  const server = await withFiles({ a: '.', b: '.' });
  const batch = (...names) => server.ok('apply_edits', { edits: names.map((name) => edit(name, '.', 'x.')) });
  await Promise.all([batch('a', 'b'), batch('b', 'a'), batch('a', 'b'), batch('b', 'a')]);
  expect(server.all()).toEqual({ a: 'xxxx.', b: 'xxxx.' });
});

test('replace_all takes every occurrence, and counts stand in for the diff', async () => {
  const server = await withFiles({ a: 'x x\nx\n', b: 'x\n' });
  const edits = [edit('a', 'x', 'y', { replace_all: true }), edit('b', 'x', 'y', { replace_all: true })];
  expect(await server.ok('apply_edits', { edits, output: 'counts' })).toBe(
    'Successfully applied 2 edits to 2 files.\n\na: 3\nb: 1',
  );
  expect(await server.fails('edit_block', edit('a', 'x', 'z', { replace_all: true }))).toContain('not found');
  expect(
    await server.fails('edit_block', edit('a', 'y', 'z', { replace_all: true, expected_replacements: 2 })),
  ).toContain('found 3');
  expect(await server.ok('edit_block', edit('a', 'y', 'z', { replace_all: true }))).toContain('Replaced 3 occurrences');
  expect(server.all()).toEqual({ a: 'z z\nz\n', b: 'y\n' });
});

test('two edits at the ends of 30 MB get their diff within a small heap', async () => {
  const server = await startServer({
    config: { plugins: ['edit'] },
    env: { NODE_OPTIONS: '--max-old-space-size=200' },
  });
  server.write('big.csv', `first\n${'1,2,3\n'.repeat(5_000_000)}last\n`);
  const text = await server.ok('apply_edits', { edits: [edit('big.csv', 'first', 'a'), edit('big.csv', 'last', 'z')] });
  expect(text).toMatch(/@@ -1,4 \+1,4 @@\n-first\n\+a\n[^@]*@@ -4999999,4 \+4999999,4 @@[^@]*-last\n\+z\n$/);
});
