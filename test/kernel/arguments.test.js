import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

const TOOLS = `tools: [
  tool('echo', (args) => JSON.stringify(args), {
    keepEmpty: ['replacement'],
    aliases: { limit: 'length' },
    unlistedArguments: ['legacy'],
    input: z.object({
      path: z.string(),
      length: z.number().int().positive().optional(),
      deep: z.boolean().optional(),
      names: z.array(z.string()).optional(),
      replacement: z.string().optional(),
      mode: z.enum(['a', 'b']).nullable().optional(),
      either: z.union([z.string(), z.array(z.number())]).optional(),
      edits: z.array(z.object({ line: z.number(), note: z.string().optional() })).optional(),
      legacy: z.any().optional(),
    }),
  }),
  tool('flood', () => '語'.repeat(100_000)),
]`;

function start(config) {
  const space = scratch();
  return startServer({ space, config, args: ['--plugins', writePlugin(space, 'probe', TOOLS)] });
}

test('values sent as text, and empty options, are understood', async () => {
  const server = await start();
  const echo = async (args) => JSON.parse(await server.ok('echo', { path: 'p', ...args }));
  expect(await echo({ length: '3', deep: 'TRUE', names: '["a","b"]' })).toEqual({
    path: 'p',
    length: 3,
    deep: true,
    names: ['a', 'b'],
  });
  expect(await echo({ length: null, deep: '', mode: '', replacement: '', origin: 'ui' })).toEqual({
    path: 'p',
    replacement: '',
  });
  expect(await echo({ replacement: null })).toEqual({ path: 'p' });
  expect(await echo({ names: 'a,b', limit: 2 })).toEqual({ path: 'p', names: ['a,b'], length: 2 });
  expect(await echo({ edits: '[{"line":"4","note":null}]' })).toEqual({ path: 'p', edits: [{ line: 4 }] });
  expect(await echo({ either: '[1]', path: 7 })).toEqual({ path: '7', either: '[1]' });
});

test('a wrong argument gets one sentence that names it', async () => {
  const server = await start();
  expect(await server.fails('echo', {})).toBe('Error: echo needs the argument "path" (string).');
  for (const [args, name, takes] of [
    [{ length: 'many' }, 'length', 'number'],
    [{ length: -1 }, 'length', '>0'],
    [{ mode: 'c' }, 'mode', '"a"|"b"'],
    [{ either: true }, 'either', 'string or array'],
    [{ edits: [{ line: 1 }, {}] }, 'edits[1].line', 'number'],
  ]) {
    const text = await server.fails('echo', { path: 'p', ...args });
    expect(text).toMatch(/^Error: [^\n]+\.$/);
    expect(text).toContain(`"${name}"`);
    expect(text).toContain(takes);
  }
});

test('unknown arguments are reported in a block before the answer', async () => {
  const { content, isError } = await (await start()).call('echo', { path: 'p', colour: 1, constructor: 2 });
  expect(isError).toBe(false);
  expect(content[0].text).toMatch(
    /^You sent parameters not supported by this tool, which were ignored: colour, constructor\. Supported parameters for echo: path, length/,
  );
  expect(content[1].text).toBe('{"path":"p"}');
});

test('a tool that has no dry run changes nothing when it is asked for one', async () => {
  const server = await startServer();
  server.write('a.txt', 'old');
  const edit = { file_path: 'a.txt', old_string: 'old', new_string: 'new' };
  expect(await server.fails('delete_file', { path: 'a.txt', dryRun: true })).toContain('so nothing was done');
  expect(await server.fails('apply_edits', { edits: [edit], dryrun: 'true' })).toContain('Its name is "dryRun"');
  expect(await server.ok('read_file', { path: 'a.txt', dryRun: true })).toMatch(/old$/);
  await server.ok('edit_block', { ...edit, dryRun: false });
  expect(server.read('a.txt')).toBe('new');
});

test('an unknown tool is a failed result with a suggestion', async () => {
  expect(await (await start()).fails('ecoh')).toBe('Error: Unknown tool: ecoh\nDid you mean "echo"?');
});

test("a third party's schema is published in the portable subset", async () => {
  const { tools } = await (await start()).client.listTools();
  expect(tools[0].inputSchema).toEqual({
    type: 'object',
    required: ['path'],
    properties: {
      path: { type: 'string' },
      length: { type: 'number' },
      deep: { type: 'boolean' },
      names: { type: 'array', items: { type: 'string' } },
      replacement: { type: 'string' },
      mode: { type: 'string', enum: ['a', 'b'] },
      either: { type: 'string' },
      edits: {
        type: 'array',
        items: {
          type: 'object',
          required: ['line'],
          properties: { line: { type: 'number' }, note: { type: 'string' } },
        },
      },
    },
  });
});

test('a reply past the cap is cut between characters, and says so', async () => {
  const text = await (await start({ maxReplyBytes: 5000 })).ok('flood');
  expect(text).toMatch(/^語{1666}\n\n\[Reply cut at 5000 bytes/);
});
