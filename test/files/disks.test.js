import { accessSync, constants, linkSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { skipUnless } from '../support/programs.js';
import { contentsOf, edit, startWithMounts, tmpfs } from './support.js';

const BIG = 'x'.repeat(300_000);

test('a full disk leaves every file as it was', async (context) => {
  const { fails, ok, inside, write, read } = await startWithMounts(context, tmpfs('small', '256k'));
  for (const name of ['plain', 'linked']) writeFileSync(inside(`small/${name}`), 'old content');
  linkSync(inside('small/linked'), inside('small/alias'));
  write('big', BIG);
  write('roomy', 'old content');
  const before = contentsOf(inside('small'));

  for (const [tool, args] of [
    ['write_file', { path: 'small/plain', mode: 'rewrite', content: BIG }],
    ['write_file', { path: 'small/plain', mode: 'append', content: BIG }],
    ['write_file', { path: 'small/linked', mode: 'rewrite', content: BIG }],
    ['write_file', { path: 'small/new/file', content: BIG }],
    ['apply_edits', { edits: [edit('roomy', 'old', 'new'), edit('small/plain', 'old', BIG)] }],
    ['apply_edits', { edits: [edit('small/plain', 'old', 'new'), edit('small/linked', 'old', BIG)] }],
    ['copy_file', { source: 'big', destination: 'small/plain', overwrite: true }],
    ['move_file', { source: 'big', destination: 'small/plain', overwrite: true }],
  ]) {
    expect(await fails(tool, args)).toMatch(/ENOSPC.*small\/\w+.*disk is full/);
    expect(contentsOf(inside('small'))).toEqual(before);
  }
  expect([read('big'), read('roomy')]).toEqual([BIG, 'old content']);
  expect(await ok('list_changes')).toContain('No changes');
});

test('a move that fails on a disk with no room at all puts back the very files that it had taken', async (context) => {
  const { fails, ok, inside, write } = await startWithMounts(context, tmpfs('small', '256k'));
  writeFileSync(inside('small/a'), 'a'.repeat(100_000));
  expect(() => writeFileSync(inside('small/filler'), BIG)).toThrow('ENOSPC');
  write('big', BIG);
  const state = () => [contentsOf(inside('small')), statSync(inside('small/a')).ino];
  const before = state();
  const moves = [
    { source: 'small/a', destination: 'out' },
    { source: 'big', destination: 'small/big' },
  ];

  for (const [tool, args] of [
    ['move_file', { source: 'big', destination: 'small/a', overwrite: true }],
    ['move_files', { moves }],
  ]) {
    expect(await fails(tool, args)).not.toContain('in part');
    expect(state()).toEqual(before);
  }
  expect(await ok('list_changes')).toContain('No changes');
});

test('when the disk of the journal is full, writes say so and a permanent delete still works', async (context) => {
  const { ok, fails, inside, read, stateDirectory, work } = await startWithMounts(
    context,
    tmpfs('../home/.local/state', '64k'),
  );
  await ok('write_file', { path: 'f', content: 'one' });
  expect(() => writeFileSync(inside(`${stateDirectory}/filler`), BIG)).toThrow('ENOSPC');

  expect(await fails('start_process', { command: 'rm f' })).toContain('permanent: true');
  expect(await ok('edit_block', { ...edit('f', 'one', 'two'), permanent: true })).toContain('cannot be undone');
  expect(await fails('undo_change')).toContain('cannot be undone');
  expect(await fails('delete_file', { path: 'f' })).toContain('permanent: true');
  expect(read('f')).toBe('two');
  await ok('delete_file', { path: 'f', permanent: true });
  expect(readdirSync(work)).toEqual([]);
});

test('files can be changed although the home folder is read-only', async (context) => {
  const { ok, read, stderr } = await startWithMounts(context, 'mount -t tmpfs -o ro tmpfs ../home');
  expect(await ok('write_file', { path: 'f', content: 'x' })).toContain('cannot be undone');
  expect(read('f')).toBe('x');
  await expect.poll(stderr).toContain('not locked against other servers');
});

test('every operation also works on a file system that is not known to be local', async (context) => {
  // With an empty mount table, as on other systems.
  const { ok, inside } = await startWithMounts(
    context,
    `${tmpfs('dir', '4m')}\nmount --bind /dev/null /proc/$$/mountinfo`,
  );
  await ok('write_file', { path: 'dir/a/f', content: 'one\n' });
  await ok('write_file', { path: 'dir/a/f', content: 'two\n', mode: 'append' });
  await ok('edit_block', edit('dir/a/f', 'one', '1'));
  await ok('copy_file', { source: 'dir/a', destination: 'dir/b' });
  await ok('move_file', { source: 'dir/b', destination: 'c' });
  await ok('delete_file', { path: 'dir/a' });
  expect(await ok('read_file', { path: 'c/f' })).toMatch(/\n1\ntwo$/);
  for (let changes = 6; changes > 0; changes--) await ok('undo_change');
  expect(contentsOf(inside('.'))).toEqual({ dir: '/' });
});

test('a stalled mount holds up no other call, nor the end of the server', async (context) => {
  context.skip(process.platform !== 'linux', 'needs FUSE');
  skipUnless(context, canOpen('/dev/fuse') || process.getuid() !== 0, 'FUSE is not available');
  context.skip(!canOpen('/dev/fuse'), 'this user may not use FUSE');
  // A FUSE mount whose requests nobody reads.
  const mounts = `mkdir cloud; exec 9<>/dev/fuse
    mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 stalled cloud`;
  const server = await startWithMounts(context, mounts, { config: { 'file-io': { timeoutSeconds: 3 } } });
  const { ok, fails, path } = server;
  symlinkSync('cloud/f', path('link'));
  await ok('write_file', { path: 'local', content: 'old' });

  const order = [];
  const stuck = ['link', ...Array(8).keys()].map(async (name) => {
    const reply = await fails('read_file', { path: name === 'link' ? name : `cloud/${name}` });
    order.push('stalled');
    return reply;
  });
  await ok('edit_block', edit('local', 'old', 'new'));
  order.push('local');
  for (const reply of await Promise.all(stuck)) expect(reply).toMatch(/ETIMEDOUT.*cloud/);
  expect(order[0]).toBe('local');
  expect(await ok('list_directory', { path: '.', depth: 1 })).toContain('[FILE] local');

  const ended = new Promise((resolve) => (server.client.onclose = resolve));
  process.kill(server.pid, 'SIGTERM');
  await ended;
});

function canOpen(path) {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
