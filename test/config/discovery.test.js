import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { expect, test } from 'vitest';
import { writePlugin } from '../support/plugins.js';
import { scratch } from '../support/scratch.js';
import { BIN, runCli } from '../support/server.js';

const refused = (message) => ({ code: 1, stdout: '', stderr: expect.stringMatching(message) });

test.for([
  ['config.yaml', 'readOnly: true'],
  ['config.jsonc', '{ "readOnly": true } // mine'],
  ['.deskhand.yml', 'readOnly: true'],
  ['.deskhand.jsonc', '{ "readOnly": true, }'],
])('%s is found, and a second file beside it stops the start', async ([name, text]) => {
  const space = scratch();
  const folder = name.startsWith('.') ? space.work : dirname(space.configFile);
  space.write(join(folder, name), text);
  expect((await runCli(space, ['config', 'get', 'readOnly'])).stdout).toBe('true\n');
  space.write(join(folder, name.replace(/\w+$/, 'json')), '{}');
  expect(await runCli(space, [])).toEqual(refused(new RegExp(`more than one config file: .*json and .*${name}`)));
});

test('a DESKHAND_POLICY that names a missing file stops the start', async () => {
  const space = scratch();
  const env = { DESKHAND_POLICY: join(space.root, 'absent.json') };
  expect(await runCli(space, [], { env })).toEqual(refused(/DESKHAND_POLICY names .*absent\.json, which does not/));
});

test('--allow takes several folders, and a subcommand ends them', async () => {
  const space = scratch();
  for (const name of ['src', 'config']) mkdirSync(space.path(name));
  const get = ['config', 'get', 'allowedDirectories'];
  const allowed = async (...args) => JSON.parse((await runCli(space, args)).stdout);
  expect(await allowed('--allow', space.home, space.outside, 'src', ...get)).toEqual([
    space.home,
    space.outside,
    space.path('src'),
  ]);
  expect(await allowed(...get, '--allow', space.home, space.outside)).toEqual([space.home, space.outside]);
});

test.for(['', 'relative', undefined])('with HOME=%j, nothing is kept in the working folder', async (home) => {
  const space = scratch();
  const env = { HOME: home, USERPROFILE: home, XDG_CONFIG_HOME: undefined, XDG_STATE_HOME: undefined };
  const { userFile, stateDirectory } = JSON.parse((await runCli(space, ['config', 'path', '--json'], { env })).stdout);
  for (const path of [userFile, stateDirectory]) expect(isAbsolute(path) && !path.startsWith(space.work)).toBe(true);
});

test.runIf(process.platform !== 'win32')('a deleted working folder is named, with no stack trace', () => {
  const { work, env } = scratch();
  const args = ['-c', 'rmdir "$1" && exec "$2" "$3"', 'sh', work, process.execPath, BIN];
  const { status, stderr } = spawnSync('/bin/sh', args, { cwd: work, env, encoding: 'utf8' });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^deskhand: The working folder no longer exists.*\n$/)]);
});

test("a stray word starts the kernel once, and an absent plugin's command does not start serving", async () => {
  const space = scratch();
  space.configure({ plugins: [writePlugin(space, 'once', `start: { run: () => console.error('start') }`)] });
  expect((await runCli(space, ['some-folder'])).stderr.match(/^start$/gm)).toHaveLength(1);
  expect(await runCli(space, ['audit'])).toEqual(refused(/belongs to the plugin "history", which is off/));
});
