import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { needs } from '../../support/programs.js';
import { BIN } from '../../support/server.js';

const MODEL = 'http://127.0.0.1:8999';
const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('\n'));

/** Starts the server, and keeps a copy of what the client sends it. */
function serverEntry(space) {
  const args = ['-c', 'tee -a "$0" | "$1" "$2"', join(space.root, 'wire'), process.execPath, BIN];
  return { command: '/bin/sh', args, env: space.env };
}

/** Runs a client with no network but its own loopback. Gives the model's last request and the client's messages. */
async function run(context, space, calls, [name, ...args], env) {
  const [bwrap, client] = needs(context, 'bwrap', name);
  const files = [space.write(join(space.root, 'calls.json'), JSON.stringify(calls)), join(space.root, 'request.json')];
  const isolation = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const model = [process.execPath, join(import.meta.dirname, 'scripted-model.js'), ...files];
  const options = { cwd: space.work, env: { ...space.env, ...env }, signal: context.signal };
  await promisify(execFile)(bwrap, [...isolation, ...model, client, ...args], options);
  const wire = space.read(join(space.root, 'wire')).trim().split('\n');
  return { request: JSON.parse(space.read(files[1])), sent: wire.map((line) => JSON.parse(line)) };
}

/** `answer` is what the person says to each question. */
export async function driveClaudeCode(context, space, calls, answer) {
  const hookOutput = { hookSpecificOutput: { hookEventName: 'Elicitation', ...answer } };
  const hooks = { Elicitation: [{ hooks: [{ type: 'command', command: `echo '${JSON.stringify(hookOutput)}'` }] }] };
  const servers = JSON.stringify({ mcpServers: { deskhand: serverEntry(space) } });
  const command = ['claude', '-p', 'Go.', '--strict-mcp-config', '--mcp-config', servers];
  command.push('--allowedTools', 'mcp__deskhand', '--settings', JSON.stringify({ hooks }));
  const { request, sent } = await run(context, space, calls, command, {
    ANTHROPIC_BASE_URL: MODEL,
    ANTHROPIC_API_KEY: 'not-a-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    MCP_TIMEOUT: '60000',
  });
  const results = request.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
  return { request, sent, results: results.map(({ content }) => textOf(content)) };
}

export async function driveCodex(context, space, calls) {
  const { command, args, env } = serverEntry(space);
  const settings = [
    'model_provider = "scripted"',
    '[model_providers.scripted]',
    'name = "scripted"',
    `base_url = "${MODEL}/v1"`,
    '[mcp_servers.deskhand]',
    `command = "${command}"`,
    `args = ${JSON.stringify(args)}`,
    'required = true',
    'startup_timeout_sec = 60',
    'default_tools_approval_mode = "approve"',
    '[mcp_servers.deskhand.env]',
    ...Object.entries(env).map(([name, value]) => `${name} = ${JSON.stringify(value)}`),
  ];
  space.write(join(space.home, '.codex/config.toml'), settings.join('\n'));
  const { request, sent } = await run(context, space, calls, ['codex', 'exec', '--skip-git-repo-check', 'Go.']);
  const results = request.input.filter(({ type }) => type === 'function_call_output');
  return { request, sent, results: results.map(({ output }) => textOf(output)) };
}
