/** Rows of cells as a Markdown table, with the first row as its heading. Empty if there are no cells. */
export function markdownTable(rows: readonly (readonly string[])[]): string {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  if (width === 0) return '';
  const line = (cellAt: (column: number) => string) =>
    `| ${Array.from({ length: width }, (_, column) => cellAt(column)).join(' | ')} |`;
  const [heading, ...body] = rows.map((row) =>
    line((at) => (row[at] ?? '').replace(/\\?\|/g, '\\|').replaceAll('\n', '<br>')),
  );
  return [heading, line(() => '---'), ...body].join('\n');
}
