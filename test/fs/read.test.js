import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bodyOf, startServer } from '../support/server.js';

const start = (config) => startServer({ config: { plugins: ['fs'], ...config } });
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join('');

test('the header says which lines came', async () => {
  const server = await start({ fileReadLineLimit: 2 });
  const path = server.write('a.txt', 'a\r\nb\r\nc\r\n');
  const read = (args) => server.ok('read_file', { path, ...args });
  expect(await read()).toBe('[Reading 2 lines from start (total: 3 lines, 1 remaining)]\n\na\nb');
  expect(await read({ length: 9 })).toBe('[Reading 3 lines from start (total: 3 lines, 0 remaining)]\n\na\nb\nc');
  expect(await read({ offset: 1, length: 1 })).toBe('[Reading 1 lines from line 1 (total: 3 lines, 1 remaining)]\n\nb');
  expect(await read({ offset: -2, length: 1 })).toBe('[Reading last 2 lines (total: 3 lines)]\n\nb\nc');
  expect(await read({ offset: 7 })).toBe('[Reading 0 lines from line 7 (total: 3 lines, 0 remaining)]\n\n');
  expect(await read({ length: 0 })).toBe('[Reading 0 lines from start (total: 3 lines, 3 remaining)]\n\n');
});

test('takes limit for length, values as text, and empty options', async () => {
  const server = await start();
  const path = server.write('a.txt', numbered(200));
  const result = await server.call('read_file', {
    path,
    limit: '3',
    isUrl: 'false',
    sheet: '',
    range: null,
    origin: 'ui',
  });
  expect(result.content).toEqual([
    { type: 'text', text: '[Reading 3 lines from start (total: 200 lines, 197 remaining)]\n\nline 0\nline 1\nline 2' },
  ]);
  expect(result.structuredContent).toBeUndefined();
});

test('a large file gives exact lines and no total', async () => {
  const server = await start();
  const path = server.write('big.log', numbered(1_200_000));
  expect(await server.ok('read_file', { path, offset: -2 })).toBe(
    '[Reading last 2 lines]\n\nline 1199998\nline 1199999',
  );
  expect(bodyOf(await server.ok('read_file', { path, offset: 250_000, length: 1 }))).toBe('line 250000');
});

test.for([0, -3])('following the advice from offset %i gives every character once', async (offset) => {
  const server = await start({ maxReplyBytes: 4000 });
  const lines = ['short', '語😀'.repeat(3000), 'last'];
  const path = server.write('a.txt', `${lines.join('\n')}\n`);
  let whole = '';
  for (let place = { offset }; place;) {
    const text = await server.ok('read_file', { path, ...place });
    expect(Buffer.byteLength(text)).toBeLessThan(4300);
    const next = /Continue with read_file offset: (-?\d+)(?:, column: (\d+))?/.exec(text);
    whole += bodyOf(text) + (next && !next[2] ? '\n' : '');
    place = next && { offset: next[1], column: next[2] };
  }
  expect(whole).toBe(lines.join('\n'));
});

test('names an encoding that is not UTF-8, and takes one', async () => {
  const server = await start();
  const notepad = server.write('notepad.txt', Buffer.from('\ufeffdéjà\r\n', 'utf16le'));
  expect(await server.ok('read_file', { path: notepad })).toMatch(/remaining\)\]\n\[Encoding: utf-16le\]\n\ndéjà$/);
  const russian = server.write('ru.txt', Buffer.from('e4e0', 'hex'));
  expect(bodyOf(await server.ok('read_file', { path: russian, encoding: 'windows-1251' }))).toBe('да');
});

test('says when it chose a look-alike name', async () => {
  const server = await start();
  server.write('Shot 1\u202fPM.txt', 'x');
  expect(await server.ok('read_file', { path: 'Shot 1 PM.txt' })).toContain('Shot 1<U+202F>PM.txt');
});

test('a missing file is an error; a folder and a binary file are explained', async () => {
  const server = await start();
  server.write('d/a.bin', Buffer.from([0, 1, 2, 0, 0, 0, 255, 7]));
  expect(await server.fails('read_file', { path: 'no.txt' })).toMatch(
    /^Error: ENOENT: no such file or directory, stat /,
  );
  expect(await server.ok('read_file', { path: 'd' })).toMatch(
    /^This is a directory, not a file\. .*\n\n\[FILE\] a\.bin$/,
  );
  expect(await server.ok('read_file', { path: 'd/a.bin' })).toMatch(/^Cannot read binary file as text: a\.bin\n\n/);
});

test('read_multiple_files reports each path, and goes on after a failure', async () => {
  const server = await start();
  server.write('b.txt', 'longer\n');
  server.write('a.txt', 'a\n');
  const { content, isError } = await server.call('read_multiple_files', { paths: ['b.txt', 'no.txt', 'a.txt'] });
  const header = '[Reading 1 lines from start (total: 1 lines, 0 remaining)]';
  expect(isError).toBe(false);
  expect(content.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^b\.txt: text\/plain \(text\)\nno\.txt: Error - ENOENT.*\na\.txt: text\/plain \(text\)$/),
    `\n--- b.txt contents: ---\n${header}\n\nlonger`,
    `\n--- a.txt contents: ---\n${header}\n\na`,
  ]);
});

test('read_multiple_files shares the reply so that a large file starves no other', async () => {
  const server = await start({ maxReplyBytes: 8000 });
  const paths = [server.write('big.txt', numbered(5000)), server.write('small.txt', 'whole\n')];
  const { content, text } = await server.call('read_multiple_files', { paths });
  expect(content[1].text).toContain('Continue with read_file offset:');
  expect(content[1].text.length).toBeGreaterThan(6000);
  expect(content[2].text).toMatch(/whole$/);
  expect(text.length).toBeLessThan(8500);
});

test('get_file_info gives the facts in order', async () => {
  const server = await start();
  const info = (path) => server.ok('get_file_info', { path });
  const time = expect.stringMatching(/^(created|modified|accessed): "\d{4}-.*Z"$/);
  expect((await info(server.write('a.txt', 'a\nb\n', { mode: 0o600 }))).split('\n')).toEqual([
    'size: 4',
    time,
    time,
    time,
    'isDirectory: false',
    'isFile: true',
    `permissions: ${process.platform === 'win32' ? 666 : 600}`,
    'fileType: text',
    'lineCount: 2',
    'lastLine: 1',
    'appendPosition: 2',
  ]);
  mkdirSync(server.path('d'));
  expect(await info('d')).toMatch(/isDirectory: true\n[^]*fileType: directory$/);
  expect(await info(server.write('a.bin', Buffer.from([0, 1, 2, 0, 0, 0, 255, 7])))).toMatch(/fileType: binary$/);
  expect(await server.fails('get_file_info', { path: 'no' })).toMatch(/^Error: ENOENT/);
});
