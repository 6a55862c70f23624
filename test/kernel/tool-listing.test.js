import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

async function serve(members, { prelude, config } = {}) {
  const space = scratch();
  const plugins = [writePlugin(space, 'own', members, prelude)];
  const server = await startServer({ space, config: { plugins, ...config } });
  return { ...server, listed: async () => (await server.client.listTools()).tools };
}

test('a listing follows what is served, and a fault in one leaves the tool as declared', async () => {
  const server = await serve(
    `tools: [
      tool('guide', () => '', {
        input: z.object({ kept: z.string(), hidden: z.string().optional() }),
        listing: { deps: { tools: api.ServedTools }, create: ({ tools }) => ({
          description: ['off', 'broken'].filter((name) => tools.has(name)).join(),
          argumentDescriptions: { kept: 'Words' }, unlistedArguments: ['hidden'], _meta: { own: 1 } }) },
      }),
      tool('off', () => ''),
      tool('absent', () => '', { listing: { create: () => ({ absent: true }) } }),
      tool('broken', () => '', { listing: { create() { throw new Error('oops'); } } }),
    ],
    provides: [api.contribute(api.ToolAnnotators, { create: () => ({ name }) => ({ added: name }) })]`,
    { config: { disabledTools: ['off'] } },
  );
  const [guide, ...others] = await server.listed();
  expect(guide).toMatchObject({ description: 'broken', _meta: { own: 1, added: 'guide' } });
  expect(guide.inputSchema.properties).toEqual({ kept: { type: 'string', description: 'Words' } });
  expect(others).toMatchObject([{ name: 'broken', description: 'broken' }]);
  expect(await server.fails('absent')).toContain('Unknown tool');
});

test('plain JSON Schema is published with its references followed, and coerces and validates', async () => {
  const input = {
    type: 'object',
    $defs: { node: { properties: { size: { type: 'integer', minimum: 1 }, next: { $ref: '#/$defs/node' } } } },
    properties: { first: { $ref: '#/$defs/node' }, kind: { enum: ['a', 'b'] } },
    required: ['first'],
  };
  const server = await serve(`tools: [tool('t', (args) => JSON.stringify(args), { input: ${JSON.stringify(input)} })]`);
  expect((await server.listed())[0].inputSchema.properties).toMatchObject({
    first: { type: 'object', properties: { size: { type: 'number' } } },
    kind: { type: 'string', enum: ['a', 'b'] },
  });
  expect(await server.ok('t', { first: '{"size":"2"}' })).toBe('{"first":{"size":2}}');
  expect(await server.fails('t', { first: { size: 0 } })).toMatch(/"first\.size" of t is not valid: .*less than 1/);
  expect(await server.fails('t')).toContain('t needs the argument "first" (object)');
});

test('tools can arrive at run time, under the same limits, and the client is told', async () => {
  const prelude = `let tools = [], changed;
    const more = [tool('late', () => 'here'), tool('writer', () => '', { effect: 'change' }), tool('bad name', () => '')];`;
  const members = `tools: [tool('grow', () => { tools = more; changed(); return ''; })],
    provides: [api.contribute(api.ToolSources, { create: () => ({ tools: () => tools, onChange: (own) => (changed = own) }) })]`;
  const server = await serve(members, { prelude, config: { readOnly: true } });
  const told = [];
  server.client.setNotificationHandler(ToolListChangedNotificationSchema, (notice) => void told.push(notice));
  expect(await server.listed()).toHaveLength(1);
  await server.ok('grow');
  await expect.poll(() => told).toHaveLength(1);
  expect(await server.ok('late')).toBe('here');
  expect(await server.fails('writer')).toContain('Unknown tool');
  expect((await server.listed()).map(({ name }) => name)).toEqual(['grow', 'late']);
});
