import { build } from 'esbuild';

// One file that holds its own copies of zod and the plugin API, so that installing the plugin fetches nothing else.
await build({
  entryPoints: ['src/index.ts'],
  outfile: 'dist/index.js',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // A bundled CommonJS library needs `require`.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
