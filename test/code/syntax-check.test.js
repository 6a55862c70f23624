import { expect, test } from 'vitest';
import { startServer } from '../support/server.js';
import { SAMPLES } from './samples.js';

const DATA = {
  'package.json': { text: '{\n  "a": 1\n}\n', damage: ['1\n', '1,\n', 2] },
  'a.yml': { text: 'on: ${{ x }}\nb:\n  c: 1\n', damage: ['c: 1', 'c: 1: 2', 3] },
  'a.toml': { text: '[a]\nb = 1\nc = 9007199254740993\n', damage: ['b = 1', 'b = ', 2] },
};
const edit = (server, file_path, old_string, new_string) =>
  server.ok('edit_block', { file_path, old_string, new_string });
const save = (server, path, content, mode = 'rewrite') => server.ok('write_file', { path, content, mode });

test('in each language a valid save is quiet, and a breaking edit is made and located', async () => {
  const server = await startServer();
  for (const [path, { text, damage }] of Object.entries({ ...SAMPLES, ...DATA })) {
    expect.soft(await save(server, path, text), path).not.toMatch(/syntax/i);
    if (!damage) continue;
    const [good, bad, line] = damage;
    expect.soft(await edit(server, path, good, bad)).toContain(`syntax error at ${server.path(path)}:${line}:`);
    expect(server.read(path)).toContain(bad);
  }
});

test('an error that was there is not reported again, wherever it moves, but a further one is', async () => {
  const server = await startServer();
  server.write('a.ts', 'const a = = 1;\nconst b = 2;\nconst c = 3;\n');
  expect(await edit(server, 'a.ts', 'const a', '// note\nconst a')).not.toMatch(/syntax/i);
  expect(await edit(server, 'a.ts', 'const a', 'const z')).not.toMatch(/syntax/i);
  expect(await edit(server, 'a.ts', '= 3', '= (3')).toMatch(/a\.ts:4:\d+: missing "\)"\n {2}const c = \(3;$/);
});

test('a batch names each broken file, an append is checked, and an undo is not', async () => {
  const server = await startServer();
  const names = ['a.json', 'b.json', 'c.json'];
  for (const name of names) server.write(name, '[1]');
  const edits = names.map((file_path) => ({
    file_path,
    old_string: '1',
    new_string: file_path === 'b.json' ? '2' : '1 1',
  }));
  const reply = await server.ok('apply_edits', { edits });
  expect([...reply.matchAll(/syntax error at .*(\w\.json)/g)].map(([, name]) => name)).toEqual(['a.json', 'c.json']);
  expect(await save(server, 'b.json', '[3]', 'append')).toContain('syntax error');
  await save(server, 'b.json', '[]');
  expect(await server.ok('undo_change')).not.toMatch(/syntax/i);
});

test('wrong indentation in Python is an error', async () => {
  const server = await startServer();
  const valid = 'def f(a):\n    b = 1; c = \\\n      2\n# note\n    if a: return b\n    return c\n';
  const forms = [
    ['    return c', '      return c', 6],
    ['    return c', '  return c', 6],
    [': return b', ':', 5],
  ];
  for (const [good, bad, line] of forms) {
    expect(await save(server, 'a.py', valid)).not.toMatch(/syntax/i);
    expect(await edit(server, 'a.py', good, bad)).toMatch(new RegExp(`a\\.py:${line}:\\d+: .*indent`));
  }
});

test('dialects are not errors', async () => {
  const server = await startServer();
  expect(await save(server, 'a.d.ts', 'export interface A<out T> {}\nexport const a: import("b").C<1>;')).not.toMatch(
    /syntax/i,
  );
  expect(await save(server, 'flow.js', 'export const a = (b: number) => <i>{b}</i>;')).not.toMatch(/syntax/i);
  expect(await save(server, 'a.rs', 'fn a() { let b = try!(c()); d!(~); }')).not.toMatch(/syntax/i);
  const commented = '{\n  // why\n  "a": 1,\n}\n';
  server.write('own.json', commented);
  expect(await edit(server, 'own.json', '"a": 1,', '// more\n"b": 2,')).not.toMatch(/syntax/i);
  expect(await save(server, 'tsconfig.json', commented)).not.toMatch(/syntax/i);
  expect(await save(server, 'plain.json', commented)).toContain('plain JSON has no comments');
  expect(await save(server, 'chart.yaml', '{{- if .Values.a }}\na: 1\n{{- end }}\n')).not.toMatch(/syntax/i);
  expect(await save(server, 'a.sh', '#!/bin/zsh\nfor x (a b) print $x\n')).not.toMatch(/syntax/i);
});

test('a file that is too large is saved and named, and the check can be turned off', async () => {
  const server = await startServer();
  expect(await save(server, 'big.js', '(\n'.repeat(300_000))).toMatch(/Syntax not checked: .*big\.js \(over 500 KB\)/);
  await server.ok('set_config_value', { key: 'code.checkSyntax', value: false });
  expect(await save(server, 'a.js', '(')).not.toMatch(/syntax/i);
});
