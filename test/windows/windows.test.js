// What only Windows does. Without a Windows machine, `.ci/wine` runs it.
import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { BIN, runCli, startServer } from '../support/server.js';

const pidIn = (text) => Number(/PID (\d+)/.exec(text)[1]);
const run = (server, command, more) => server.ok('start_process', { command, timeout_ms: 45_000, ...more });

describe.runIf(process.platform === 'win32')('on Windows', () => {
  test('paths are taken as Windows users write them', async () => {
    const server = await startServer({ env: { MY_KEY: 'hush' } });
    for (const path of ['%USERPROFILE%\\a.txt', '$env:USERPROFILE/b.txt'])
      await server.ok('write_file', { path, content: 'x' });
    expect(readdirSync(server.home)).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
    expect(await server.fails('write_file', { path: '%MY_KEY%\\a', content: 'x' })).toMatch(
      /^(?!.*hush).*not expanded/,
    );
    expect(await server.fails('write_file', { path: 'C:a.txt', content: 'x' })).toContain('backslash');
    expect(await server.ok('list_directory', { path: 'C:', depth: 1 })).toMatch(/\[DIR\] windows/i);
    expect(readdirSync(server.work)).toEqual([]);
  });

  test('a denied name has no other spelling', async () => {
    const server = await startServer({ config: { deniedPaths: ['**/.env'] } });
    expect(await server.fails('write_file', { path: '.ENV', content: 'x' })).toContain('deniedPaths');
    expect(await server.fails('read_file', { path: '.env::$DATA' })).toContain('alternate data stream');
    expect(await server.fails('read_file', { path: 'nul' })).toContain('name of a device');
  });

  test('a file that another program has open is edited, and the edit undone', async () => {
    const server = await startServer();
    const held = openSync(server.write('a.txt', 'one\r\ntwo\r\n'), 'r');
    await server.ok('edit_block', { file_path: 'a.txt', old_string: 'two', new_string: 'x\ny' });
    closeSync(held);
    expect(server.read('a.txt')).toBe('one\r\nx\r\ny\r\n');
    await server.ok('undo_change');
    expect(server.read('a.txt')).toBe('one\r\ntwo\r\n');
  });

  test('a search takes a path as replies print it', async () => {
    const server = await startServer();
    server.write('sub/a.txt', 'needle\r\n');
    for (const search of [
      { pattern: 'sub\\a.txt' },
      { pattern: 'needle$', searchType: 'content', filePattern: 'sub\\*.txt' },
    ]) {
      expect(await server.ok('start_search', { path: server.work, ...search })).toContain(`${server.work}\\sub\\a.txt`);
    }
  });

  test.for(['cmd.exe', 'pwsh.exe'])('%s is guarded, keeps text and exit codes, and runs a REPL', async (shell) => {
    const server = await startServer();
    const refused = await server.fails('start_process', { command: 'echo a | DiskPart.exe', shell });
    expect(refused).toContain('blockedCommands');
    expect(await run(server, 'echo hé', { shell })).toMatch(/^hé$/m);
    expect(await run(server, 'node -e "console.log(\'a  b\'); process.exit(3)"', { shell })).toMatch(
      /^a {2}b$[^]*exit code 3/m,
    );
    const pid = pidIn(await run(server, 'node -i', { shell }));
    expect(await server.ok('interact_with_process', { pid, input: '"é" + 6 * 7', timeout_ms: 45_000 })).toContain(
      'é42',
    );
    await server.ok('force_terminate', { pid });
  });

  test('PowerShell 7 is the default, and runs a shim like npm.ps1 under the stock policy', async () => {
    const server = await startServer();
    server.write('tool.ps1', '"ran $args"');
    const reply = await run(server, '.\\tool \'a "b" \\\' && echo then', {
      env: { PSExecutionPolicyPreference: 'Restricted' },
    });
    expect(reply).toMatch(/\(shell: pwsh.exe\)[^]*^ran a "b" \\\nthen$/m);
  });

  test('the line in a refusal makes the change, even with the argument passing of PowerShell 5.1', async () => {
    const server = await startServer({ config: { commandRules: [{ command: 'git', action: 'deny' }] } });
    const value = [{ command: 'git push', action: 'deny', reason: 'It’s "mine" & 語' }];
    const refusal = await server.fails('set_config_value', { key: 'commandRules', value });
    const [line] = /'.*' \| deskhand\.cmd config set \S+ --stdin/.exec(refusal);
    server.write(join(server.outside, 'deskhand.cmd'), `@node "${BIN}" %*`);
    const env = { ...server.env, PATHEXT: '.EXE;.CMD', PATH: `${server.outside};${process.env.PATH}` };
    execFileSync('pwsh.exe', ['-NoProfile', '-Command', `$PSNativeCommandArgumentPassing = 'Legacy'; ${line}`], {
      env,
    });
    expect(JSON.parse(server.read(server.configFile)).commandRules).toEqual(value);
  });

  test('workspace asks about each command, and setup warns of it', async () => {
    const asked = [];
    const elicit = ({ message }) => (asked.push(message), { action: 'decline' });
    const server = await startServer({ args: ['--preset', 'workspace'], elicit });
    await server.fails('start_process', { command: 'echo x > ran', shell: 'cmd.exe' });
    expect([asked.length, existsSync(server.path('ran'))]).toEqual([1, false]);
    expect((await runCli(server.space, ['setup', 'cursor', '--preset', 'workspace'])).stderr).toMatch(/no sandbox/i);
  });

  test('setup and doctor know where the clients keep their files', async () => {
    const space = scratch();
    const env = { APPDATA: join(space.home, 'Roaming') };
    expect((await runCli(space, ['setup', 'claude-desktop', 'codex'], { env })).code).toBe(0);
    const file = join(space.home, 'Roaming/Claude/claude_desktop_config.json');
    expect(dirname(JSON.parse(space.read(file)).mcpServers.deskhand.args[0])).toBe(dirname(BIN));
    expect((await runCli(space, ['doctor'], { env })).stdout).toMatch(/ripgrep \d[^]*Claude Desktop: set up/);
  });
});
