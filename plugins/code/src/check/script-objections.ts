import { parse, type ParserPlugin } from '@babel/parser';
import type { Objection } from './fault';

/** What is valid somewhere: in CommonJS, in a snippet, or once other files are known. */
const LENIENT = {
  sourceType: 'unambiguous',
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
  allowUndeclaredExports: true,
  attachComment: false,
} as const;

function dialectsOf(language: string, path: string): ParserPlugin[][] {
  if (language === 'javascript') return [['jsx'], ['jsx', 'flow']];
  return language === 'tsx' ? [['typescript', 'jsx']] : [[['typescript', { dts: /\.d\.[cm]?ts$/.test(path) }]]];
}

/** The text passes if it is valid in any dialect. The one that got furthest words the error. */
export function scriptObjections(language: string, text: string, path: string): Objection[] {
  const objections: Objection[] = [];
  for (const dialect of dialectsOf(language, path)) {
    for (const decorators of ['decorators-legacy', 'decorators'] as const) {
      try {
        parse(text, {
          ...LENIENT,
          plugins: [...dialect, decorators, 'decoratorAutoAccessors', 'deprecatedImportAssert'],
        });
        return [];
      } catch (error) {
        if (!(error instanceof SyntaxError && 'pos' in error)) throw error;
        const index = Number(error.pos);
        const problem =
          index < text.length
            ? error.message.replace(/\.? \(\d+:\d+\)$/, '')
            : 'the file ends with something left open';
        objections.push({ index, problem });
      }
    }
  }
  return objections.sort((a, b) => b.index - a.index).slice(0, 1);
}
