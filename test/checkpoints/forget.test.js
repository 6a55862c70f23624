import { expect, test } from 'vitest';
import { runCli, spawnServer } from '../support/server.js';
import { shell, start } from './support.js';

async function startWithCopy(context) {
  const server = await start(context);
  shell(
    server,
    'touch pyproject.toml; mkdir d; echo the-secret >d/env; echo other >other; echo true >tool; chmod +x tool',
  );
  await server.run('./tool');
  const copies = () => shell(server, 'grep -rl the-secret "$XDG_STATE_HOME" || true');
  expect(copies()).not.toBe('');
  return { ...server, copies };
}

test.for([
  ['an edit', (server) => server.ok('edit_block', { file_path: 'd/env', old_string: 'secret', new_string: 'end' })],
  ['the person', (server) => shell(server, 'rm d/env')],
])("--forget removes a running server's copy of what %s has removed", async ([, remove], context) => {
  const server = await startWithCopy(context);
  await remove(server);
  expect((await runCli(server, ['undo', '--forget', 'd'])).stdout).not.toContain('running server');
  expect(server.copies()).toBe('');

  await server.undo(await server.run('./tool; rm other'));
  expect(server.read('other')).toBe('other\n');
});

test('--forget says that a copy of the present content stays, and undo can still use it', async (context) => {
  const server = await startWithCopy(context);
  expect((await runCli(server, ['undo', '--forget', 'd/env'])).stdout).toContain('running server keeps a copy');
  await server.undo(await server.run('rm "$(echo d/env)"', { permanent: true }));
  expect(server.read('d/env')).toBe('the-secret\n');
});

test("a permanent delete removes another server's copy", async (context) => {
  const server = await startWithCopy(context);
  await (await spawnServer({ space: server.space })).ok('delete_file', { path: 'd/env', permanent: true });
  expect(server.copies()).toBe('');
});

test.for([
  ['mv d/env new; echo n >d/env', 'd/env', 'new'],
  ['cp d/env new; rm d/env', 'd/env', 'new'],
  ['cp d/env new', 'd/env', 'new'],
  ['mv d/env new', 'd', 'new'],
  ['mv d new', 'd/env', 'new/env'],
])('after %s, forgetting %s names %s, whose copies stay', async ([command, path, other], context) => {
  const server = await startWithCopy(context);
  await server.run(command);
  await server.ok('delete_file', { path: other });
  expect((await runCli(server, ['undo', '--forget', path])).stdout).toContain(`also been at ${server.path(other)}.`);
  expect(server.copies()).toContain('journal');

  await runCli(server, ['undo', '--forget', other]);
  expect(server.copies()).not.toContain('journal');
});

test('--forget names a file that a file tool moved it to, but no file with other content or none', async (context) => {
  const server = await startWithCopy(context);
  await server.run('touch d/empty empty; echo changed >other');
  expect((await runCli(server, ['undo', '--forget', 'd'])).stdout).not.toContain('also been');
  await server.ok('move_file', { source: 'd/env', destination: 'new' });
  expect((await runCli(server, ['undo', '--forget', 'd'])).stdout).toContain(`also been at ${server.path('new')}.`);
});
