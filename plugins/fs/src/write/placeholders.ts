const COMMENT = /^\s*(?:\/\/|#|\/\*|\*|\{\s*\/\*|<!--|--|;|%|"""|'''|\(\*|\[|\(|\.{3}|…)/;
const STANDS_FOR_MORE = [
  /\b(?:rest|remainder|remaining|other|existing|previous|original|everything else|all else)\b.*(?:\b(?:unchanged|same|omitted|as before|as is|here|untouched|unmodified)\b|\.{3}|…)/i,
  /(?:\.{3}|…).*\b(?:rest|remaining|existing|unchanged|omitted|same|more|other)\b/i,
  /^\W*(?:\.{3}|…)\W*$/,
  /\b(?:rest|remainder) of (?:the |your )?\w+/i,
  /\b(?:for brevity|same as before|keep (?:the )?existing|no changes? (?:below|above|here))\b|^\W*unchanged\W*$/i,
];
const MAX_LINE_LENGTH = 160;
const MIN_LINES_LOST = 3;

/** Warns of a rewrite that lost lines and has a new comment such as "// rest unchanged" where they were. */
export function placeholderWarning(before: string, after: string): string | undefined {
  const lines = after.split('\n');
  const isPlaceholder = (line: string) =>
    line.length <= MAX_LINE_LENGTH && COMMENT.test(line) && STANDS_FOR_MORE.some((form) => form.test(line));
  if (!lines.some(isPlaceholder)) return undefined;

  const [old, fresh] = [before.split('\n'), lines].map((all) => all.map((line) => line.trim()).filter(Boolean));
  const [had, has] = [new Set(old), new Set(fresh)];
  const at = lines.findIndex((line) => isPlaceholder(line) && !had.has(line.trim()));
  const lost = old?.filter((line) => !has.has(line)).length ?? 0;
  if (at < 0 || lost < MIN_LINES_LOST || has.size >= had.size) return undefined;
  return (
    `Warning: line ${at + 1} (${JSON.stringify(lines[at]?.trim())}) looks like a placeholder, but a rewrite keeps nothing: ` +
    `${lost} earlier lines are gone. If they should stay, undo this change or write the whole file.`
  );
}
