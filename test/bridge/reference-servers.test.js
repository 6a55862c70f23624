import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/workspace.js';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { runCli, startServer } from '../support/server.js';

const reference = (name, args = [], more = {}) => ({
  command: process.execPath,
  args: [join(root, 'node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
  ...more,
});
const toolsOf = async ({ client }) =>
  Object.fromEntries((await client.listTools()).tools.map((own) => [own.name, own]));

test('both reference servers work side by side, under disabledTools and the audit log', async () => {
  const space = scratch();
  const servers = {
    files: reference('server-filesystem', [space.work]),
    memory: reference('server-memory', [], { env: { MEMORY_FILE_PATH: space.path('secret-name.jsonl') } }),
  };
  const config = { plugins: ['config', 'history', 'bridge'], disabledTools: ['files_move_file'], bridge: { servers } };
  const server = await startServer({ space, config });
  await server.ok('files_write_file', { path: space.path('a.txt'), content: 'one\ntwo' });
  expect(await server.ok('files_read_text_file', { path: space.path('a.txt'), head: '1' })).toBe('one');
  expect(await server.fails('files_read_text_file', { path: space.path('absent') })).toContain('ENOENT');
  await server.ok('memory_create_entities', { entities: [{ name: 'Ada', entityType: 'cat', observations: [] }] });
  expect(space.read('secret-name.jsonl')).toContain('Ada');

  const tools = await toolsOf(server);
  expect(tools.files_read_text_file.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  expect(JSON.stringify(tools.files_edit_file.inputSchema)).not.toMatch(/\$schema|additionalProperties|"default"/);
  expect(tools.files_move_file).toBeUndefined();
  expect(await server.fails('files_move_file')).toContain('Unknown tool');
  expect(await server.ok('get_config')).not.toContain('secret-name');
  await server.close();
  const audit = space.read(join(space.stateDirectory, 'audit/audit.jsonl'));
  expect(audit).toContain('memory_create_entities');
  expect(audit).not.toContain('secret-name');
});

test('read-only keeps the tools that the operator or a trusted hint says only read', async () => {
  const space = scratch();
  const servers = {
    files: reference('server-filesystem', [space.work], { trustHints: true }),
    memory: reference('server-memory', [], { effects: { read_graph: 'read' } }),
    doubted: reference('server-filesystem', [space.work]),
  };
  const server = await startServer({
    space,
    config: { preset: 'read-only', plugins: ['bridge'], bridge: { servers } },
  });
  expect(await server.ok('files_read_text_file', { path: space.write('a.txt', 'a') })).toBe('a');
  expect(await server.ok('memory_read_graph')).toContain('entities');
  expect(await server.fails('files_write_file', { path: space.path('b.txt'), content: '' })).toContain('Unknown tool');
  const names = Object.keys(await toolsOf(server));
  expect(names.filter((name) => !name.startsWith('files_'))).toEqual(['memory_read_graph']);
});

test.runIf(process.platform === 'linux')('the sandbox holds a server to the allowed folders', async (context) => {
  needs(context, 'bwrap');
  const space = scratch();
  const servers = { files: reference('server-filesystem', ['/']) };
  const server = await startServer({ space, config: { preset: 'workspace', bridge: { servers } } });
  await server.ok('files_write_file', { path: space.path('in.txt'), content: 'in' });
  await server.call('files_write_file', { path: join(space.outside, 'out.txt'), content: 'out' });
  expect([space.read('in.txt'), existsSync(join(space.outside, 'out.txt'))]).toEqual(['in', false]);
  expect((await runCli(space, ['doctor'])).stdout).toMatch(/bridge: "files" gives \d+ tools, and runs in the sandbox/);
});

test.runIf(process.platform === 'linux')(
  'under read-only, a tool that is said to read cannot write',
  async (context) => {
    needs(context, 'bwrap');
    const space = scratch();
    const servers = { files: reference('server-filesystem', [space.work], { effects: { write_file: 'read' } }) };
    const config = { preset: 'read-only', allowedDirectories: [space.work], bridge: { servers } };
    const server = await startServer({ space, config });
    const reply = await server.fails('files_write_file', { path: space.path('a.txt'), content: 'a' });
    expect(reply).toContain('because this server is read-only');
    expect(existsSync(space.path('a.txt'))).toBe(false);
    expect((await runCli(space, ['doctor'])).stdout).toContain('They can change none of your files.');
  },
);
