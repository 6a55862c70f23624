import { expect, test } from 'vitest';
import { recordRelease, versionFaults } from '../../scripts/release/versions.js';
import { scratch } from '../support/scratch.js';

test('a package that changed since its release needs a higher version, a changelog and an API that it fits', () => {
  const { work, write } = scratch();
  const manifest = (folder, name, version, more) =>
    write(`${folder}/package.json`, JSON.stringify({ name, version, ...more }));
  const plugin = (version, range = '^1.0.0') =>
    manifest('plugins/notes', 'notes', version, { peerDependencies: { api: range } });
  manifest('.', 'product', '1.0.0');
  manifest('core/api', 'api', '1.0.0');
  plugin('1.0.0');
  for (const folder of ['core/api', 'plugins/notes']) write(`${folder}/CHANGELOG.md`, '## 1.0.0\n');
  write('plugins/notes/src/index.ts', 'one');
  write('scripts/release/released.json', '{}');
  recordRelease(work);
  write('plugins/notes/README.md', 'Words are not source.');
  expect(versionFaults(work)).toEqual([]);

  write('plugins/notes/src/index.ts', 'two');
  expect(versionFaults(work).join('\n')).toMatch(/^notes has changed since 1.0.0.*\nproduct has changed[^\n]*$/);
  manifest('.', 'product', '1.0.1');
  plugin('1.1.0', '^1.1.0');
  expect(versionFaults(work).join('\n')).toMatch(/^.* needs a section "## 1.1.0".\nnotes needs a range of api[^\n]*$/);
  plugin('1.1.0');
  write('plugins/notes/CHANGELOG.md', '## 1.1.0\n');
  expect(versionFaults(work)).toEqual([]);
});
