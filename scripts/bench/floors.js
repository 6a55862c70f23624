// The least that each job can cost on this machine, with no server in the way.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { rgPath } from '@vscode/ripgrep';
import { CALLS_A_ROUND } from './workloads.js';

const ANSWER_EVERYTHING = `process.stdin.on('data', (data) => {
  for (const [, id] of String(data).matchAll(/"id":(\\d+)/g)) process.stdout.write('{"id":' + id + ',"result":{}}\\n');
});`;
export const BARE_NODE = [process.execPath, '-e', ANSWER_EVERYTHING];

export function run(program, ...args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  child.stdout.resume();
  return once(child, 'close');
}

export async function smallFloors(samples, { small: { path, text } }) {
  for (let turn = 0; turn < CALLS_A_ROUND; turn++) {
    await samples.time('write', () => {
      writeFileSync(`${path}.new`, text, { flush: true });
      renameSync(`${path}.new`, path);
    });
    await samples.time('echo', () => run('/bin/sh', '-c', 'echo n'));
  }
}

export async function largeFloors(samples, { log, tree, flood }) {
  await samples.time('far', () => run('wc', '-l', log.path));
  await samples.time('search', () => run(rgPath, '-i', tree.needle, tree.path));
  await samples.time('flood', () => run('/bin/sh', '-c', flood.command));
}
