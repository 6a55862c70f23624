// Times one sandboxed command: node scripts/bench/sandbox.js [--runs N] [--peer FOLDER]
// FOLDER is a node_modules that holds @anthropic-ai/sandbox-runtime, which also needs socat and ripgrep.
import { exec, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { DESKHAND, RpcClient } from '../lib/rpc-client.js';
import { Samples } from './samples.js';

const { values } = parseArgs({ options: { runs: { type: 'string', default: '30' }, peer: { type: 'string' } } });
const COMMAND = 'cat a.txt';
const PRESET = ['--preset', 'workspace'];
const HOSTS = ['--set', 'sandbox.allowedHosts=registry.test'];
const DENIED = ['--set', 'deniedPaths=**/.env,**/*.pem'];

const root = realpathSync(mkdtempSync(join(tmpdir(), 'deskhand-bench-')));
const home = join(root, 'home');

/** @param {string} name @param {number} folders */
function project(name, folders) {
  const folder = join(root, name);
  mkdirSync(folder);
  for (let index = 0; index < folders; index++)
    mkdirSync(join(folder, `${index % 90}`, `${index}`), { recursive: true });
  writeFileSync(join(folder, 'a.txt'), 'answer');
  writeFileSync(join(folder, '.env'), 'secret');
  execFileSync('git', ['init', '-q', folder]);
  return folder;
}

/** Checkpoints are off, since the peer has none. @param {string} cwd @param {string[]} args */
async function deskhand(cwd, args) {
  const client = new RpcClient([...DESKHAND, '--set', 'disabledPlugins=checkpoints', ...args], { home, cwd, env: {} });
  await client.open();
  const request = { command: COMMAND, timeout_ms: 60_000, wait_for_exit: true };
  return { run: () => client.call('start_process', request, /answer[^]*exit code 0/), close: () => client.close() };
}

/** As a library in this process, so it pays for no round trip. @param {string} cwd @param {string} modules */
async function peer(cwd, modules) {
  const entry = pathToFileURL(resolve(modules, '@anthropic-ai/sandbox-runtime/dist/index.js'));
  const { SandboxManager } = await import(entry.href);
  process.env.HOME = home;
  process.chdir(cwd);
  await SandboxManager.initialize({
    network: { allowedDomains: ['registry.test'], deniedDomains: [] },
    filesystem: { allowWrite: [cwd], denyWrite: [], denyRead: ['~/.ssh'] },
  });
  const run = async () => {
    const { stdout } = await promisify(exec)(await SandboxManager.wrapWithSandbox(COMMAND), { cwd });
    SandboxManager.cleanupAfterCommand();
    if (stdout !== 'answer') throw new Error(`sandbox-runtime gave: ${stdout}`);
  };
  return { run, close: () => SandboxManager.reset() };
}

const subjects = new Map();
try {
  mkdirSync(home);
  const [small, large] = [project('small', 0), project('large', 9000)];
  subjects.set('No sandbox', await deskhand(small, []));
  subjects.set('The preset', await deskhand(small, PRESET));
  subjects.set('The preset, a host list', await deskhand(small, [...PRESET, ...HOSTS]));
  subjects.set('The preset, 9,000 folders', await deskhand(large, PRESET));
  subjects.set('The preset, 9,000 folders, two denied globs', await deskhand(large, [...PRESET, ...DENIED]));
  // It leaves stand-in files in its project while it runs, so it gets its own.
  if (values.peer) subjects.set('sandbox-runtime, a host list', await peer(project('peer', 0), values.peer));

  const [first, later] = [new Samples(), new Samples()];
  // In turns, so that a busy moment falls on all alike.
  for (let round = 0; round <= Number(values.runs); round++) {
    for (const [row, { run }] of subjects) await (round === 0 ? first : later).time(row, run);
  }
  console.log(`| \`${COMMAND}\` | First (ms) | Median of ${values.runs} more (ms) |\n| --- | --: | --: |`);
  for (const row of subjects.keys())
    console.log(`| ${row} | ${first.median(row)?.toFixed(0)} | ${later.median(row)?.toFixed(1)} |`);
} finally {
  await Promise.all([...subjects.values()].map(({ close }) => close()));
  rmSync(root, { recursive: true, force: true });
}
