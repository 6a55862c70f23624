import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { shell, start, stateOf } from '../checkpoints/support.js';
import { needs, skipUnless } from '../support/programs.js';
import { startServer } from '../support/server.js';
import { contentsOf, modeOf, startWithMounts } from './support.js';

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });

function aclTools(context) {
  context.skip(process.platform !== 'linux', 'needs POSIX ACLs');
  const [setfacl, getfacl] = needs(context, 'setfacl', 'getfacl');
  return { grant: (path) => run(setfacl, '-m', 'u:4343:rw', path), aclOf: (path) => run(getfacl, '-cnp', path) };
}

test('a copy, and a move between file systems, keep the ACL', async (context) => {
  const { grant, aclOf } = aclTools(context);
  skipUnless(context, existsSync('/dev/shm'), 'there is no second file system');
  const elsewhere = mkdtempSync('/dev/shm/deskhand-test-');
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  const { ok, write, path } = await startServer();
  grant(write('dir/f', 'secret', { mode: 0o600 }));
  symlinkSync('f', path('dir/link'));
  const [acl, contents] = [aclOf(path('dir/f')), contentsOf(path('dir'))];

  await ok('copy_file', { source: 'dir/f', destination: 'copy' });
  await ok('move_file', { source: 'dir', destination: `${elsewhere}/dir` });
  expect([aclOf(path('copy')), aclOf(`${elsewhere}/dir/f`), contentsOf(`${elsewhere}/dir`)]).toEqual([
    acl,
    acl,
    contents,
  ]);
});

test('where the ACL cannot follow, the group gets none of its rights', async (context) => {
  const { grant } = aclTools(context);
  const { ok, write, inside } = await startWithMounts(context, 'mkdir plain; mount -t ramfs ramfs plain');
  const file = write('f', 'secret');
  chmodSync(file, 0o600);
  grant(file);
  expect(await ok('move_file', { source: 'f', destination: 'plain/f' })).toContain('could not be copied');
  expect(modeOf(inside('plain/f'))).toBe(0o600);
});

test("a restore gives a file its own ACL, and not its folder's default one", async (context) => {
  const { grant, aclOf } = aclTools(context);
  const { ok, write, path, work } = await startServer();
  const removeAndUndo = async () => {
    const acl = aclOf(path('log'));
    await ok('start_process', { command: 'rm log', timeout_ms: 30_000 });
    await ok('undo_change');
    expect(aclOf(path('log'))).toBe(acl);
  };
  write('log', 'secret', { mode: 0o640 });
  run('setfacl', '-dm', 'u:4444:rw', work);
  await removeAndUndo();
  chmodSync(path('log'), 0o600);
  grant(path('log'));
  await removeAndUndo();
});

test.for([
  ['a plain folder', 'rm -r d'],
  ['a project', 'rm -r d'],
  ['a project', './wipe'],
])(
  'in %s, the undo of %s keeps entries that deny, and default ACLs as they were',
  async ([place, command], context) => {
    const { aclOf } = aclTools(context);
    const { ok, write, path, work } = await startServer();
    if (place === 'a project') write('pyproject.toml', '');
    write('wipe', 'rm -r d', { mode: 0o755 });
    for (const name of ['d/open/f', 'd/private/f', 'd/shared/f']) write(name, name);
    await ok('start_process', { command: './none', timeout_ms: 30_000 });
    run('setfacl', '-m', 'u:4343:-', path('d/open'), path('d/open/f'));
    chmodSync(path('d/private'), 0o700);
    run('setfacl', '-dm', 'u:4343:-', path('d/private'));
    run('setfacl', '-m', 'u:4343:rwx', path('d/shared'));
    run('setfacl', '-dm', 'u:4444:rwx', work);
    const acls = () => ['d', ...Object.keys(contentsOf(path('d'), 'd/'))].map((name) => [name, aclOf(path(name))]);
    const before = acls();

    await ok('start_process', { command, timeout_ms: 30_000 });
    await ok('undo_change');
    expect(acls()).toEqual(before);
  },
);

const DENIED = 'mkdir d e; echo secret >d/f; echo other >e/g; setfacl -m u:4343:- d d/f; setfacl -dm u:4444:r d';
const GRANTED = 'mkdir d; echo secret >d/f; chmod go= d d/f; setfacl -m u:4343:rwX d d/f';
const INHERITING = 'mkdir d; echo secret >d/f; chmod 660 d/f; setfacl -dm u:4343:rw,g::rw,o::- d';
const CASES = [
  [DENIED, 'chmod 700 d'],
  [DENIED, 'chmod 777 d'],
  [GRANTED, 'chmod o+x d'],
  [DENIED, 'rm -r d; mkdir d'],
  [DENIED, 'mv d old; mkdir d'],
  [DENIED, 'mv d t; mv e d; mv t e'],
  [DENIED, 'echo public >t; mv t d/f'],
  [DENIED, 'cat d/f >t; mv t d/f'],
  [DENIED, 'setfacl -b d d/f'],
  [`${GRANTED}; mkdir e; echo new >e/g`, 'cp -a e/. d/'],
  [GRANTED, 'rm d/f; echo public >d/f; chmod 660 d/f'],
  [INHERITING, 'rm d/f; echo public >d/f'],
];

test.for(['a plain folder', 'a project'].flatMap((place) => CASES.map(([setUp, line]) => [place, line, setUp])))(
  'in %s, owners and ACLs follow the undo and redo of %s',
  async ([place, line, setUp], context) => {
    aclTools(context);
    const server = await start(context);
    shell(server, `${place === 'a project' ? 'touch pyproject.toml;' : ''} ${setUp}`);
    const state = () => [stateOf(server), shell(server, 'find . | sort | xargs getfacl -n')];
    const before = state();
    const reply = await server.run(line);
    const after = state();

    const undone = await server.undo(reply);
    expect(state()).toEqual(before);
    await server.undo(undone);
    expect(state()).toEqual(after);
  },
);

test('an ACL that stays the same is no change, and one that node_modules gets later outlasts an undo', async (context) => {
  const { aclOf } = aclTools(context);
  const server = await start(context);
  shell(server, `touch pyproject.toml; ${DENIED}; mkdir node_modules`);
  expect(await server.run('./tool; touch d d/f; cp -a d/f t; mv t d/f')).not.toContain('Files');

  shell(server, 'setfacl -m u:4343:- node_modules');
  const acl = aclOf(server.path('node_modules'));
  await server.undo(await server.run('chmod 700 node_modules'));
  expect(aclOf(server.path('node_modules'))).toBe(acl);
});
