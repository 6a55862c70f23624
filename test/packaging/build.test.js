import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { bundle } from '../../scripts/lib/bundle.js';
import { shippedTable } from '../../scripts/lib/shipped-table.js';
import { startUpTuning } from '../../scripts/lib/start-up-tuning.js';
import { root } from '../../scripts/lib/workspace.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

test('built alone, with no plugin and no test kit to change its chunks, the kernel starts and serves no tool', async () => {
  const space = scratch();
  const outdir = join(space.outside, 'dist');
  const esbuildPlugins = [shippedTable([]), ...startUpTuning];
  await bundle({ entries: { deskhand: 'core/cli/src/main.ts' }, plugins: [], outdir, esbuildPlugins });
  cpSync(join(root, 'package.json'), join(space.outside, 'package.json'));
  const server = await startServer({
    space,
    command: [process.execPath, join(outdir, 'deskhand.js')],
    config: { plugins: [] },
  });
  expect((await server.client.listTools()).tools).toEqual([]);
});

test.for(startUpTuning)('the build fails when the patch $name matches nothing', async (patch) => {
  const options = { stdin: { contents: '1' }, bundle: true, write: false, logLevel: 'silent', plugins: [patch] };
  await expect(build(options)).rejects.toThrow('matched nothing');
});
