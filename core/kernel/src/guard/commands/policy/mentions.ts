import { GAPS, type Argv, type Reading } from '@deskhand/shell-reader';
import { family, folded, isWindowsShell, plainName } from './names';

const MAX_LEADS = 20;
const WORD = /[\p{L}\p{N}_.+-]+/gu;
/** Everyday subcommands that share a name with a blocked program, as in `eval "$(pyenv init -)"`. */
const SUBCOMMANDS =
  /\b(?:[a-z]{1,5}env|starship|zoxide|atuin|oh-my-posh|conda|git|npm|cargo|terraform) init\b|\b(?:(?:npm|pnpm|yarn|bun) run|yarn|pnpm|ruff|dotnet) format\b/g;

export type MentionTest = (words: Argv) => boolean;

/** A test of whether all the words of a rule occur in a line, however they are quoted. Few lines need it. */
export function mentionTest(reading: Reading): MentionTest {
  let test: MentionTest | undefined;
  return (words) => (test ??= indexWords(reading))(words);
}

function indexWords(reading: Reading): MentionTest {
  const style = { language: [...reading.languages].find((language) => isWindowsShell({ language })) ?? 'posix' };
  const text = folded(withoutLeads(reading).replace(SUBCOMMANDS, ' '), style);
  const spellings = [text, text.replace(/['"\\^`]/g, '').replace(GAPS, '')];
  const found = new Set(spellings.flatMap((spelling) => spelling.match(WORD) ?? []));
  const names = new Set([...found].flatMap((word) => [word, family(word)]));
  const occurs = (word: string) => (word.match(WORD) ?? []).every((piece) => found.has(piece)) && text.includes(word);
  return ([name = '', ...rest]) =>
    names.has(plainName(name, style)) &&
    rest.every((word) => word.split('|').some((spelling) => occurs(folded(spelling, style))));
}

/** In `xargs -I{} sh -c "grep format {}"`, the word `format` is known to be grep's argument. */
function withoutLeads({ texts, doubts }: Reading): string {
  const leads = new Set(doubts.filter(({ refusedBy }) => refusedBy === 'mention').map(({ lead }) => lead));
  const text = [...texts].join('\n');
  if (leads.has(undefined) || leads.size > MAX_LEADS) return text;
  const erase = (rest: string, lead = '') =>
    lead ? rest.replaceAll(lead, (found, at: number) => (/[\w.+-]/.test(rest.charAt(at - 1)) ? found : ' ')) : rest;
  // The last command of a lead is also among the texts by itself, without its quotes.
  const spellings = (lead = '') => [lead, lead.replace(/^.*[;&|\n]\s*/s, '').replace(/['"]/g, '')];
  return [...leads].flatMap((lead) => spellings(lead)).reduce<string>(erase, text);
}
