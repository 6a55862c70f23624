import { existsSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { shoutPlugin } from '../support/shout-format.js';

const start = (config) => startServer({ config: { plugins: ['fs', 'history'], ...config } });
const numbered = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('');

test('line counts from 1, and lineNumbers says which lines they are', async () => {
  const server = await start();
  const path = server.write('a', 'one\n  two\nthree\n');
  const read = (args) => server.ok('read_file', { path, ...args });
  expect(await read({ line: 2, length: 1 })).toBe(
    '[Reading 1 lines from line 2 (total: 3 lines, 1 remaining)]\n\n  two',
  );
  expect(await read({ line: 2, lineNumbers: true })).toMatch(/\n\n2: {2}two\n3:three$/);
  expect(await read({ offset: -1, lineNumbers: true })).toMatch(/\n\n3:three$/);
  expect(await read({ offset: -9, lineNumbers: true })).toContain('\n\n1:one\n');
  expect(await server.fails('read_file', { path, line: 1, offset: 2 })).toContain('either line or offset');
});

test('numbered pages stay within the limit and lose no line', async () => {
  const server = await start({ maxReplyBytes: 4000 });
  const path = server.write(
    'a',
    numbered(1000, () => 'x'),
  );
  let seen = '';
  for (let line = 1; line;) {
    const [head, body] = (await server.ok('read_file', { path, line, lineNumbers: true })).split('\n\n');
    expect(body.length).toBeLessThanOrEqual(4000);
    seen += `${body}\n`;
    line = /Continue with read_file line: (\d+)/.exec(head)?.[1];
  }
  expect(seen).toBe(numbered(1000, (number) => `${number}:x`));
});

test('a listing gives sizes and times, and sorts by them', async () => {
  const server = await start();
  for (const [name, content, day] of [
    ['a', '1', 2],
    ['b', '123', 1],
    ['c/d', '12', 3],
  ]) {
    const time = new Date(`2020-01-0${day}T10:30Z`);
    utimesSync(server.write(name, content), time, time);
  }
  const list = (args) => server.ok('list_directory', { path: '.', ...args });
  expect(await list({ details: true })).toContain('[FILE] c/d (2 bytes, 2020-01-03 10:30Z)');
  expect(await list({ sort: 'size', depth: 1 })).toMatch(/^\[FILE\] b .*\n\[FILE\] a .*\n\[DIR\] c /);
  expect(await list({ sort: 'modified', depth: 1, offset: 1 })).toMatch(/^\[FILE\] a .*\n\[FILE\] b .*$/);
});

test('move_files makes all of the moves or none, with one undo', async () => {
  const server = await start();
  for (const name of ['a', 'b', 'taken']) server.write(name, name);
  const moves = [
    { source: 'a', destination: 'x/y/a' },
    { source: 'b', destination: 'z/b' },
  ];
  expect(await server.fails('move_files', { moves: [moves[0], { source: 'b', destination: 'taken' }] })).toContain(
    'taken',
  );
  expect(existsSync(server.path('x'))).toBe(false);
  expect(await server.ok('move_files', { moves })).toMatch(/^Successfully moved 2 items\./);
  expect([server.read('x/y/a'), server.read('z/b')]).toEqual(['a', 'b']);
  await server.ok('undo_change');
  expect([server.read('a'), server.read('b'), existsSync(server.path('x'))]).toEqual(['a', 'b', false]);
});

test('move_files takes a folder to move into, and globs, of which the first to match wins', async () => {
  const server = await start();
  for (const name of ['a.pdf', 'B.PDF', 'kept.pdf', 'c.txt', '.hidden', 'sub/d.pdf']) server.write(`in/${name}`, '');
  const into = (source, destination) => ({ source, destination });
  const moves = [
    into('in/kept.pdf', 'kept/'),
    into('in/*.pdf', 'papers/'),
    into('in/*.mp3', 'music/'),
    into('in/*', 'in/other/'),
  ];
  expect(await server.ok('move_files', { moves })).toContain('4 items.\nin/*.pdf: 2\nin/*.mp3: 0\nin/*: 1\n');
  const expected = ['kept/kept.pdf', 'papers/a.pdf', 'papers/B.PDF', 'in/other/c.txt', 'in/.hidden', 'in/sub/d.pdf'];
  expect(expected.filter((name) => !existsSync(server.path(name)))).toEqual([]);
  expect(await server.fails('move_files', { moves: [into('papers/*.pdf', 'x')] })).toContain('with a slash');
  expect(await server.fails('move_files', { moves: [into('in/*.pdf', 'x/')] })).toContain('No file matches');
  expect(await server.fails('move_files', { moves: [into('in/**/*.pdf', 'x/')] })).toContain('only the last name');
});

test('a rewrite that leaves a placeholder for lost lines gets a warning', async () => {
  const server = await start();
  const whole = numbered(300, (number) => `function f${number}() {}`);
  const rewrite = (content, before = whole) =>
    server.ok('write_file', { path: server.write('a.js', before), content, mode: 'rewrite' });
  for (const comment of [
    '// rest unchanged',
    '# ... existing code ...',
    '// ...',
    '<!-- Rest of the file -->',
    '{/* other handlers remain the same */}',
  ]) {
    expect(await rewrite(`function f1() {}\n${comment}\n`), comment).toMatch(
      /Warning: line 2 .* 299 earlier lines are gone/,
    );
  }
  expect(await rewrite('function f1() {}\n')).not.toContain('placeholder');
  expect(await rewrite(`${whole}// the rest is unchanged\n`)).not.toContain('placeholder');
  expect(await rewrite('// rest unchanged\n', `// rest unchanged\n${whole}`)).not.toContain('placeholder');
});

test('descriptions speak only of what is loaded', async () => {
  const listed = async (plugins, space) =>
    JSON.stringify(await (await startServer({ space, config: { plugins } })).client.listTools());
  const documents = /pdf|excel|xlsx|docx|sheet|image|document/i;
  expect(await listed(['fs'])).not.toMatch(new RegExp(`${documents.source}|edit_block`, 'i'));
  expect(await listed(['search', 'edit'])).not.toMatch(new RegExp(`${documents.source}|read_file|write_file`, 'i'));
  const space = scratch();
  const withShout = await listed(['fs', 'edit', shoutPlugin(space)], space);
  expect(withShout).toMatch(/Also reads shout, echo[^]*use edit_block/);
  expect(withShout).not.toMatch(/pdf|excel|xlsx|docx/i);
});

test('read_multiple_files keeps its images within what the client takes, and names those left out', async () => {
  const space = scratch();
  const source = `export default { name: 'blot', version: '1.0.0', apiVersion: '1.0', provides: [{
    token: { id: 'deskhand.formats', scope: 'client', many: true },
    create: () => ({ name: 'blot', extensions: ['.blot'], maxBytes: 9, load: async () => ({
      read: async () => ({ summary: 'a blot', content: [{ type: 'image', mimeType: 'image/png', data: 'A'.repeat(400_000) }] }),
    }) }),
  }] };`;
  const plugins = ['fs', space.write(`${space.outside}/blot.mjs`, source)];
  const server = await startServer({ space, config: { plugins }, clientName: 'claude-ai' });
  const paths = ['a.blot', 'b.blot', 'c.blot'].map((name) => space.write(name, ''));
  const { content, text } = await server.call('read_multiple_files', { paths });
  expect(content.filter(({ type }) => type === 'image')).toHaveLength(2);
  expect(text).toContain('c.blot: Error - no room for more images; use read_file');
});
