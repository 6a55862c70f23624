const GLOB_PART = /\\.|\*\*\/|\*+|\[[^\]]+\]|\{[^{}]*\}|./gsu;

/** A regular expression for what a glob matches, and all inside that. */
export function globSource(glob: string): string {
  return `^${translate(glob)}(/.*)?$`;
}

function translate(glob: string): string {
  return glob.replace(GLOB_PART, (part) => {
    if (part === '**/') return '(.*/)?';
    if (part.startsWith('*')) return part === '*' ? '[^/]*' : '.*';
    if (part === '?') return '[^/]';
    if (/^\[.+\]$/s.test(part)) return part.replace(/^\[!/, '[^');
    if (/^\{.*\}$/s.test(part)) return `(${part.slice(1, -1).split(',').map(translate).join('|')})`;
    const character = part.replace(/^\\(?=.)/s, '');
    // The usual file system takes either case for the same name.
    if (/[a-z]/i.test(character)) return `[${character.toLowerCase()}${character.toUpperCase()}]`;
    return character.replace(/[.*+?^${}()|[\]\\]/, '\\$&');
  });
}
