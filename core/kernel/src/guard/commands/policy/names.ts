import { GAPS, GLOB, isKnown, lastPart, type Command } from '@deskhand/shell-reader';

const SOURCE_FILE = /\.(sh|bash|zsh|fish|ps1|py|rb|pl|php|lua|[cm]?[jt]s|[ch](pp)?|go|rs|sql|md|txt|json|ya?ml)$/i;
const EXECUTABLE = /\.(exe|com|cmd|bat)$/i;

/** Names that are one command in PowerShell. */
const ALIASES = [
  'remove-item rm ri del erase rd rmdir',
  'move-item mv mi move',
  'copy-item cp cpi copy',
  'rename-item ren rni',
  'get-content cat gc type',
  'get-childitem ls dir gci',
  'stop-process kill spps',
  'start-process start saps',
  'invoke-expression iex',
  'invoke-command icm',
  'invoke-webrequest iwr',
  'invoke-restmethod irm',
].map((names) => names.split(' '));

export const isWindowsShell = ({ language }: Pick<Command, 'language'>): boolean =>
  language === 'powershell' || language === 'cmd';

/** Text in the form in which it is compared: without case in a Windows shell, and where the file system has none. */
export function folded(text: string, command: Pick<Command, 'language'>): string {
  return isWindowsShell(command) || process.platform !== 'linux' ? text.toLowerCase() : text;
}

/** The program's name, without what Windows lets one leave out. */
export function plainName(path: string, command: Pick<Command, 'language'>): string {
  const name = lastPart(path);
  return folded(isWindowsShell(command) || process.platform === 'win32' ? name.replace(EXECUTABLE, '') : name, command);
}

/** `mkfs` covers `mkfs.ext4` and `mkfs.exe`, but `init` does not cover a project's `init.sh`. */
export function family(name: string): string {
  const dot = name.indexOf('.');
  return dot < 1 || SOURCE_FILE.test(name) ? name : name.slice(0, dot);
}

/** A test for the plain names that a command's name is, or could turn out to be. */
export function nameTest(command: Command): (restricted: string) => boolean {
  const name = plainName(command.argv[0] ?? '', command);
  const spellings = [
    name,
    family(name),
    ...((command.language === 'powershell' && ALIASES.find((names) => names.includes(name))) || []),
  ];
  if (isKnown(name)) return (restricted) => spellings.includes(restricted);
  const patterns = spellings.map((spelling) => spelling.split(GAPS)).filter((pieces) => pieces.some(Boolean));
  if (name.includes(GLOB) && patterns.length === 0) return () => true;
  return (restricted) => patterns.some((pieces) => fits(pieces, restricted));
}

/** Whether `text` is the pieces in order, with anything between them. */
export function fits(pieces: readonly string[], text: string): boolean {
  const [first = '', ...middle] = pieces;
  const last = middle.pop();
  if (last === undefined || !text.startsWith(first)) return text === first && last === undefined;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
