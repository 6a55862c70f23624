import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/**
 * The shipped plugins. Under the key "deskhand", a plugin's package.json may list `provides`, the services for which
 * it is the default, and `assets`, folders to copy beside the code as `{ name: path from the repository's root }`.
 */
export function shippedPlugins() {
  return readdirSync(join(root, 'plugins'))
    .map((name) => ({ name, folder: join(root, 'plugins', name) }))
    .filter(({ folder }) => existsSync(join(folder, 'src/index.ts')))
    .map(({ name, folder }) => {
      const manifest = readJson(folder, 'package.json');
      const workers = readdirSync(join(folder, 'src'), { recursive: true, encoding: 'utf8' })
        .filter((file) => file.endsWith('.worker.ts'))
        .map((file) => join(folder, 'src', file));
      return { name, folder, manifest, workers, provides: [], assets: {}, ...manifest.deskhand };
    });
}
