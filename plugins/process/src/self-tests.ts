import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { contribute, SelfTests, type SelfTest, type SelfTestContext } from '@deskhand/api';

/** Its grandchild writes to a file for as long as it lives, which shows from outside any PID namespace. */
const TREE = `const { appendFileSync } = require('fs');
const beat = () => appendFileSync('beats', '.');
setTimeout(() => {}, 20000);
if (process.argv[2]) {
  beat();
  setInterval(beat, 20).unref();
  console.log('beating');
} else require('child_process').spawn(process.execPath, [__filename, 'child'], { stdio: 'inherit', detached: true });`;
const QUIET_MS = 1000;

async function start({ folder, callTool }: SelfTestContext, args: object, expected: RegExp): Promise<number> {
  const reply = await callTool('start_process', { cwd: folder, timeout_ms: 20_000, ...args }, expected);
  return Number(/PID (\d+)/.exec(reply)?.[1]);
}

const STEPS: Record<string, SelfTest['run']> = {
  async 'run a command'(context) {
    await start(context, { command: 'echo Größe' }, /^Größe$[^]*exit code 0/m);
  },
  async 'talk to a REPL'(context) {
    const pid = await start(context, { command: 'node -i' }, /waiting for input/);
    await context.callTool('interact_with_process', { pid, input: '6 * 7', timeout_ms: 20_000 }, /^42$/m);
  },
  async 'use a terminal'(context) {
    await start(context, { command: 'node -p process.stdout.isTTY', pty: true }, /^true/m);
  },
  async 'end a tree of processes'(context) {
    writeFileSync(join(context.folder, 'tree.cjs'), TREE);
    const pid = await start(context, { command: 'node tree.cjs', wait_for: 'beating' }, /beating/);
    await context.callTool('force_terminate', { pid });
    const beatsAfterAPause = async () => {
      await sleep(QUIET_MS);
      return statSync(join(context.folder, 'beats')).size;
    };
    if ((await beatsAfterAPause()) !== (await beatsAfterAPause())) throw new Error('a grandchild is still running');
  },
};

const tools = ['start_process', 'interact_with_process', 'force_terminate'];
export const selfTests = Object.entries(STEPS).map(([name, run]) =>
  contribute(SelfTests, { create: () => ({ name, tools, run }) }),
);
