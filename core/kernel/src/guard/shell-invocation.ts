import type { Dialect } from '@deskhand/shell-reader';

/** A program's name without its folder or `.exe`. */
function programName(path: string): string {
  return path.replace(/^.*[\\/]/s, '').replace(/\.exe$/i, '');
}

function dialectOf(shell: string): Dialect {
  const name = programName(shell).toLowerCase();
  if (name === 'powershell' || name === 'pwsh') return 'powershell';
  return name === 'cmd' ? 'cmd' : 'posix';
}

/** The arguments that make a shell run `command` exactly as written. */
export function shellArguments(shell: string, command: string): { args: string[]; verbatimArguments?: boolean } {
  switch (dialectOf(shell)) {
    case 'powershell':
      return { args: ['-NoLogo', '-NoProfile', '-Command', powerShellStarter(command)] };
    case 'cmd':
      return { args: ['/d', '/s', '/c', `"chcp 65001>nul & ${command}"`], verbatimArguments: true };
    case 'posix':
      return { args: ['-c', command] };
  }
}

/**
 * The command travels as base64, because no two versions of PowerShell agree on quoting. `-EncodedCommand` will not do:
 * it says nothing of a syntax error, turns a program's exit code into 1, and leaves no place to choose UTF-8.
 */
function powerShellStarter(command: string): string {
  return [
    '$OutputEncoding = [Text.UTF8Encoding]::new($false)',
    'try { [Console]::OutputEncoding = [Console]::InputEncoding = $OutputEncoding } catch {}',
    `$DeskhandText = $OutputEncoding.GetString([Convert]::FromBase64String('${Buffer.from(command).toString('base64')}'))`,
    'try { $null = [ScriptBlock]::Create($DeskhandText) } ' +
      'catch { [Console]::Error.WriteLine($_.Exception.InnerException.Message); exit 1 }',
    // PowerShell waits for all of standard input if the outermost script names $input.
    `${/\$input\b/i.test(command) ? '$input | ' : ''}. ([ScriptBlock]::Create($DeskhandText + [char]10 + [char]10 + '$DeskhandFailed = -not $?'))`,
    'if ($DeskhandFailed) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }',
  ].join('; ');
}
