/** The first `most` lines, and how many more there are. */
export function firstLines(lines: readonly string[], most: number, noun: string): string[] {
  return [...lines.slice(0, most), ...(lines.length > most ? [`(${lines.length - most} more ${noun})`] : [])];
}

/** Keeps a name from passing for further lines. */
export const printable = (name: string) => (/[\0-\x1f]/.test(name) ? JSON.stringify(name) : name);
