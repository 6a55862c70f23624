// The part of the suite that `.ci/wine` runs. The rest needs Unix programs or TCP, or is the same on every system.
import { defineConfig } from 'vitest/config';
import all from '../../vitest.config.js';

const PARTS = [
  'windows/*',
  'fs/*',
  'edit/*',
  'search/*',
  'undo/*',
  'files/*',
  'checkpoints/*',
  'code/*',
  'help/*',
  'config/presets',
  'config/set-value',
  'cli/setup',
  'documents/images',
  'documents/pdf-read',
  'kernel/protocol',
];

export default defineConfig({
  test: {
    ...all.test,
    include: PARTS.map((part) => `test/${part}.test.js`),
    setupFiles: ['test/windows/wine-gaps.js'],
  },
});
