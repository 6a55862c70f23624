import { describe, expect, test } from 'vitest';
import { untilFile } from '../support/processes.js';
import { needs } from '../support/programs.js';
import { answerOf, bodyOf, isLinux, startShell } from './support.js';

describe.runIf(isLinux)('replies with only what was asked for', () => {
  test('start_process takes a filter and a tail, and the rest stays readable', async () => {
    const { run, fails } = await startShell();
    const filtered = await run('seq 100000; exit 2', { filter: '^[12]0000$' });
    expect(filtered.output).toBe('9999: 10000\n19999: 20000\n[2 of 100000 lines match; read_process_output has all.]');
    expect(filtered.reply).toMatch(/exit code 2$/);
    expect(bodyOf(await filtered.read({ length: 2 }))).toBe('1\n2');
    expect((await run('seq 50', { tail: 2 })).output).toBe(
      '[The last 2 of 50 lines; read_process_output has all.]\n49\n50',
    );
    expect((await run('seq 50; exit 1', { filter: 'FAIL' })).output).toMatch(/^\[No line matches.*\n.*\n31\n[^]*\n50$/);
    expect((await run('seq 50', { filter: 'FAIL' })).output).toMatch(/^\[0 of 50 lines match.*\]$/);
    expect((await run('seq 2', { tail: 5 })).output).toBe('1\n2');
    expect((await run('seq 50', { filter: '0$', tail: 1 })).output).toMatch(/^49: 50\n\[5 of 50 lines match, of which/);
    expect((await run('seq 5000', { filter: '.' })).output).toMatch(/\n999: 1000\n\[More may match.*offset: 1000\.\]$/);
    expect(await fails('start_process', { command: 'true', filter: '(' })).toContain('filter is not a valid');
  });

  test.for([false, true])(
    'interact_with_process waits for a pattern, past a prompt and the echo (pty: %s)',
    async (pty, context) => {
      needs(context, 'python3');
      const { run } = await startShell();
      const python = await run('python3 -i', { pty });
      expect(await python.send('print("a" + "b")\n1 + 1', { wait_for: '^ab' })).toContain(
        'ab\n2\n\n\nwait_for matched.',
      );
      const later = 'import threading; threading.Timer(0.4, print, ["hit", 6 * 7]).start()';
      expect(await python.send(later, { wait_for: 'hit' })).toMatch(/hit 42\n\n\nwait_for matched\./);
      expect(await python.send('1', { wait_for: 'never', timeout_ms: 300 })).toContain('wait_for has not matched.');
    },
  );

  test('node inspect answers with the breakpoint', async () => {
    const { run, write } = await startShell();
    write('app.js', 'setTimeout(() => {\n  debugger;\n}, 500);\n');
    const inspect = await run(`${process.execPath} inspect --port=0 app.js`, { wait_for: 'Break on start' });
    expect(await inspect.send('c', { wait_for: 'break in' })).toMatch(/break in app\.js:2.*debugger;/s);
  });

  test('a full screen can give only the rows that changed', async (context) => {
    needs(context, 'vim');
    const { run, write } = await startShell();
    write('note', 'one\ntwo\nthree\n');
    const vim = await run('vim -u NONE note', { pty: true, wait_for: 'three' });
    const reply = await vim.send(undefined, { keys: ['j', 'x'], changed_rows: true });
    expect(answerOf(reply)).toBe('[Screen 120x40, cursor at row 2, column 1; only the rows that changed]\n2: wo');
    expect(await vim.read({ changed_rows: true })).toContain('no row changed]');
    expect(await vim.read()).toContain('one\nwo\nthree');
  });

  test("the clear-screen code with which Windows' console opens is no full-screen program", async () => {
    const { run } = await startShell({ config: { process: { inputProbe: false } } });
    const opening = String.raw`\033[?9001h\033[?25l\033[2J\033[m\033[Hworking\r\n\033[4;1Hstill\r\n\033[?25h`;
    const busy = await run(`printf '${opening}'; ${untilFile('never')}`, { pty: true, timeout_ms: 600 });
    expect(busy.reply).toMatch(/is running/);
    const drawing = await run(`printf '${opening}\\033[Hagain'; cat`, { pty: true });
    expect(drawing.output).toMatch(/^\[Screen/);
  });
});
