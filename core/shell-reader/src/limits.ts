/** Characters of shell code in one line, or in the unfinished input of a live shell. */
export const MAX_CODE_LENGTH = 1_000_000;
/** Wrappers, shells, `eval`s, substitutions and function calls inside one another. */
export const MAX_NESTING = 64;
/** Brackets that are open at one point, in quotes or not. The parser itself follows 256 levels. */
export const MAX_OPEN_BRACKETS = 2000;
/** Syntax nodes visited for one line. Loops and functions are read more than once. */
export const MAX_STEPS = 200_000;
/** Values followed for one word or command. The rest count as unknown. */
export const MAX_ALTERNATIVES = 64;
/** Words from one brace expression. A larger one counts as a glob. */
export const MAX_BRACE_WORDS = 256;

/** The line is past a limit, so it is refused unread. */
export class OverLimit extends Error {}
