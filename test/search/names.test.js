import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hitsOf, searching } from './support.js';

const TREE = {
  'package.json': '',
  'a/package.json': '',
  'a/b/package.json': '',
  'a/my-package.json': '',
  'src/App.ts': '',
  'src/app.test.js': '',
  'src/pages/[id].tsx': '',
  'src/cafe\u0301.md': '',
};

test.for([
  ['package.json', {}, ['a/b/package.json', 'a/package.json', 'package.json']],
  ['my-pack', {}, ['a/my-package.json']],
  ['app', {}, ['src/App.ts', 'src/app.test.js']],
  ['App', { ignoreCase: false }, ['src/App.ts']],
  ['*.{ts,js}', {}, ['src/App.ts', 'src/app.test.js']],
  ['a/**/package.json', {}, ['a/b/package.json', 'a/package.json']],
  ['b/package', {}, ['a/b/package.json']],
  ['[id].tsx', {}, ['src/pages/[id].tsx']],
  ['caf\u00e9', {}, ['src/cafe\u0301.md']],
  ['app', { filePattern: '*.js|*.md' }, ['src/app.test.js']],
  ['package', { filePattern: '!a' }, ['package.json']],
  ['*.ts|*.md', {}, ['src/App.ts', 'src/cafe\u0301.md']],
  ['./src/App.ts', {}, ['src/App.ts']],
  ['pages', {}, ['src/pages/']],
  ['?', { searchType: 'folders' }, ['a/', 'a/b/']],
  ['p.ckage', {}, []],
])('finds the names for %s with %j', async ([pattern, args, expected]) => {
  const server = await searching(TREE);
  expect(hitsOf(await server.names(pattern, args))).toEqual(expected);
});

test('says so when earlyTermination stopped it at the first of several', async () => {
  const server = await searching(TREE);
  const text = await server.names('package.json', { earlyTermination: true });
  expect(hitsOf(text)).toHaveLength(1);
  expect(text).toMatch(/Stopped at the first hit \(earlyTermination\): there may be more\.$/);
});

test.skipIf(process.platform !== 'linux')('shows odd names on one row each', async () => {
  const server = await searching({ 'odd\n📁 forged': 'needle', '-odd': 'needle', 'odd:1:2': 'needle' });
  writeFileSync(Buffer.concat([Buffer.from(server.path('odd')), Buffer.from([0xe9])]), 'needle');
  const names = ['-odd', 'odd:1:2', 'odd\\n📁 forged', 'odd\ufffd'];
  expect(hitsOf(await server.names('odd'))).toEqual(names);
  expect(hitsOf(await server.content('needle'))).toEqual(names.map((name) => `${name}:1 - needle`));
});

test('survives a glob that would make a regular expression backtrack', async () => {
  const server = await searching({ ['a'.repeat(200)]: '' });
  expect(await server.names(`${'*a'.repeat(30)}*b`)).toContain('No matches found.');
});

test('finds empty folders but not ignored ones, and names folders beside the files that match', async () => {
  const server = await searching({ '.ignore': 'dist', 'dist/auth/x': '', 'auth/a': '', 'auth.md': '' });
  mkdirSync(server.path('new/empty/auth'), { recursive: true });
  expect(hitsOf(await server.names('auth', { searchType: 'folders' }))).toEqual(['auth/', 'new/empty/auth/']);
  expect(await server.names('auth')).toMatch(/1 match\n[^]*Folders that match too: auth\/, new/);
});
