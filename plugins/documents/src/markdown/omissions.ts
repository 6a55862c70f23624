const MAX_ITEMS_SHOWN = 12;

const HEADINGS = {
  glyph: 'No installed font has these characters, so they show as boxes (add a font with the documents.fonts setting)',
  emoji: 'Colour emoji cannot be embedded; plain symbols stand in for',
  rightToLeft: 'Right-to-left text is not supported, so its words are out of order, starting at',
  image: 'Images left out',
  svg: 'Parts of SVG drawings left out',
  html: 'Unsupported HTML left out',
  tag: 'Unknown HTML tags, shown as text',
  css: 'Unsupported CSS ignored',
  link: 'Links that lead nowhere, shown as text',
  option: 'Unsupported options ignored',
};

/** Gathers all that a new document does not show as it was written, so that nothing is dropped silently. */
export class Omissions {
  private readonly items = new Map<keyof typeof HEADINGS, Set<string>>();

  add(kind: keyof typeof HEADINGS, item: string): void {
    this.items.set(kind, (this.items.get(kind) ?? new Set<string>()).add(item));
  }

  has(kind: keyof typeof HEADINGS): boolean {
    return this.items.has(kind);
  }

  lines(): string[] {
    return [...this.items].map(([kind, items]) => {
      const more = items.size > MAX_ITEMS_SHOWN ? [`and ${items.size - MAX_ITEMS_SHOWN} more`] : [];
      const list = [...[...items].slice(0, MAX_ITEMS_SHOWN), ...more];
      return `Warning: ${HEADINGS[kind]}: ${list.join(kind === 'image' ? '; ' : ', ')}`;
    });
  }
}
