import { mkdirSync, readlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, untilFile } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { bodyOf, isLinux, startShell, waitingAt } from './support.js';

describe.runIf(isLinux)('start_process', () => {
  test('the first reply carries the output and the exit code or signal', async () => {
    const { run, ok } = await startShell();
    const { pid, reply } = await run('echo $$; exit 3');
    expect(reply).toBe(
      `Process started with PID ${pid} (shell: /bin/bash)\nInitial output:\n${pid}\n✅ Process ${pid} has finished execution with exit code 3`,
    );
    expect((await run('kill -USR2 $$')).reply).toMatch(/finished execution with signal SIGUSR2$/);
    expect(await ok('start_process', { command: 'true', verbose_timing: true })).toMatch(
      /\n\n📊 Timing Information:\nExit Reason: exit\nTotal Duration: \d+ms/,
    );
  });

  test('fast commands sent together lose no output', async () => {
    const { run } = await startShell();
    const numbers = Array.from({ length: 50 }, (_, index) => String(index));
    const started = await Promise.all(numbers.map((number) => run(`echo ${number}`)));
    expect(started.map(({ output }) => output)).toEqual(numbers);
  });

  test('output and errors keep their order, and the standard streams can be opened by name', async () => {
    const { run } = await startShell();
    expect((await run('echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr')).output).toBe('1\n2\n3\n4');
    expect((await run('cat /dev/stdin', { stdin: 'a\n語' })).output).toBe('a\n語');
  });

  test('cwd, env and stdin', async () => {
    const { run, path, fails } = await startShell();
    mkdirSync(path('sub'));
    const options = { cwd: 'sub', env: { A: 'x y', N: 3 }, stdin: 'x'.repeat(3_000_000) };
    expect((await run('pwd; echo "$A $N"; wc -c', options)).output).toBe(`${path('sub')}\nx y 3\n3000000`);
    expect((await run('true', options)).reply).toContain('exit code 0');
    expect(await fails('start_process', { command: 'true', cwd: 'absent' })).toContain('not a folder that exists');
    expect(await fails('start_process', { command: 'true', env: { 'A=B': 'c' } })).toContain('env cannot hold "A=B"');
  });

  test('a failed spawn is an error that harms no later call', async () => {
    const { run, fails, write } = await startShell();
    const broken = write('broken', '#!/absent/interpreter\n', { mode: 0o755 });
    for (const args of [{ shell: 'absent' }, { shell: broken }, { env: { BIG: 'x'.repeat(3_000_000) } }]) {
      expect(await fails('start_process', { command: 'true', ...args })).toMatch(/^Error: Failed to get process ID\./);
    }
    expect(await fails('start_process', { command: 'echo \0' })).toContain('NUL');
    expect((await run('echo fine')).output).toBe('fine');
  });

  test('timeout_ms never kills, and the end can be read more than once', async () => {
    const { run, write } = await startShell();
    const slow = await run(`${untilFile('go')}; echo late; exit 3`, { timeout_ms: 100 });
    expect(slow.reply).toMatch(/\n⏳ Process is running\. Use read_process_output to get more output\.$/);
    write('go', '');
    expect(await slow.read({ wait_for_exit: true })).toMatch(
      /\n\nlate\n✅ Process completed with exit code 3 \(runtime: [\d.]+s\)$/,
    );
    expect(await slow.read()).toMatch(/\(No output in requested range\)\n✅ Process completed with exit code 3/);
  });

  test('no wait passes the limit, and the reply says how to go on', async () => {
    const { run, client } = await startShell({ config: { process: { maxWaitMs: 100 } } });
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === 'start_process').description).toContain('No call waits over 0.1 s.');
    expect((await run('sleep 80')).reply).toContain(
      'still running after 0.1 s, the most that one call waits. To wait on, call read_process_output',
    );
  });

  test('a long wait sends progress', async () => {
    const { ok, read, write } = await startShell();
    const onprogress = ({ message }) => write('report', message);
    await ok('start_process', { command: untilFile('report'), wait_for_exit: true }, { onprogress });
    expect(read('report')).toMatch(/^Process \d+ is running/);
  });

  test('cancelling a start ends the process, and cancelling a read does not', async () => {
    const { call, run, read } = await startShell();
    const cancelled = (name, args) => {
      const controller = new AbortController();
      const pending = call(name, args, { signal: controller.signal }).catch(() => {});
      return () => (controller.abort(), pending);
    };
    const kept = await run('sleep 300', { timeout_ms: 0 });
    const cancelRead = cancelled('read_process_output', { pid: kept.pid, wait_for_exit: true });
    const cancelStart = cancelled('start_process', { command: 'sleep 300 & echo $! > pid; wait', wait_for_exit: true });
    await expect.poll(() => read('pid')).toMatch(/\d\n/);
    await cancelRead();
    await cancelStart();
    await expect.poll(() => isAlive(Number(read('pid')))).toBe(false);
    expect(isAlive(kept.pid)).toBe(true);
  });

  test('wait_for returns as soon as the text is printed, in pieces or in colour', async () => {
    const { run } = await startShell();
    const server = await run("printf 'rea'; sleep 0.1; printf '\\033[1mdy\\033[0m on 80\\n'; sleep 300", {
      wait_for: '(?i)^READY on \\d+$',
    });
    expect(server.output).toBe('ready on 80\nwait_for matched.');
    expect((await run('seq 500000; sleep 300', { wait_for: '^250000$' })).reply).toContain('wait_for matched.');
    expect((await run('(sleep 0.3; echo up; sleep 300) &', { wait_for: 'up' })).reply).toContain(
      'up\nwait_for matched.',
    );
  });

  test('wait_for gives up when the text cannot come', async () => {
    const { run } = await startShell();
    expect((await run('exit 1', { wait_for: 'ready' })).reply).toMatch(/has not matched\.\n.*exit code 1$/);
    expect((await run('read -p "" x', { wait_for: 'ready' })).reply).toContain(waitingAt(''));
  });

  test('a bad pattern starts nothing, and a pathological one is given up', async () => {
    const { run, ok, fails } = await startShell();
    expect(await fails('start_process', { command: 'true', wait_for: '(' })).toContain(
      'wait_for is not a valid regular',
    );
    expect(await ok('list_sessions')).toBe('No active sessions');
    const { reply, pid } = await run(`echo ${'a'.repeat(60)}b; sleep 300`, { wait_for: '^(a+)+$' });
    expect(reply).toContain('wait_for takes too long');
    expect(await fails('read_process_output', { pid, filter: '^(a+)+$' })).toContain('filter takes too long');
  });

  test('without a usable state folder, commands still run and say what was dropped', async () => {
    const space = scratch();
    space.write(`${space.stateDirectory}/process`, 'a file in the way');
    const { run } = await startShell({ space });
    const cat = await run('cat');
    expect(readlinkSync(`/proc/${cat.pid}/fd/0`)).toMatch(/^socket:/);
    expect(await cat.send('x')).toContain(`x\n\n\n🔄 Process ${cat.pid} ${waitingAt('')}`);
    expect(await cat.press('Ctrl-D')).toContain('exit code 0');
    expect((await run('cat; echo 2 >&2; echo 3', { stdin: '1\n' })).output).toBe('1\n2\n3');
    expect(bodyOf((await run('seq 100000')).reply)).toMatch(/100000\n.*were dropped because of a failed write/s);
  });

  test('node:local runs each input as a new module', async () => {
    const { run, ok, fails, work } = await startShell();
    const local = await run('node:local');
    expect(local.reply).toMatch(/^Node\.js session started with PID -1000 \(MCP server execution\)/);
    expect((await run('node:local')).pid).toBe(-1001);
    const script = 'import { resolve } from "node:path"; const a = await resolve(); console.log(a)';
    expect([await local.send(script), await local.send(script)]).toEqual([work, work]);
    expect(await fails('interact_with_process', { pid: -1000, input: 'throw new Error("no")' })).toMatch(
      /^Execution failed \(exit code 1\):\n.*Error: no/s,
    );
    expect(await ok('list_sessions')).toContain('PID: -1000 (node:local), Timeout: 45000ms');
    expect(await local.send('setInterval(() => {}, 1000)', { timeout_ms: 0 })).toMatch(/still running as process \d+/);
    expect(await local.stop()).toBe('Cleared virtual Node.js session -1000');
  });
});
