// npm run power-cut -- [FILE_SYSTEM...]
// Cuts the power during each kind of change, on a real file system. A copy of a mounted image holds only what has
// reached its disk. The next server must leave the change whole and undoable, or leave nothing of it.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { DESKHAND, RpcClient } from './lib/rpc-client.js';
import { root } from './lib/workspace.js';

const lines = (word, count) => Array.from({ length: count }, (_, at) => `${word} line ${at}\n`).join('');
const OLD = { a: lines('old', 900), b: lines('older', 1500) };
const write = (count, mode = 'rewrite') => ['write_file', { path: 'a', content: lines('new', count), mode }];
const overB = { source: 'a', destination: 'b', overwrite: true };
const edits = ['a', 'b'].map((file_path) => ({ file_path, old_string: 'line 7\n', new_string: 'line seven\n' }));

/** The calls of each case. The power is cut during or after the last. */
const CASES = {
  shrink: [write(300)],
  'shrink, then grow': [write(300), write(2000)],
  'large write': [write(30_000)],
  append: [write(700, 'append')],
  batch: [['apply_edits', { edits }]],
  delete: [['delete_file', { path: 'a' }]],
  move: [['move_file', overB]],
  copy: [['copy_file', overB]],
  'undo of a write': [write(300), ['undo_change', {}]],
  'undo of a deletion': [
    ['delete_file', { path: 'a' }],
    ['undo_change', {}],
  ],
};
/** A number counts the system calls that have changed the working folder. The first two come once the files are written. */
const MOMENTS = ['after the flush', 'at the reply', 0, 1, 2, 3];

const scratch = mkdtempSync(join(tmpdir(), 'deskhand-power-cut-'));
const [blank, live, cut, disk, plan] = ['blank', 'live', 'cut', 'disk', 'plan'].map((name) => join(scratch, name));
const [home, work] = ['home', 'work'].map((name) => join(disk, name));
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });

/** What other programs do just before the cut. It decides how much of the change reaches the disk. */
const FLUSHES = {
  nothing: () => {},
  'another file': () => writeFileSync(join(disk, 'other'), 'x', { flush: true }),
  'the working folder': () => run('sync', ...readdirSync(work).map((name) => join(work, name)), work),
};

/** A copy that is cut short leaves its temporary file, which loses nothing. */
const contents = () =>
  Object.fromEntries(
    readdirSync(work)
      .filter((name) => !name.startsWith('.deskhand-'))
      .map((name) => [name, readFileSync(join(work, name), 'utf8')]),
  );

async function mounted(image, use) {
  run('mount', '-o', 'loop', image, disk);
  try {
    return await use();
  } finally {
    run('umount', '--lazy', disk);
  }
}

/** Returns the folder's content after each call that was answered, or nothing if the change has no such moment. */
async function cutPower(calls, moment, flush) {
  for (const path of [plan, `${plan}.done`]) rmSync(path, { force: true });
  const command = DESKHAND.toSpliced(1, 0, '--import', join(root, 'test/files/interrupter.js'));
  const client = new RpcClient(command, { home, cwd: work, env: { INTERRUPTIONS: plan } });
  await client.open();
  const versions = [];
  for (const call of calls) {
    const isCut = call === calls.at(-1) && typeof moment === 'number';
    if (isCut) writeFileSync(plan, JSON.stringify({ within: work, at: moment, kill: true }));
    await client.call(call[0], call[1]).catch(() => {});
    versions.push(contents());
  }
  if (moment === 'after the flush') await sleep(500);
  client.child.kill('SIGKILL');
  await client.exited;
  if (typeof moment === 'number' && !existsSync(`${plan}.done`)) return undefined;
  flush();
  run('cp', '--sparse=always', live, cut);
  return versions;
}

/** Returns what went wrong, if anything. `versions` are the whole states that the folder may be in. */
async function reboot(versions) {
  // A time namespace makes the machine seem to have started since the cut, to the second.
  await sleep(1100);
  const flags = ['--time', '--fork', `--boottime=-${Math.floor(uptime())}`, ...DESKHAND];
  const options = { cwd: work, env: { PATH: process.env.PATH, HOME: home } };
  const deskhand = (...args) => spawnSync('unshare', [...flags, ...args], options).stdout.toString();
  let said = deskhand('call', 'list_changes', '{}');
  for (let undos = 0; !isDeepStrictEqual(contents(), OLD); undos++) {
    if (!versions.some((version) => isDeepStrictEqual(contents(), version))) return `a file is torn or lost\n${said}`;
    if (undos === versions.length) return `it cannot be undone\n${said}`;
    said += deskhand('undo');
  }
  return /damaged|except in|failed/.test(said) ? said : undefined;
}

mkdirSync(disk);
try {
  for (const type of process.argv.length > 2 ? process.argv.slice(2) : ['ext4']) {
    rmSync(blank, { force: true });
    run('truncate', '--size=320M', blank);
    run(`mkfs.${type}`, '-q', blank);
    await mounted(blank, () => {
      for (const folder of [home, work]) mkdirSync(folder);
      for (const [name, content] of Object.entries(OLD)) writeFileSync(join(work, name), content);
    });
    let cuts = 0;
    for (const [name, calls] of Object.entries(CASES)) {
      let versions;
      for (const moment of MOMENTS) {
        for (const [flushed, flush] of Object.entries(FLUSHES)) {
          run('cp', '--sparse=always', blank, live);
          const seen = await mounted(live, () => cutPower(calls, moment, flush));
          if (!seen) break;
          versions ??= seen;
          cuts++;
          const fault = await mounted(cut, () => reboot(versions));
          if (!fault) continue;
          console.log(`${type}, ${name}, moment ${moment}, flushing ${flushed}: ${fault}`);
          process.exitCode = 1;
        }
      }
    }
    console.log(`${type}: ${cuts} cuts`);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
