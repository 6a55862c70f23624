// esbuild plugins that take work out of the server's start.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { root } from './workspace.js';

/**
 * Importing a built-in as an ES module reads every export, which loads parts of Node that nothing here uses. Each
 * importer gets a stand-in of its own instead, from which the exports that it does not use drop out.
 */
const builtInsOnDemand = {
  name: 'built-ins-on-demand',
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind, importer }) => {
      if (kind !== 'import-statement') return undefined;
      return {
        path,
        namespace: 'built-in',
        suffix: `?${encodeURIComponent(relative(root, importer))}`,
        sideEffects: false,
      };
    });
    build.onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => {
      const lazily = (member) => `/* @__PURE__ */ (() => process.getBuiltinModule('${path}')${member})()`;
      const names = Object.keys(process.getBuiltinModule(path)).filter((name) => /^[a-z]\w*$/i.test(name));
      const named = names.map((name) => `const _${name} = ${lazily(`.${name}`)}; export { _${name} as ${name} };`);
      return { contents: [...named, `export default ${lazily('')};`].join('\n') };
    });
  },
};

const withoutAjv = {
  name: 'without-ajv',
  setup(build) {
    build.onResolve({ filter: /validation\/ajv-provider\.js$|^@modelcontextprotocol\/server\/_shims$/ }, () => ({
      path: join(root, 'core/kernel/src/transport/no-validator.ts'),
    }));
  },
};

/** The SDK builds the schema of every message as it loads. Marked pure, those that a server never uses drop out. */
const onlyUsedSchemas = {
  name: 'only-used-schemas',
  setup(build) {
    build.onLoad({ filter: /sdk[\\/]dist[\\/]esm[\\/]types\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        // A statement ends where the next line starts a statement or a comment in the first column.
        /^((?:export )?const \w+Schema = )([^]*?);(?=\n[\w/])/gm,
        '$1/* @__PURE__ */ (() => $2)();',
      ),
    }));
  },
};

/** zod compiles a parser for each object on first use. The switch must be set before any chunk builds a schema. */
const uncompiledSchemas = {
  name: 'uncompiled-schemas',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]core[\\/]core\.js$/ }, ({ path }) => ({
      contents: `${readFileSync(path, 'utf8')}\nconfig({ jitless: true });`,
    }));
  },
};

export const startUpTuning = [builtInsOnDemand, withoutAjv, onlyUsedSchemas, uncompiledSchemas];
