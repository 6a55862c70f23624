import { basename, extname } from 'node:path';

const GRAMMARS = {
  typescript: '.ts .mts .cts',
  tsx: '.tsx',
  javascript: '.js .mjs .cjs .jsx',
  python: '.py .pyi .pyw',
  go: '.go',
  rust: '.rs',
  java: '.java',
  ruby: '.rb .rake .gemspec rakefile gemfile',
  php: '.php',
  bash: '.sh .bash .bashrc .bash_profile',
  'c-sharp': '.cs',
  cpp: '.c .h .cc .cpp .cxx .hh .hpp',
};
const DATA_FORMATS = { json: '.json .jsonc', yaml: '.yaml .yml', toml: '.toml' };
const INTERPRETERS: Readonly<Record<string, Grammar>> = {
  sh: 'bash',
  bash: 'bash',
  dash: 'bash',
  node: 'javascript',
  python: 'python',
  ruby: 'ruby',
  php: 'php',
};

export type Grammar = keyof typeof GRAMMARS;
export type Language = Grammar | keyof typeof DATA_FORMATS;

export const GRAMMAR_NAMES = 'TypeScript, JavaScript, Python, Go, Rust, Java, Ruby, PHP, Bash, C, C++ and C#';

const BY_ENDING = new Map(
  Object.entries({ ...GRAMMARS, ...DATA_FORMATS }).flatMap(([language, endings]) =>
    endings.split(' ').map((ending) => [ending, language as Language]),
  ),
);

export function isGrammar(language: Language | undefined): language is Grammar {
  return language !== undefined && language in GRAMMARS;
}

export function languageOfName(path: string): Language | undefined {
  return BY_ENDING.get((extname(path) || basename(path)).toLowerCase());
}

/** A `#!` line decides for a file with no extension, and for a `.sh` file, which may be for another shell. */
export function languageOf(path: string, text: string): Language | undefined {
  const named = languageOfName(path);
  const interpreter = /^#!\s*\S*\/(?:env\s+(?:-\S+\s+)*)?([a-z]+)[\d.]*(?:\s|$)/.exec(text.slice(0, 200))?.[1];
  if (!interpreter || (named ? named !== 'bash' : extname(path))) return named;
  return Object.hasOwn(INTERPRETERS, interpreter) ? INTERPRETERS[interpreter] : undefined;
}
