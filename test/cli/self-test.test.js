import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { runCli } from '../support/server.js';

test('the self-test does each job, and leaves nothing behind', async (context) => {
  needs(context, 'bwrap');
  const space = scratch();
  const { code, stdout } = await runCli(space, ['doctor', '--self-test'], { env: { TMPDIR: space.outside } });
  const [facts, steps] = stdout.trim().split('\n\n');
  expect(facts).toContain(`node: ${process.version}`);
  expect(steps.split('\n').toSorted()).toEqual(
    [
      'end a tree of processes',
      'outline a source file',
      'run a command',
      'save and read a file',
      'search',
      'stop a write outside the sandbox',
      'talk to a REPL',
      'undo a change',
      'use a terminal',
    ].map((step) => `ok       ${step}`),
  );
  expect(code).toBe(0);
  expect([readdirSync(space.outside), readdirSync(space.work)]).toEqual([[], []]);
  expect(existsSync(join(space.stateDirectory, 'undo'))).toBe(false);
});

test('a sandbox that does not confine fails, and a tool that is off is skipped', async (context) => {
  const space = scratch();
  for (const name of ['touch', 'node']) symlinkSync(needs(context, name)[0], join(space.outside, name));
  // It runs the command with no limits at all.
  const leaky = '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\n[ $# -gt 0 ] && shift\nexec "$@"\n';
  space.write(join(space.outside, 'bwrap'), leaky, { mode: 0o755 });
  const env = { PATH: space.outside };
  const args = ['doctor', '--self-test', '--json', '--plugins', 'fs,sandbox', '--set', 'disabledTools=write_file'];
  const { code, stdout } = await runCli(space, args, { env });
  expect(JSON.parse(stdout).steps).toMatchObject([
    { status: 'skipped', detail: 'your config turns write_file off' },
    { status: 'failed', name: 'stop a write outside the sandbox' },
    ...['code', 'history', 'process', 'search'].map((name) => ({ status: 'skipped', name: `the steps of "${name}"` })),
  ]);
  expect(code).toBe(1);
});
