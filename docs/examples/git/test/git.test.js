import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Launcher } from 'deskhand/plugin';
import { replace, startTestServer } from 'deskhand/testing';
import plugin from '../dist/index.js';

/** A repository with two commits and two changed files. */
async function start(t, options) {
  const server = await startTestServer({ plugins: [plugin], ...options });
  t.after(() => server.close());
  const cwd = server.directory;
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd });
  git('init', '--quiet', '--initial-branch=main');
  for (const word of ['first', 'second', 'third']) {
    for (const name of ['notes.txt', '.env']) writeFileSync(join(cwd, name), `${word} in ${name}\n`);
    if (word === 'third') break;
    git('add', '.');
    git('commit', '--quiet', '--no-gpg-sign', '--message', word);
  }
  return async (tool, args) => (await server.call(tool, { path: cwd, ...args })).text;
}

await test('shows the status, the diff and the log', async (t) => {
  const call = await start(t, { config: { git: { logLimit: 1 } } });
  assert.equal(await call('git_status'), '## main\n M .env\n M notes.txt\n');
  assert.match(await call('git_diff'), /-second in notes.txt\n\+third in notes.txt/);
  assert.match(await call('git_diff', { revision: 'HEAD~..HEAD' }), /-first in notes.txt\n\+second in notes.txt/);
  assert.equal(await call('git_diff', { staged: true }), 'No changes.');
  assert.match(await call('git_log'), /^\w+ [\d-]+ Test: second\n$/);
});

await test('leaves out denied files, in old commits too', async (t) => {
  const call = await start(t, { config: { deniedPaths: ['.env'] } });
  for (const text of [await call('git_status'), await call('git_diff', { revision: 'HEAD~..HEAD' })]) {
    assert.match(text, /notes.txt/);
    assert.doesNotMatch(text, /\.env/);
  }
});

await test('obeys the guard', async (t) => {
  const call = await start(t, { config: { blockedCommands: ['git'] } });
  assert.match(await call('git_log'), /Command not allowed/);
  assert.match(await call('git_log', { path: import.meta.dirname }), /Path not allowed/);
  assert.match(await call('git_log', { revision: '--output=x' }), /expected a commit/);
});

await test('says when git was stopped', async (t) => {
  const launcher = { run: async () => ({ stdout: '', stderr: '', exitCode: null, stopped: 'timeout', notices: [] }) };
  const call = await start(t, { replace: [replace(Launcher, launcher)] });
  assert.match(await call('git_log'), /git was stopped \(timeout\)/);
});
