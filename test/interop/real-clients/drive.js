import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { needs } from '../../support/programs.js';
import { BIN } from '../../support/server.js';

const TOKEN = 'a-token-for-tests-only';
const HTTP_SERVER = { url: 'http://127.0.0.1:8998/mcp', authorization: `Bearer ${TOKEN}` };
const MODEL = 'http://127.0.0.1:8999';
const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('\n'));

/** Starts the server, and keeps a copy of what the client sends it. */
function serverEntry(space) {
  const args = ['-c', 'tee -a "$0" | "$1" "$2"', join(space.root, 'wire'), process.execPath, BIN];
  return { command: '/bin/sh', args, env: space.env };
}

/** Runs a client with no network but its own loopback. Gives the model's last request and the client's messages. */
async function run(context, space, { calls, http }, [name, ...args], env) {
  const [bwrap, client] = needs(context, 'bwrap', name);
  const files = [space.write(join(space.root, 'calls.json'), JSON.stringify(calls)), join(space.root, 'request.json')];
  const isolation = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const model = [process.execPath, join(import.meta.dirname, 'scripted-model.js'), ...files];
  if (http)
    model.unshift(process.execPath, join(import.meta.dirname, 'with-http-server.js'), BIN, join(space.root, 'wire'));
  const options = {
    cwd: space.work,
    env: { ...space.env, ...env, DESKHAND_TOKEN: `laptop ${TOKEN}` },
    signal: context.signal,
  };
  await promisify(execFile)(bwrap, [...isolation, ...model, client, ...args], options);
  const wire = space.read(join(space.root, 'wire')).trim().split('\n');
  return { request: JSON.parse(space.read(files[1])), sent: wire.map((line) => JSON.parse(line)) };
}

/** A `job` has the model's `calls`, `http` to use that transport, and here the person's `answer` to each question. */
export async function driveClaudeCode(context, space, job) {
  const hookOutput = { hookSpecificOutput: { hookEventName: 'Elicitation', ...job.answer } };
  const hooks = { Elicitation: [{ hooks: [{ type: 'command', command: `echo '${JSON.stringify(hookOutput)}'` }] }] };
  const remote = { type: 'http', url: HTTP_SERVER.url, headers: { Authorization: HTTP_SERVER.authorization } };
  const servers = JSON.stringify({ mcpServers: { deskhand: job.http ? remote : serverEntry(space) } });
  const command = ['claude', '-p', 'Go.', '--strict-mcp-config', '--mcp-config', servers];
  command.push('--allowedTools', 'mcp__deskhand', '--settings', JSON.stringify({ hooks }));
  const { request, sent } = await run(context, space, job, command, {
    ANTHROPIC_BASE_URL: MODEL,
    ANTHROPIC_API_KEY: 'not-a-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    MCP_TIMEOUT: '60000',
  });
  const results = request.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
  return { request, sent, results: results.map(({ content }) => textOf(content)) };
}

export async function driveCodex(context, space, job) {
  const { command, args, env } = serverEntry(space);
  const variables = Object.entries(env).map(([name, value]) => `env.${name} = ${JSON.stringify(value)}`);
  const local = [`command = "${command}"`, `args = ${JSON.stringify(args)}`, ...variables];
  const remote = [`url = "${HTTP_SERVER.url}"`, `http_headers.Authorization = "${HTTP_SERVER.authorization}"`];
  const settings = [
    'model_provider = "scripted"',
    // Over HTTP, it does not ask for the newest protocol by default.
    job.http ? 'features.mcp_2026_07_28 = true' : '',
    '[model_providers.scripted]',
    'name = "scripted"',
    `base_url = "${MODEL}/v1"`,
    '[mcp_servers.deskhand]',
    'required = true',
    'startup_timeout_sec = 60',
    'default_tools_approval_mode = "approve"',
    ...(job.http ? remote : local),
  ];
  space.write(join(space.home, '.codex/config.toml'), settings.join('\n'));
  const { request, sent } = await run(context, space, job, ['codex', 'exec', '--skip-git-repo-check', 'Go.']);
  const results = request.input.filter(({ type }) => type === 'function_call_output');
  return { request, sent, results: results.map(({ output }) => textOf(output)) };
}
