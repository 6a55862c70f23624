import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startTestServer } from 'deskhand/testing';
import plugin from '../dist/index.js';

async function count(t, content, config) {
  const server = await startTestServer({ plugins: [plugin], config });
  t.after(() => server.close());
  const path = join(server.directory, 'notes.txt');
  writeFileSync(path, content);
  return server.call('my_plugin_count', { path });
}

await test('counts the words in a file', async (t) => {
  assert.equal((await count(t, 'one two\nthree\n')).text, 'Words: 3');
});

await test('refuses a file over maxBytes', async (t) => {
  assert.equal((await count(t, 'one two', { 'my-plugin.maxBytes': 3 })).isError, true);
});

await test("obeys the user's denied paths", async (t) => {
  assert.match((await count(t, 'one', { deniedPaths: ['notes.txt'] })).text, /Path not allowed/);
});
