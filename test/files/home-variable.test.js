import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServer } from '../support/server.js';

test('$HOME at the start of a path is the home folder, and any other $ is part of a name', async () => {
  const server = await startServer();
  for (const path of ['$HOME/a.txt', '${HOME}/b.txt', '$id/c.txt', './$HOME2/d.txt']) {
    await server.ok('write_file', { path, content: 'x' });
  }
  const written = [join(server.home, 'a.txt'), join(server.home, 'b.txt'), '$id/c.txt', '$HOME2/d.txt'];
  expect(written.map(server.read)).toEqual(['x', 'x', 'x', 'x']);
  expect(existsSync(server.path('$HOME'))).toBe(false);
});
