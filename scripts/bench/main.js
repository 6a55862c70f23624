// npm run bench -- [--server COMMAND] [--peer COMMAND] [--reference COMMAND] [--only GROUPS] [--rounds N] [--scale N]
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DESKHAND, RpcClient, words } from '../lib/rpc-client.js';
import { describeFixtures, writeLargeFixtures } from './fixtures.js';
import { BARE_NODE, largeFloors, smallFloors } from './floors.js';
import { OWN_WORK } from './own-work.js';
import { markdownTable } from './rows.js';
import { Samples } from './samples.js';
import { largeWork, referenceCalls, smallCalls, startUp, startUpStateless } from './workloads.js';

const STARTS_A_ROUND = 5;
const GROUPS = ['start', 'small', ...Object.keys(OWN_WORK), 'large'];

const { values: options } = parseArgs({
  options: {
    server: { type: 'string' },
    peer: { type: 'string' },
    reference: { type: 'string' },
    only: { type: 'string', default: GROUPS.join() },
    rounds: { type: 'string', default: '5' },
    scale: { type: 'string', default: '1' },
  },
});
const groups = options.only.split(',');
if (groups.some((group) => !GROUPS.includes(group))) throw new Error(`--only takes any of ${GROUPS.join()}.`);
const rounds = (group) => (groups.includes(group) ? Number(options.rounds) : 0);
const scale = Number(options.scale);
const folder = mkdtempSync(join(tmpdir(), 'deskhand-bench-'));
const fixtures = describeFixtures(folder, scale);

const commands = {
  floor: BARE_NODE,
  server: options.server ? words(options.server) : DESKHAND,
  ...(options.peer && { peer: words(options.peer) }),
  ...(options.reference && { reference: [...words(options.reference), folder] }),
};
const samples = Object.fromEntries(Object.keys(commands).map((name) => [name, new Samples()]));
const subjects = (...names) => names.filter((name) => name in commands);

function launch(name, flags = [], cwd = folder) {
  const home = join(folder, name);
  mkdirSync(home, { recursive: true });
  return new RpcClient([...commands[name], ...flags], { home, cwd });
}

/** Each round has a new server, so that nothing is served from the caches of the last. */
async function withServer(client, work) {
  try {
    await client.open();
    await work(client);
  } finally {
    await client.close();
  }
}

async function runRound(workload, ...names) {
  for (const name of subjects(...names)) {
    await withServer(launch(name), (client) => workload(client, samples[name], fixtures));
  }
}

try {
  // The subjects take turns, so that a slow spell of the machine falls on them all.
  for (let turn = 0; turn < rounds('start') * STARTS_A_ROUND; turn++) {
    for (const name of subjects('floor', 'server', 'peer')) await startUp(() => launch(name), samples[name]);
    if (!options.server) await startUpStateless(() => launch('server'), samples.server);
  }
  for (let round = 0; round < rounds('small'); round++) {
    await smallFloors(samples.floor, fixtures);
    await runRound(smallCalls, 'server', 'peer');
    await runRound(referenceCalls, 'reference');
  }
  for (const [group, prepare] of Object.entries(OWN_WORK).filter(([name]) => rounds(name) > 0)) {
    const own = join(folder, group);
    mkdirSync(own);
    const serve = (flags, work) => withServer(launch('server', flags, own), work);
    const runOnce = await prepare({ folder: own, scale, serve, samples, fixtures });
    for (let round = 0; round < rounds(group); round++) await runOnce();
  }
  // Last, because writing them swells this process, and a large process is slow to fork.
  if (groups.includes('large')) writeLargeFixtures(fixtures);
  for (let round = 0; round < rounds('large'); round++) {
    await largeFloors(samples.floor, fixtures);
    await runRound(largeWork, 'server', 'peer');
  }
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, large sizes × ${scale}\n`);
  console.log(markdownTable(samples));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
