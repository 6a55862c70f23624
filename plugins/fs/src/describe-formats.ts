import type { Format } from '@deskhand/api';

/** The formats' names for a tool's description, which names only those that are loaded. */
export function labelsOf(formats: readonly Format[]): string {
  return [...new Set(formats.map(({ label, name }) => label ?? name))].filter(Boolean).join(', ');
}

/** The description of the argument that formats give a meaning to, as in `For .docx, PDF: Markdown.` */
export function describeUsage(argument: string, formats: readonly Format[], action: 'read' | 'write') {
  const usages = [...new Set(formats.flatMap(({ usage }) => usage?.[action] ?? []))].map(
    (text) => `For ${labelsOf(formats.filter(({ usage }) => usage?.[action] === text))}: ${text}.`,
  );
  return usages.length > 0 ? { [argument]: usages.join(' ') } : {};
}
