import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { build } from 'esbuild';

/** Copies an asset. A `.ts` source is bundled for a browser instead, and a target named `.gz` is compressed. */
export async function placeAsset(source, target) {
  if (source.endsWith('.ts')) {
    await build({
      entryPoints: [source],
      outfile: target,
      bundle: true,
      minify: !process.env.DEBUG_BUILD,
      target: 'es2022',
      logLevel: 'warning',
    });
  } else if (target.endsWith('.gz') && !source.endsWith('.gz')) {
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, await promisify(gzip)(readFileSync(source), { level: 3 }));
  } else {
    cpSync(source, target, { recursive: true });
  }
}
