import { expect, test } from 'vitest';
import { shellArguments } from '../src/guard/shell-invocation';

test('cmd gets the line verbatim, inside the one pair of quotes that /s removes', () => {
  expect(shellArguments('C:\\Windows\\System32\\CMD.EXE', 'echo "a b"')).toEqual({
    args: ['/d', '/s', '/c', '"chcp 65001>nul & echo "a b""'],
    verbatimArguments: true,
  });
});

test('PowerShell gets the command as plain text, which antivirus software can read', () => {
  const line = shellArguments('powershell.exe', '$v = "語"\n$v').args.join(' ');
  expect(line).toContain('$v = "語"\n$v');
  expect(line).not.toMatch(/base64|encodedcommand|bypass|scriptblock/i);
});
