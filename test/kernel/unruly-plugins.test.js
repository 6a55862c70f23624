import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { startRawServer } from '../support/raw-server.js';
import { scratch } from '../support/scratch.js';
import { runCli, textOf } from '../support/server.js';

const GOOD = `tools: [tool('good', () => 'fine')]`;

async function startBeside(members, prelude) {
  const space = scratch();
  const plugins = [writePlugin(space, 'unruly', members, prelude), writePlugin(space, 'good', GOOD)];
  const server = startRawServer({ space, config: { plugins } });
  await server.initialize();
  return server;
}

async function expectNamedAndHarmless(members, prelude, message) {
  const server = await startBeside(members, prelude);
  await server.call('good');
  await expect.poll(server.stderr).toMatch(message);
  expect(textOf(await server.call('good'))).toBe('fine');
  expect(server.messages().every(({ jsonrpc }) => jsonrpc === '2.0')).toBe(true);
}

test.for([
  ['throws as it loads', '', 'throw new Error("broken")', /unruly.*failed to load: broken/],
  ['throws as it starts', 'start: { run() { throw new Error("broken"); } }', '', /unruly.*failed to start: broken/],
  [
    'logs to stdout',
    '',
    'console.log("hello"); process.stdout.write("there\\n")',
    /hello\nthere\n.*unruly.*wrote to standard output/,
  ],
  [
    'throws from a timer',
    'provides: [api.contribute(api.Observers, { create: () => () => void setImmediate(() => { throw new Error("late"); }) })]',
    '',
    /unruly\\" threw: late/,
  ],
  [
    'throws as it observes',
    'provides: [api.contribute(api.Observers, { create: () => () => { throw new Error("deaf"); } })]',
    '',
    /unruly\\" failed to observe an event: deaf/,
  ],
])('a plugin that %s is named and harms no other', ([, ...plugin]) => expectNamedAndHarmless(...plugin));

test('so is one that hangs as it loads or starts', async () => {
  await Promise.all([
    expectNamedAndHarmless('', 'await new Promise(() => {})', /unruly.*failed to load: it took more than 5 s/),
    expectNamedAndHarmless('start: { run: () => new Promise(() => {}) }', '', /unruly.*failed to start: it took more/),
  ]);
});

test('the server does not go on without a plugin that guards, or one marked as needed', async () => {
  const space = scratch();
  const members = `provides: [api.contribute(api.GuardRules, { create: () => ({ name: 'r' }) })], start: { run() { throw new Error('broken'); } }`;
  space.configure({ plugins: [writePlugin(space, 'warden', members)] });
  expect(await runCli(space, [])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"warden" failed to start'),
  });
  space.configure({
    plugins: [{ name: writePlugin(space, 'needed', '', 'throw new Error("broken")'), optional: false }],
  });
  expect(await runCli(space, [])).toMatchObject({ code: 1, stderr: expect.stringContaining('failed to load') });
});

const services = (middle) => `
  const service = (id, scope, dispose = () => console.error('disposed ' + id)) => {
    const token = api.defineToken(id, scope);
    return { token, provider: api.provide(token, { create: () => ({}), dispose }) };
  };
  const all = [service('first', 'server'), service('middle', 'server', ${middle}), service('last', 'server'), service('own', 'client')];`;
const SLOW_WRITE = `provides: all.map(({ provider }) => provider), tools: [
  tool('write', (_args, _deps, { signal }) => new Promise((resolve) => {
    console.error('writing');
    signal.addEventListener('abort', () => setImmediate(() => { console.error('written'); resolve('done'); }));
  }), { deps: Object.fromEntries(all.map(({ token }) => [token.id, token])) }),
]`;

test.for([
  ['the end of input', '() => new Promise(() => {})'],
  ['SIGTERM', '() => { throw new Error("no"); }'],
  ['SIGINT', '() => Promise.reject(new Error("no"))'],
])('%s aborts calls, waits for them, then disposes in reverse', async ([cause, faultyDispose]) => {
  const server = await startBeside(SLOW_WRITE, services(faultyDispose));
  const reply = server.call('write');
  await expect.poll(server.stderr).toContain('writing');
  if (cause.startsWith('SIG')) server.child.kill(cause);
  else server.child.stdin.end();
  expect(await server.exited).toEqual([0, null]);
  expect(textOf(await reply)).toBe('done');
  expect(server.stderr()).toMatch(
    /written\ndisposed own\ndisposed last\ndisposed first\n.*unruly\\" failed to shut down/,
  );
});
