import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './bundle.js';
import { root, shippedPlugins } from './workspace.js';

/** The settings and the tools as the source defines them. */
export async function loadDefinitions() {
  const names = shippedPlugins().map(({ name }) => name);
  const outdir = mkdtempSync(join(tmpdir(), 'deskhand-definitions-'));
  const load = (name) => import(pathToFileURL(join(outdir, `${name}.js`)).href);
  try {
    const entries = {
      'kernel-settings': 'core/kernel/src/config/kernel-settings.ts',
      catalog: 'core/kernel/src/dispatch/catalog.ts',
      ...Object.fromEntries(names.map((name) => [name, join(root, 'plugins', name, 'src/index.ts')])),
    };
    await bundle({ entries, plugins: [], outdir });
    writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }');
    const plugins = await Promise.all(names.map(async (name) => (await load(name)).default));
    const pluginSettings = plugins.flatMap(({ name, settings }) =>
      Object.entries(settings?.definitions ?? {}).map(([key, setting]) => [
        setting.topLevel ? key : `${name}.${key}`,
        setting,
      ]),
    );
    const settings = [...Object.entries((await load('kernel-settings')).KERNEL_SETTINGS), ...pluginSettings].map(
      ([key, setting]) => {
        const { $schema: _dialect, ...jsonSchema } = setting.schema['~standard'].jsonSchema.input({
          target: 'draft-07',
        });
        // This default depends on the machine.
        return { ...setting, key, jsonSchema, default: key === 'defaultShell' ? undefined : setting.default };
      },
    );
    const { catalogEntries, listing } = await load('catalog');
    const tools = plugins.flatMap(catalogEntries).map((entry) => ({ ...entry, listed: listing(entry) }));
    return { plugins, settings, tools };
  } finally {
    rmSync(outdir, { recursive: true });
  }
}
