/** A shell's name without its folder or `.exe`. */
export const shellName = (shell: string) =>
  shell
    .replace(/^.*[\\/]/s, '')
    .replace(/\.exe$/i, '')
    .toLowerCase();

/** The shell in a few words, for a model that writes bash unless it is told otherwise. */
export function describeShell(shell: string): string {
  const name = shellName(shell).slice(0, 40);
  if (name === 'powershell') return 'Windows PowerShell 5.1 shell (&& and || do not work: use ; or if ($?))';
  if (name === 'pwsh') return 'PowerShell 7 shell';
  return name === 'bash' || name === 'zsh' ? `${name} shell` : `${name} shell (not bash)`;
}
