import { root } from './workspace.js';

/** An esbuild plugin that writes `virtual:shipped-plugins`, so that no source of the kernel names a plugin. */
export const shippedTable = (plugins) => ({
  name: 'shipped-plugins',
  setup(build) {
    const rows = plugins.map(({ name, provides, claims, settings, onlyWith, whenOff }) => {
      const facts = JSON.stringify({ provides, claims, settings, onlyWith, whenOff });
      return `'${name}': { ...${facts}, load: () => import('./plugins/${name}/src/index.ts') }`;
    });
    build.onResolve({ filter: /^virtual:shipped-plugins$/ }, ({ path }) => ({ path, namespace: 'virtual' }));
    build.onLoad({ filter: /^/, namespace: 'virtual' }, () => ({
      contents: `export default { ${rows.join(', ')} };`,
      resolveDir: root,
    }));
  },
});
