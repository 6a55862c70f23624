import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { linux } from '../src/platform/linux';

test.runIf(process.platform === 'linux')('a quick look sees the new name of a process after its exec', async () => {
  const child = spawn('/bin/sh', ['-c', 'echo; read x; exec cat']);
  onTestFinished(() => child.kill());
  const name = async () => (await linux.processes({ quick: true })).find(({ pid }) => pid === child.pid).name;
  await once(child.stdout, 'data');
  expect(await name()).toBe('sh');
  child.stdin.write('\nback\n');
  await once(child.stdout, 'data');
  expect(await name()).toBe('cat');
});
