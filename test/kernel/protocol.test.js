import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { startRawServer } from '../support/raw-server.js';
import { scratch } from '../support/scratch.js';
import { runCli, textOf } from '../support/server.js';

const TOOLS = `tools: [
  tool('measure', ({ text }) => String(text.length), { input: z.object({ text: z.string() }) }),
  tool('explode', () => { throw new TypeError('boom'); }),
  tool('count', (_args, _deps, call) => { call.progress(1, { total: 2, message: 'half' }); return 'done'; }),
  tool('chatter', (_args, _deps, call) => { call.log('info', 'fine'); call.log('error', 'bad'); return 'done'; }),
  tool('hang', (_args, _deps, { signal }) => new Promise((resolve) => {
    console.error('hanging');
    signal.addEventListener('abort', () => { console.error('aborted'); resolve('late'); });
  })),
]`;

async function start() {
  const space = scratch();
  const server = startRawServer({ space, args: ['--plugins', writePlugin(space, 'probe', TOOLS)] });
  await server.initialize();
  return server;
}

test.for(SUPPORTED_PROTOCOL_VERSIONS)('initialize echoes the version %s', async (version) => {
  const result = await startRawServer().initialize(version);
  expect(result.protocolVersion).toBe(version);
  expect(result.capabilities).toEqual({ tools: { listChanged: true }, resources: {}, prompts: {}, logging: {} });
});

test('an unknown version gets the latest', async () => {
  expect((await startRawServer().initialize('1999-01-01')).protocolVersion).toBe(SUPPORTED_PROTOCOL_VERSIONS[0]);
});

test('nothing is written unasked', async () => {
  expect(await runCli(scratch(), ['--no-onboarding'])).toEqual({ code: 0, stdout: '', stderr: '' });
  const server = startRawServer();
  await server.initialize();
  server.child.stdin.end();
  await server.exited;
  expect([server.lines.length, server.stderr()]).toEqual([1, '']);
});

test('garbage gets an error, and the server goes on', async () => {
  const server = await start();
  server.child.stdin.write('not json\n\n[]\n42\n{"id":"x"}\n{"id":9,"error":1}\n');
  server.child.stdin.write(Buffer.from([0xff, 0xfe, 0, 10]));
  expect(await server.request('ping')).toMatchObject({ result: {} });
  const errors = server.messages().flatMap(({ id, error }) => (error ? [[id, error.code]] : []));
  expect(errors).toEqual([
    [null, -32700],
    [null, -32600],
    [null, -32600],
    ['x', -32600],
    [null, -32700],
  ]);
  expect((await server.request('no/such/method')).error.code).toBe(-32601);
});

test('a handler that throws gives a result that names its plugin', async () => {
  const server = await start();
  const result = await server.call('explode');
  expect(result.isError).toBe(true);
  expect(textOf(result)).toMatch(/^Error: boom\n.*"probe"/);
  expect(textOf(await server.call('measure', { text: 'abc' }))).toBe('3');
});

test('a thousand calls at once each get their own answer', async () => {
  const server = await start();
  const sizes = Array.from({ length: 1000 }, (_, index) => index + 1);
  const results = await Promise.all(sizes.map((size) => server.call('measure', { text: 'x'.repeat(size) })));
  expect(results.map((result) => Number(textOf(result)))).toEqual(sizes);
});

test('a 20 MB request works, and one over 64 MB gets an error with its id', async () => {
  const server = await start();
  expect(textOf(await server.call('measure', { text: '語'.repeat(7_000_000) }))).toBe('7000000');
  const params = { name: 'measure', arguments: { id: 5, text: 'x'.repeat(68_000_000) } };
  expect((await server.request('tools/call', params)).error.message).toContain('64 MB');
  server.send({ method: 'tools/call', params, id: 'last' });
  expect((await server.replyTo('last')).error.message).toContain('64 MB');
  expect(textOf(await server.call('measure', { text: 'ok' }))).toBe('2');
});

test('progress is sent only to a call with a token', async () => {
  const server = await start();
  await server.call('count');
  await server.request('tools/call', { name: 'count', _meta: { progressToken: 0 } });
  const reports = server.messages().filter(({ method }) => method === 'notifications/progress');
  expect(reports.map(({ params }) => params)).toEqual([{ progressToken: 0, progress: 1, total: 2, message: 'half' }]);
});

test('logging/setLevel decides which messages are sent', async () => {
  const server = await start();
  const levelsAt = async (level) => {
    await server.request('logging/setLevel', { level });
    server.lines.length = 0;
    await server.call('chatter');
    return server.messages().flatMap(({ params }) => params?.level ?? []);
  };
  expect(await levelsAt('error')).toEqual(['error']);
  expect(await levelsAt('debug')).toEqual(['info', 'error', 'debug']);
  expect(await levelsAt('emergency')).toEqual([]);
});

test('a cancelled call is aborted and gets no reply', async () => {
  const server = await start();
  server.send({ id: 'slow', method: 'tools/call', params: { name: 'hang' } });
  await expect.poll(server.stderr).toContain('hanging');
  server.send({ method: 'notifications/cancelled', params: { requestId: 'slow' } });
  await expect.poll(server.stderr).toContain('aborted');
  await server.request('ping');
  expect(server.messages().map(({ id }) => id)).not.toContain('slow');
});

test('requests piped in with a BOM, CRLF and no last newline are all answered', async () => {
  // A tool that waits for no I/O, since calls get only a second once the input has ended.
  const params = { name: 'get_prompts', arguments: { promptId: 'check-system' } };
  const lines = [1, 2].map((id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params }));
  const { code, stdout } = await runCli(scratch(), ['--plugins', 'help'], { input: `\uFEFF${lines.join('\r\n')}` });
  expect(code).toBe(0);
  expect(stdout.match(/# Check this computer/g)).toHaveLength(2);
});

test('a misspelt flag stops the start, and an unknown one does not', async () => {
  for (const [flag, meant] of [
    ['--presett', '--preset'],
    ['--readonly', '--preset read-only'],
    ['--allowed-directories=.', '--set allowedDirectories=VALUE'],
  ]) {
    const misspelt = await runCli(scratch(), [flag]);
    expect(misspelt).toMatchObject({ code: 1, stderr: expect.stringContaining(`Did you mean ${meant}?`) });
  }
  expect((await startRawServer({ args: ['--some-other-flag'] }).initialize()).serverInfo.name).toBe('deskhand');
});

test('a request that is nested too deeply is refused under its own id', async () => {
  const server = startRawServer();
  await server.initialize();
  const path = '['.repeat(100_000) + ']'.repeat(100_000);
  const reply = server.replyTo(77);
  const params = `{"name":"read_file","arguments":{"path":${path}}}`;
  server.child.stdin.write(`{"jsonrpc":"2.0","id":77,"method":"tools/call","params":${params}}\n`);
  expect((await reply).result.isError).toBe(true);
  expect(await server.request('ping')).toMatchObject({ result: {} });
});
