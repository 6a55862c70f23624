// The part of the suite that `.ci/wine` runs. The rest drives bash, bubblewrap, LibreOffice or npm, or speaks HTTP.
import { defineConfig } from 'vitest/config';
import all from '../../vitest.config.js';

const FOLDERS = [
  'windows',
  'fs',
  'edit',
  'search',
  'undo',
  'files',
  'config',
  'history',
  'help',
  'documents',
  'guard',
  'kernel',
  'cli',
];

export default defineConfig({
  test: {
    ...all.test,
    include: FOLDERS.map((folder) => `test/${folder}/**/*.test.js`),
    setupFiles: ['test/windows/wine-gaps.js'],
  },
});
