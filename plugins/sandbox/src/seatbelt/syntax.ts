const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

export const filter = (kind: string) => (text: string) => `(${kind} ${quoted(text)})`;
export const [subpath, literal, regex] = [filter('subpath'), filter('literal'), filter('regex')];

/** A rule with no filter would cover everything. */
export const rule = (action: string, filters: readonly string[]) =>
  filters.length > 0 ? [`(${action} ${filters.join(' ')})`] : [];
