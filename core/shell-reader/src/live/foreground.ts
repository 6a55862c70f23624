import { programKey } from '../read';
import type { Reading } from '../reading';

/** These keep the input until they are told to leave, and what they read is not shell code. */
const HOLDS_INPUT =
  /^(i?python|pypy|node|deno|bun|irb|ruby|perl|php|lua|r|julia|ghci|erl|iex|psql|sqlite|mysql|mariadb|duckdb|mongosh|redis-cli|gdb|lldb|bc|ssh|sftp|docker|podman|kubectl|cat|tee|n?vim?|vim\.\w+|nano|emacs|less|more|man|h?top)[\d.]*$/;
/** Input that ends one of those programs, after which the shell reads the rest. */
const LEAVES =
  /(?:^|[\r\n;])[ \t]*(?:(?:\.|sys\.|process\.|os\._?)?(?:exit|quit)\b.*|\\?q|logout|raise SystemExit.*)[\r\n]|:[wqxa!]+[\r\n]|ZZ|[\x03\x04\x1a\x1c]/;
const PAGERS = /^(less|more|man|h?top)$/;
/** With one of these, an interpreter runs something and ends. */
const RUNS_AND_ENDS = /^(-[ceVm]|--version)$|\.(py|[jt]s|rb)$/;
/** These hold the input only in some uses. */
const SELDOM_HOLDS = /^(cat|tee|docker|podman|kubectl)$/;

/** Whether a program answers input itself, as opposed to passing it on. */
export const isPrompt = (program: string): boolean => HOLDS_INPUT.test(program) && !SELDOM_HOLDS.test(program);

/** How much of the input a program reads before its shell may take over; `undefined` for all, and more to come. */
export function shareOf(program: string, input: string): number | undefined {
  const ending = PAGERS.test(program) ? /q/ : HOLDS_INPUT.test(program) ? LEAVES : /[\r\n\x03\x04]/;
  const end = ending.exec(input);
  return end ? end.index + end[0].length : undefined;
}

/** The program that a line leaves reading the input, for a system that does not tell. */
export function leftReading({ commands, listener }: Reading): string | undefined {
  const [path = '', ...args] = commands.at(-1)?.argv ?? [];
  const program = programKey(path);
  return !listener && isPrompt(program) && !args.some((arg) => RUNS_AND_ENDS.test(arg)) ? program : undefined;
}
