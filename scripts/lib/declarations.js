import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { generateDtsBundle } from 'dts-bundle-generator';
import { root } from './workspace.js';

const ENTRIES = { plugin: 'core/api/src/index.ts', testing: 'core/testing/src/index.ts' };

/** The public API's types, each entry in one file, by the path where it is committed. */
export function rolledUpDeclarations() {
  const entries = Object.entries(ENTRIES).filter(([, source]) => existsSync(join(root, source)));
  const output = { noBanner: true, exportReferencedTypes: false };
  const texts = generateDtsBundle(
    entries.map(([, source]) => ({ filePath: join(root, source), output })),
    { preferredConfigPath: join(root, 'tsconfig.json') },
  );
  return Object.fromEntries(entries.map(([name], index) => [`core/api/declarations/${name}.d.ts`, texts[index]]));
}
