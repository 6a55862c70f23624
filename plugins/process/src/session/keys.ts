import { ToolError } from '@deskhand/api';

export const INTERRUPT = '\x03';
export const END_OF_INPUT = '\x04';

const CURSOR_KEYS: Record<string, string> = { up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' };
const FUNCTION_KEYS = ['OP', 'OQ', 'OR', 'OS', '[15~', '[17~', '[18~', '[19~', '[20~', '[21~', '[23~', '[24~'];
const NAMED_KEYS = new Map([
  ['escape', '\x1b'],
  ['esc', '\x1b'],
  ['tab', '\t'],
  ['shift-tab', '\x1b[Z'],
  ['space', ' '],
  ['backspace', '\x7f'],
  ['insert', '\x1b[2~'],
  ['delete', '\x1b[3~'],
  ['pageup', '\x1b[5~'],
  ['pagedown', '\x1b[6~'],
  ...FUNCTION_KEYS.map((code, index) => [`f${index + 1}`, `\x1b${code}`] as const),
]);

/** The characters that a key sends. `applicationKeys` is a mode that full-screen programs set. */
export function encodeKey(
  key: string,
  { enter, applicationKeys }: { enter: string; applicationKeys: boolean },
): string {
  if (/^.$/su.test(key)) return key === '\n' ? enter : key;
  const name = key
    .toLowerCase()
    .replace(/[+_ ](?=.)/, '-')
    .replace(/^arrow-?|(?<=^page)-/, '');
  if (name === 'enter' || name === 'return') return enter;
  if (Object.hasOwn(CURSOR_KEYS, name)) return `\x1b${applicationKeys ? 'O' : '['}${CURSOR_KEYS[name]}`;
  const control = /^(?:ctrl-|control-|c-|\^)([a-z@[\\\]^_])$/.exec(name)?.[1];
  if (control) return String.fromCharCode(control.charCodeAt(0) & 0x1f);
  if (/^alt-.$/.test(name)) return `\x1b${key.at(-1)}`;
  const named = NAMED_KEYS.get(name);
  if (named) return named;
  throw new ToolError(
    'One of the keys is unknown, so nothing was sent. A key is one character, Ctrl-X, Alt-X, Enter, Escape, Tab, Shift-Tab, Space, Backspace, Delete, Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown or F1 to F12. Put text in input.',
  );
}
