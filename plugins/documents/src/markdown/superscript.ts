/** Ordinal endings, signs and marks such as `[1]` mean the same on the line. */
const HARMLESS = /^(st|nd|rd|th|e|er|re|[ºª®™*†]|\[.*\]|)$/;

/** Marks raised text, without which 10⁶ would read as 106. */
export const superscript = (text: string) => (HARMLESS.test(text.trim()) ? text : `<sup>${text}</sup>`);

export const withoutSuperscripts = (markdown: string) => markdown.replace(/<\/?sup>/g, '');
