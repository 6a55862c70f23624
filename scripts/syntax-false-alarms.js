// Saves a copy of each source file under the given folders, which should hold valid code, and counts the syntax notes.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, extname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { DESKHAND, RpcClient } from './lib/rpc-client.js';

const { values, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: {
    each: { type: 'string', default: '300' },
    seed: { type: 'string', default: '' },
    types: { type: 'string', default: 'ts,tsx,js,mjs,py,go,rs,java,rb,php,sh,json,yml,yaml,toml' },
  },
});
const hash = (text) => createHash('sha256').update(text).digest('hex');
const listing = ['--files', '--no-ignore', '--hidden', '--no-messages', '-g', `*.{${values.types}}`];
// Such folders hold files that are wrong on purpose.
const skipped = ['-g', '!{testdata,fixtures,invalid}'];
const files = execFileSync(rgPath, [...listing, ...skipped, ...folders], { encoding: 'utf8', maxBuffer: 1e9 })
  .trim()
  .split('\n')
  .map((path) => ({ path, order: hash(values.seed + path) }))
  .sort((a, b) => a.order.localeCompare(b.order));

const home = mkdtempSync(join(tmpdir(), 'deskhand-syntax-'));
const server = new RpcClient([...DESKHAND, '--plugins', 'fs,code'], { home, cwd: home });
const seen = new Set();
const counts = {};
try {
  await server.open();
  for (const { path, order } of files) {
    const count = (counts[extname(path)] ??= { files: 0, alarms: 0 });
    if (count.files >= Number(values.each) || statSync(path).size > 100_000) continue;
    const content = hash(readFileSync(path));
    if (seen.has(content)) continue;
    seen.add(content);
    const destination = join(home, order, basename(join(path, '..')), basename(path));
    const reply = await server.call(
      'write_file',
      { path: destination, content: readFileSync(path, 'utf8') },
      'Success',
    );
    const note = /syntax error at .*?(:\d+:\d+: [^]*)|Syntax not checked.*/.exec(reply);
    count.files++;
    if (note) count.alarms++;
    if (note) console.log(path + (note[1] ?? ` ${note[0]}`));
  }
} finally {
  await server.close();
  rmSync(home, { recursive: true, force: true });
}
console.table(counts);
