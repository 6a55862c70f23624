import { isGrammar, type Language } from '../languages';
import { oneLine } from '../source';
import { exactObjections } from './exact-objections';
import { MAX_OBJECTIONS, type Objection, type SyntaxFault } from './fault';
import { treeObjections } from './tree-objections';

interface Versions {
  readonly language: Language;
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

/** The errors of `after` that `before` did not have. An old one is known by its code, since its line may have moved. */
export async function newErrors({ language, path, before, after }: Versions): Promise<SyntaxFault[]> {
  const exact = await exactObjections(language, after, path);
  // Behind an old error, only the grammar can see a new one.
  if (exact && (exact.length === 0 || (await exactObjections(language, before, path))?.length === 0)) {
    return exact.map((objection) => locate(after, objection));
  }
  const faultsIn = async (text: string) => {
    if (text.trim() === '') return [];
    const objections = isGrammar(language)
      ? await treeObjections(language, text)
      : (await import('./data-objections')).dataObjections[language](text, { path, before });
    return objections.slice(0, MAX_OBJECTIONS).map((objection) => locate(text, objection));
  };
  const faults = await faultsIn(after);
  if (faults.length === 0) return [];
  const old = await faultsIn(before);
  const unmatched = [...old];
  const claim = (same: (other: SyntaxFault) => boolean) => {
    const index = unmatched.findIndex(same);
    return index >= 0 && unmatched.splice(index, 1);
  };
  // A file this wrong is in some other dialect.
  if (old.length === MAX_OBJECTIONS) return [];
  return faults
    .filter(({ source }) => !claim((other) => other.source === source))
    .filter(({ line, problem }) => !claim((other) => other.line === line && other.problem === problem));
}

function locate(text: string, { index, problem }: Objection): SyntaxFault {
  const at = Math.min(index, text.trimEnd().length);
  const lines = text.slice(0, at).split('\n');
  const start = lines.at(-1) ?? '';
  const source = start.slice(-60) + text.slice(at, at + 60).replace(/\n[^]*/, '');
  return { line: lines.length, column: start.length + 1, problem: oneLine(problem, 120), source: oneLine(source, 120) };
}
