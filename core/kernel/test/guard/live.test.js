import { describe, expect, test } from 'vitest';
import { guardWith } from './support.js';

const BASH = { reader: ['bash'] };
const PYTHON = { reader: ['python3', '-i'] };
const REFUSED = expect.stringContaining('Command not allowed');

/** Sends each input, of which all but the last must pass, and returns what became of the last. */
async function last(inputs, { command = 'bash', settings, ...request } = {}, options = BASH) {
  const send = await guardWith(settings).live(command, request);
  for (const input of inputs.slice(0, -1)) expect(await send(input, options)).toBe('passed');
  return send(inputs.at(-1), options);
}

describe.for([
  ['a known reader', BASH],
  ['no reader', {}],
])('with %s', ([, options]) => {
  test.for([
    [['mark\n']],
    [['mark']],
    [['ma', 'rk\n']],
    [['ma\\\n', 'rk\n']],
    [['env \\\n', 'mark\n']],
    [['if true; then\n', 'mark\n']],
    [['echo "a\n', '"; mark\n']],
    [['sh <<E\n', 'mark\n']],
    [['a=ma\n', 'b=rk\n', '$a$b\n']],
    [['x=$(other mark)\n', '$x\n']],
    [['f() { "$@"; }\n', 'f mark\n']],
    [['alias e=env\n', 'e mark\n']],
    [['mark() { :; }\n', 'bash\n', 'mark\n']],
    [['echo mark\n', '!$\n']],
    [['echo mark\n', '$_\n']],
    [['echo "a\n', '\x03', 'mark #"\n']],
    [["for a b '\n", "mark #'\n"]],
    [['ma\0rk\n']],
    // On pipes, a shell that ignores the signal keeps what it has read.
    [['ma', '\x03', 'rk\n']],
    [['x', '\x03', 'm', '\x03', 'a', '\x03', 'rk\n']],
  ])('%j is refused', async ([inputs]) => {
    expect(await last(inputs, {}, options)).toEqual(REFUSED);
  });

  test.for([
    [['echo ', 'mark\n']],
    [['echo mark\n', 'echo "$X"; $EDITOR a\n']],
    [['ma', '\x03', 'ls\n', 'rk\n']],
    [['echo "a\n', '\x03', 'echo mark\n', 'ls\n']],
    [['x=mark\n', 'x=true\n', '$x\n']],
  ])('%j passes', async ([inputs]) => {
    expect(await last(inputs, {}, options)).toBe('passed');
  });

  test.for([
    'mx\x7fark\r',
    'echo \x15mark\r',
    'echo\x17mark\r',
    'ark\x01m\r',
    'mrk\x1b[D\x1b[Da\r',
    'xmark\x1b[H\x1b[3~\r',
    'mar\t\r',
    '\x1b[200~mark\x1b[201~\r',
    'mark \x01echo \r',
    'echo mark\r\x1b[A\x01\x1bd\r',
  ])('the keys %j are refused', async (keys) => {
    expect(await last(keys.split(/(?<=\r)/), { terminal: true }, options)).toEqual(REFUSED);
    expect(await last(keys.split(''), { terminal: true }, options)).toEqual(REFUSED);
  });
});

test('a line that is erased or not yet entered on a terminal passes', async () => {
  expect(await last(['mark', 'er\r', 'mark', '\x15', 'ls\r', 'mark\x03'], { terminal: true })).toBe('passed');
});

test('a here-document or a string over several inputs is not code', async () => {
  const settings = { strictCommands: true };
  expect(await last(["cat <<'E'\n", 'mark\n', 'E\n', 'echo "a\n', 'mark\n', '"\n'], { settings })).toBe('passed');
});

test('an open quote that the shell may never have seen hides nothing', async () => {
  expect(await last(['read x\n', "echo '\n", "mark #'\n"])).toEqual(REFUSED);
  expect(await last(["echo '\n", "mark #'\n"], {}, {})).toEqual(REFUSED);
});

test('a refused input leaves no trace, and the refusal shows the whole command', async () => {
  const send = await guardWith().live('bash');
  await send('ma', BASH);
  expect(await send('rk "\n', BASH)).toMatch(/^Command not allowed: mark "\n[^]*Ctrl-C drops it/);
  expect(await send('n ls\n', BASH)).toBe('passed');
});

describe('what is not for a shell', () => {
  test('is not read', async () => {
    const settings = { allowedCommands: ['python3', 'bash'] };
    expect(await last(['mark\n'], { command: 'python3 -i', settings }, {})).toBe('passed');
    expect(await last(['x = 1\nmark\n'], { settings }, PYTHON)).toBe('passed');
    expect(await last(['mark\n'], { command: 'read name; echo $name' }, { reader: ['bash', '-c', 'read name'] })).toBe(
      'passed',
    );
    expect(await last(['python3 -i\n', 'import os\n', 'mark = 1\n', 'mark(2)\n'], { settings }, {})).toBe('passed');
  });

  test('is read from where the shell takes over again', async () => {
    expect(await last(['exit()\nmark\n'], {}, PYTHON)).toEqual(REFUSED);
    expect(await last(['y\nmark\n'], {}, { reader: ['head', '-1'] })).toEqual(REFUSED);
    expect(await last(['python3 -i\n', 'exit()\n', '$(other mark)\n'], {}, {})).toEqual(REFUSED);
    expect(await last(['python3 -i\n', 'mark now\n'], {}, {})).toEqual(REFUSED);
  });
});

test('a shell is recognised however it came to read', async () => {
  expect(await last(['mark\n'], { command: 'python3 -i' }, { reader: ['-zsh'] })).toEqual(REFUSED);
  expect(await last(['mark\n'], { command: 'cd a && exec env sh -i' }, {})).toEqual(REFUSED);
  expect(await last(['mark\n'], { command: 'cat | sh' }, { reader: ['cat'] })).toEqual(REFUSED);
  expect(await last(['mark\n'], { command: 'while read l; do eval "$l"; done' }, {})).toEqual(REFUSED);
  expect(await last(['if (1) {\n', '& "MARK" }\n'], { command: 'pwsh -NoLogo' }, {})).toEqual(REFUSED);
  expect(await last(['cmd\n', 'ma^\n', 'rk\n'], {}, {})).toEqual(REFUSED);
});

test('a line that ran something unknown does not turn a later prompt into a shell', async () => {
  expect(await last(['mark\n'], { command: 'eval "$(ssh-agent)"; python3 -i' }, {})).toBe('passed');
  expect(await last(['mark\n'], { command: 'other | sh; python3 -i' }, PYTHON)).toBe('passed');
});

test('input that a program leaves unread for its shell is not checked', async () => {
  expect(await last(['xmark\n'], {}, { reader: ['head', '-c1'] })).toBe('passed');
});

test('a refusal never shows secret input', async () => {
  const send = await guardWith({ allowedCommands: ['bash'] }).live('bash');
  const secret = { ...BASH, secret: true };
  const refusals = [await send('hunter2\n', secret)];
  await send('echo hunter2 \\\n', secret);
  refusals.push(await send('; other\n', BASH));
  await send('\nx=hunter2\n', secret);
  refusals.push(await send('$x\n', BASH));
  expect(refusals).toEqual([REFUSED, REFUSED, REFUSED]);
  expect(refusals.join()).not.toContain('hunter2');
});
