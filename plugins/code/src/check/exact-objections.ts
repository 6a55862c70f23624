import type { Language } from '../languages';
import type { Objection } from './fault';

/**
 * A text's first error, by a parser made for its language, or `undefined` if there is no such parser. These are the
 * languages whose grammars reject too much valid code.
 */
export async function exactObjections(
  language: Language,
  text: string,
  path: string,
): Promise<Objection[] | undefined> {
  if (['javascript', 'typescript', 'tsx'].includes(language)) {
    return (await import('./script-objections')).scriptObjections(language, text, path);
  }
  if (language !== 'bash') return undefined;
  const { errors = [] } = (await import('unbash')).parse(text);
  return errors.slice(0, 1).map(({ pos, message }) => ({ index: pos, problem: message }));
}
