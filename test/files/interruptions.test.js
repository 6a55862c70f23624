import {
  appendFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { skipUnless } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { BIN, runCli, startServer } from '../support/server.js';
import { contentsOf, edit } from './support.js';

const INTERRUPTER = new URL('interrupter.js', import.meta.url).href;
/** A save that changes a file's size sets the size, and then writes at most twice. */
const CALLS_PER_SAVE = 3;
let plans = 0;

/** `during` makes a call under a plan for the interrupter, and says whether the plan came into effect. */
async function startInterruptible(context, space) {
  context.skip(process.platform !== 'linux', 'counts the synchronous calls that only Linux gets');
  const planFile = join(space.root, 'plan');
  const command = [process.execPath, '--import', INTERRUPTER, BIN];
  const server = await startServer({ space, command, env: { INTERRUPTIONS: planFile } });
  const during = async (plan, tool, args) => {
    space.write(planFile, JSON.stringify({ within: space.work, ...plan, serial: plans++ }));
    const reply = await server.call(tool, args).catch(() => undefined);
    const happened = existsSync(`${planFile}.done`);
    for (const path of [planFile, `${planFile}.done`]) rmSync(path, { force: true });
    return { reply, happened };
  };
  return { ...server, during };
}

test('an append at any moment of a batch is kept, and the batch is all or none', async (context) => {
  const space = scratch();
  const { during } = await startInterruptible(context, space);
  const edits = [edit('a', 'old', 'n'), edit('b', 'old', 'n')];
  const outcomes = new Set();
  for (let at = 0, happened = true; happened; at++) {
    for (const name of ['a', 'b']) space.write(name, 'old\n');
    const plan = { at, within: space.root, append: space.path('b'), line: 'theirs\n' };
    const result = await during(plan, 'apply_edits', { edits });
    ({ happened } = result);
    const word = result.reply.isError ? 'old' : 'n';
    expect(contentsOf(space.work)).toEqual({ a: `${word}\n`, b: `${word}\n${happened ? 'theirs\n' : ''}` });
    outcomes.add(word);
  }
  expect(outcomes.size).toBe(2);
});

test('a killed batch is taken back, sparing what has changed since, and the agent and the audit log hear', async (context) => {
  const space = scratch();
  const names = ['a', 'b', 'c', 'd'];
  const inodes = names.map((name) => statSync(space.write(name, 'old\n')).ino);
  const { during } = await startInterruptible(context, space);
  const edits = names.map((name) => edit(name, 'old', 'new'));
  await during({ at: 2, kill: true }, 'apply_edits', { edits });
  expect(names.map(space.read)).toEqual(['new\n', 'new\n', 'new\n', 'old\n']);
  appendFileSync(space.path('b'), 'theirs\n');

  const next = await startServer({ space });
  expect(await next.ok('list_sessions')).toMatch(
    /killed during apply_edits on .*a and 3 more.*changed since: \S*\/b\./,
  );
  expect(contentsOf(space.work)).toEqual({ a: 'old\n', b: 'new\ntheirs\n', c: 'old\n', d: 'old\n' });
  expect(names.map((name) => statSync(space.path(name)).ino)).toEqual(inodes);
  expect(await next.ok('list_sessions')).not.toContain('killed');
  await next.close();
  expect((await runCli(space, ['audit'])).stdout).toContain('recovery');
});

test.for([
  ['write', 0, () => ['write_file', { path: 'target', mode: 'rewrite', content: 'x' }]],
  ['move between file systems', 2, (source) => ['move_file', { source, destination: 'target', overwrite: true }]],
])('a killed %s does not stand in the way of deskhand undo', async ([, at, request], context) => {
  const space = scratch();
  skipUnless(context, existsSync('/dev/shm'), 'there is no second file system');
  const elsewhere = mkdtempSync('/dev/shm/deskhand-test-');
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  const source = space.write(join(elsewhere, 'source'), 'source');
  for (const name of ['earlier', 'target']) space.write(name, 'old');
  const { ok, during } = await startInterruptible(context, space);
  await ok('edit_block', edit('earlier', 'old', 'new'));
  expect(await during({ at, kill: true }, ...request(source))).toEqual({ happened: true });

  expect((await runCli(space, ['undo'])).stdout).toMatch(/None of that change remains[^]*Restored .*earlier/);
  expect([contentsOf(space.work), contentsOf(elsewhere)]).toEqual([
    { earlier: 'old', target: 'old' },
    { source: 'source' },
  ]);
});

test(
  'edits, outside writers and kills in any mixture lose no byte that anyone wrote',
  { timeout: 300_000 },
  async (context) => {
    const space = scratch();
    const names = ['a', 'b', 'c'];
    const written = Object.fromEntries(names.map((name) => [name, []]));
    const inodes = names.map((name) => statSync(space.write(name, '[]\n')).ino);
    const rounds = fc.record({
      files: fc.shuffledSubarray(names, { minLength: 1 }),
      padding: fc.constantFrom(0, 40, 9000),
      moment: fc.nat(1000),
      victim: fc.constantFrom(...names),
      kind: fc.constantFrom('append', 'append', 'append', 'append', 'kill', 'both', 'kill, then append'),
    });
    const { SEED = 12, ROUNDS = 24 } = process.env;
    let server = await startInterruptible(context, space);
    let interruptions = 0;
    for (const [round, { files, padding, moment, victim, kind }] of fc
      .sample(rounds, { seed: +SEED, numRuns: +ROUNDS })
      .entries()) {
      const [ours, theirs] = [`ours ${round}\n`, `theirs ${round}\n`];
      const edits = files.map((name) =>
        edit(name, /\[\.*\]/.exec(space.read(name))[0], `${ours}[${'.'.repeat(padding)}]`),
      );
      const append = ['append', 'both'].includes(kind) && space.path(victim);
      const plan = { at: moment % (files.length * CALLS_PER_SAVE), append, line: theirs, kill: kind !== 'append' };
      const { reply, happened } = await server.during(plan, 'apply_edits', { edits });
      if (kind === 'kill, then append') appendFileSync(space.path(victim), theirs);
      if (kind === 'kill, then append' || (append && happened)) written[victim].push(theirs);
      interruptions += happened;

      if (!reply) server = await startInterruptible(context, space);
      const said = reply?.text ?? (await server.ok('list_sessions'));
      const landed = files.filter((name) => space.read(name).includes(ours));
      const made = reply ? !reply.isError : said.includes('made in full');
      expect(landed, said).toEqual(
        made ? files : /changed since|made in part/.test(said) ? landed.filter((name) => name === victim) : [],
      );
      for (const name of landed) written[name].push(ours);
      for (const name of names) {
        expect(space.read(name), said).toMatch(/^(ours \d+\n)*\[\.*\]\n(theirs \d+\n)*$/);
        for (const line of written[name]) expect(space.read(name), `round ${round}: ${said}`).toContain(line);
      }
      expect(readdirSync(space.work)).toEqual(names);
    }
    expect(interruptions).toBeGreaterThan(ROUNDS / 2);
    expect(names.map((name) => statSync(space.path(name)).ino)).toEqual(inodes);
  },
);

test.for([
  ['a kill as the journal is written', (space) => ({ within: `${space.stateDirectory}/journal` }), 6],
  ['a power cut as the files are written', (space) => ({ powerCut: space.stateDirectory }), 5],
])('%s leaves a batch all or none, as the next server says', async ([, planIn, moments], context) => {
  const space = scratch();
  const start = () => startInterruptible(context, space);
  let server = await start();
  for (let at = 0; at < moments; at++) {
    // No content comes twice, since the store would have it already.
    const old = { a: `the old a ${at}\n`, b: `the old b ${at}, which is long\n` };
    space.writeAll(old);
    const edits = [edit('a', 'old', 'new and longer'), edit('b', 'old', 'n')];
    const { happened } = await server.during({ at, kill: true, ...planIn(space) }, 'apply_edits', { edits });
    expect(happened).toBe(true);

    server = await start();
    const said = await server.ok('list_sessions');
    const isMade = said.includes('made in full');
    expect(space.read('b'), said).toBe(isMade ? old.b.replace('old', 'n') : old.b);
    if (isMade) await runCli(space, ['undo']);
    expect(contentsOf(space.work), `at ${at}: ${said}`).toEqual(old);
  }
});

test('changes that were flushed before a power cut can be undone, the first and a new file among them', async (context) => {
  const space = scratch();
  space.write('a', 'old');
  const { ok, during } = await startInterruptible(context, space);
  await ok('edit_block', edit('a', 'old', 'new'));
  await ok('write_file', { path: 'b', content: 'b' });
  await vi.waitFor(() => expect(readdirSync(`${space.stateDirectory}/journal/pending`)).toEqual([]), 10_000);
  const plan = { at: 0, within: `${space.stateDirectory}/locks`, powerCut: space.stateDirectory, kill: true };
  await during(plan, 'create_directory', { path: 'd' });

  expect((await runCli(space, ['undo'])).stdout).toContain('Removed');
  expect((await runCli(space, ['undo'])).stdout).toContain('Restored');
  expect(contentsOf(space.work)).toEqual({ a: 'old' });
});

test('an undo that is killed once it is listed counts as made', async (context) => {
  const space = scratch();
  const { ok, during } = await startInterruptible(context, space);
  for (const path of ['a', 'b']) await ok('write_file', { path, content: path });
  const entries = `${space.stateDirectory}/journal/entries`;
  await during({ at: 0, within: entries, kill: true }, 'undo_change', {});
  expect((await runCli(space, ['undo'])).stdout).toMatch(/made in full[^]*Removed .*a\n/);
  expect(contentsOf(space.work)).toEqual({});
});

test('moves and undos that are killed end up all or none', { timeout: 300_000 }, async (context) => {
  const space = scratch();
  space.configure({ checkpoints: { maxWaitSeconds: 60 } });
  const moves = ['a>b', 'b>a', 'd>new/d']
    .map((pair) => pair.split('>'))
    .map(([source, destination]) => ({ source, destination }));
  const wreck = 'rm -r d a; echo x > d; echo y > b; mkdir e; ln -s b e/link';
  const idOf = (reply) => /undo_change id: (\w+)/.exec(reply)[1];
  const undoWreck = async ({ ok }) => [
    'undo_change',
    { id: idOf(await ok('start_process', { command: wreck, timeout_ms: 60_000 })) },
  ];
  const cases = [
    [5, () => ['move_files', { moves }]],
    [8, undoWreck],
  ];
  let server = await startInterruptible(context, space);
  for (const [calls, prepare] of cases) {
    for (const at of process.env.ROUNDS ? Array(calls).keys() : [calls >> 1]) {
      for (const name of readdirSync(space.work)) rmSync(space.path(name), { recursive: true });
      for (const name of ['a', 'b', 'd/f', '.git/HEAD']) space.write(name, name);
      const request = await prepare(server);
      const before = contentsOf(space.work);
      expect(await server.during({ at, kill: true }, ...request)).toEqual({ happened: true });
      server = await startInterruptible(context, space);
      expect(await server.ok('list_sessions')).toContain('None of that change remains');
      expect(contentsOf(space.work), `${request[0]} at ${at}`).toEqual(before);
      await server.ok(...request);
    }
  }
});

test('a lock of version 2 that a killed server left is still understood', async () => {
  const space = scratch();
  const frozen = readFileSync(new URL('fixtures/claim-v2.jsonl', import.meta.url), 'utf8');
  space.write('made/a', 'moved');
  space.write('b', 'new\n');
  space.write('.deskhand-x-0.tmp', 'old\n');
  const claim = space.write(
    `${space.stateDirectory}/locks/000000000-1-elsewhere-0-0-0.lock`,
    `${frozen.replaceAll('/WORK', space.work)}null\n`,
  );
  utimesSync(claim, 0, 0);
  expect(await (await startServer({ space })).ok('list_changes')).toContain('None of that change remains');
  expect(contentsOf(space.work)).toEqual({ a: 'moved', b: 'old\n' });
});

test('a lock and a patch of version 1 that a killed server left are still recovered', async () => {
  const space = scratch();
  const frozen = (name) =>
    readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8').replaceAll('/WORK', space.work);
  space.write('f', 'new text\nontent\n');
  space.write('.deskhand-x-0.tmp', 'half');
  space.write('x-1.patch', frozen('patch-v1.txt'));
  const claim = space.write(`${space.stateDirectory}/locks/000000000-1-elsewhere-0-0-0.lock`, frozen('claim-v1.jsonl'));
  utimesSync(claim, 0, 0);
  await (await startServer({ space })).ok('list_changes');
  expect(contentsOf(space.work)).toEqual({ f: 'the old content\n' });
});

test.for([
  ['swap', 'move_files', { moves: ['ab', 'ba'].map(([source, destination]) => ({ source, destination })) }],
  ['replacing move', 'move_file', { source: 'a', destination: 'b', overwrite: true }],
  ['replacing copy', 'copy_file', { source: 'a', destination: 'b', overwrite: true }, 1],
])('after a reboot, a %s that never reached the disk counts as not made', async ([, tool, args, at = 0], context) => {
  const space = scratch();
  space.writeAll({ a: 'a', b: 'b' });
  const pending = `${space.stateDirectory}/journal/pending`;
  const { ok, during } = await startInterruptible(context, space);
  await ok('create_directory', { path: 'd' });
  await vi.waitFor(() => expect(readdirSync(pending)).toEqual([]), 10_000);
  await during({ at, within: pending, kill: true }, tool, args);
  for (const name of readdirSync(pending)) utimesSync(join(pending, name), 1000, 1000);

  expect(await (await startServer({ space })).ok('list_changes')).toContain('None of that change remains');
  expect(contentsOf(space.work)).toEqual({ a: 'a', b: 'b', d: '/' });
});

test.for([
  ['a torn write is taken back', undefined, /^\w+ \S+ create_dir.*\n.*None of that/, 'old text\n'],
  ['an edit made well before the reboot is not taken for one', 2000, /^\w+ \S+ edit_block/, 'new text\n'],
])('after a reboot, %s', async ([, editedAt, listing, content], context) => {
  const space = scratch();
  space.write('f', 'old text\n');
  const { ok, during } = await startInterruptible(context, space);
  await ok('create_directory', { path: 'd' });
  // The lock goes after the change is complete, and before its files are flushed.
  const plan = { at: 1, within: `${space.stateDirectory}/locks`, kill: true };
  await during(plan, 'edit_block', edit('f', 'old text', 'new word'));
  expect(space.read('f')).toBe('new word\n');
  space.write('f', 'new text\n');
  if (editedAt) utimesSync(space.path('f'), editedAt, editedAt);
  const pending = `${space.stateDirectory}/journal/pending`;
  for (const name of readdirSync(pending)) utimesSync(join(pending, name), 1000, 1000);

  expect(await (await startServer({ space })).ok('list_changes')).toMatch(listing);
  expect(space.read('f')).toBe(content);
});
