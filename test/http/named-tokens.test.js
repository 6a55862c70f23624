import { once } from 'node:events';
import { connect } from 'node:net';
import { Client } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { connectModern, envelope, MODERN, overHttp } from '../support/modern.js';
import { isAlive, pidOf } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { runCli, textOf } from '../support/server.js';
import { startHttpServer, startSleeper, TOKEN } from './http-server.js';

const [LAPTOP, CI] = ['the-token-of-the-laptop', 'the-token-of-the-build'];
const TOKEN_FILE = `# One line for each client.\r\nlaptop ${LAPTOP}\r\n\r\nci\t${CI}\r\n`;

function start(http = {}, config = {}) {
  const space = scratch();
  const tokenFile = space.write('tokens', TOKEN_FILE);
  return startHttpServer({ space, env: {}, config: { http: { tokenFile, ...http }, ...config } });
}

async function post(url, token, message, headers = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      Authorization: `Bearer ${token}`,
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }),
  });
  return { status: response.status, session: response.headers.get('mcp-session-id'), text: await response.text() };
}

const INITIALIZE = {
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
};

test('without sessions, state belongs to a token', async () => {
  const { url } = await start();
  const as = (token) => connectModern(overHttp(url, token));
  const [laptop, laptopAgain, ci] = [await as(LAPTOP), await as(LAPTOP), await as(CI)];
  const pid = await startSleeper(laptop);
  expect(await laptopAgain.ok('list_sessions')).toContain(String(pid));
  expect(await ci.ok('list_sessions')).not.toContain(String(pid));
  await ci.fails('read_process_output', { pid });
  await ci.fails('kill_process', { pid });
  expect(isAlive(pid)).toBe(true);
});

test('programs that share an unnamed token fall back to sessions, and stay apart', async () => {
  const { url } = await startHttpServer();
  const open = async () => {
    const client = new Client({ name: 'program', version: '1' }, { versionNegotiation: { mode: 'auto' } });
    onTestFinished(() => client.close());
    await client.connect(overHttp(url, TOKEN));
    return async (name, args) => textOf(await client.callTool({ name, arguments: args }));
  };
  const [first, second] = [await open(), await open()];
  await first('write_file', { path: 'first.txt', content: '1' });
  await second('write_file', { path: 'second.txt', content: '2' });
  expect(await first('undo_change', {})).toContain('first.txt');
  const probe = await post(url, TOKEN, { method: 'server/discover', params: { _meta: envelope() } });
  expect(probe).toMatchObject({ status: 400, text: expect.stringContaining('needs a named token') });
});

test("another token can neither answer a client's question nor use its session", async () => {
  const { url } = await start({}, { commandRules: [{ command: 'touch', action: 'ask' }] });
  const headers = { 'MCP-Protocol-Version': MODERN, 'Mcp-Method': 'tools/call', 'Mcp-Name': 'start_process' };
  const params = { name: 'start_process', arguments: { command: 'touch a' }, _meta: envelope({ elicitation: {} }) };
  const call = async (token, more) =>
    JSON.parse((await post(url, token, { method: 'tools/call', params: { ...params, ...more } }, headers)).text);
  const { requestState } = (await call(LAPTOP)).result;
  const retry = { requestState, inputResponses: { approve: { action: 'accept', content: { approve: true } } } };
  expect((await call(CI, retry)).error.code).toBe(-32602);
  expect((await call(LAPTOP, retry)).result.content[0].text).toContain('Process started');

  const { session } = await post(url, LAPTOP, INITIALIZE, { 'MCP-Protocol-Version': MODERN });
  const ping = async (token) => (await post(url, token, { method: 'ping' }, { 'Mcp-Session-Id': session })).status;
  expect([await ping(CI), await ping(LAPTOP)]).toEqual([404, 200]);
});

test('idle clients of both kinds expire, though a request of theirs is half sent', async () => {
  const { url } = await start({ idleSeconds: 2 });
  const halfSend = async (token, header) => {
    const socket = connect(Number(url.port), url.hostname).on('error', () => {});
    await once(socket, 'connect');
    const head = ['POST /mcp HTTP/1.1', `Host: ${url.host}`, `Authorization: Bearer ${token}`, header];
    const type = ['Content-Type: application/json', 'Accept: application/json, text/event-stream'];
    socket.write([...head, ...type, 'Content-Length: 100', '', '{'].join('\r\n'));
    return socket;
  };
  const modern = await connectModern(overHttp(url, LAPTOP));
  const pids = [await startSleeper(modern)];
  const sockets = [await halfSend(LAPTOP, `MCP-Protocol-Version: ${MODERN}`)];
  const { session } = await post(url, CI, INITIALIZE);
  const params = { name: 'start_process', arguments: { command: 'sleep 300', timeout_ms: 10 } };
  pids.push(pidOf((await post(url, CI, { method: 'tools/call', params }, { 'Mcp-Session-Id': session })).text));
  sockets.push(await halfSend(CI, `Mcp-Session-Id: ${session}`));

  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
  expect(await modern.ok('list_sessions')).not.toContain(String(pids[0]));
  for (const socket of sockets) socket.destroy();
});

test.for([
  [`laptop ${LAPTOP}\n${CI}`, 'line 2 has no name'],
  [`laptop ${LAPTOP}\nlaptop ${CI}`, 'line 2 repeats'],
  [`laptop ${LAPTOP}\nci ${LAPTOP}`, 'line 2 repeats'],
  [`laptop ${LAPTOP}\n\nci short`, 'line 3 must be at least 16'],
  ['# nothing yet', 'must be at least 16'],
])('a faulty list of tokens stops the start, and is not printed: %j', async ([DESKHAND_TOKEN, reason]) => {
  const { code, stderr } = await runCli(scratch(), ['--http', '0'], { env: { DESKHAND_TOKEN } });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(reason) });
  expect(stderr).not.toContain('the-token-of');
});
