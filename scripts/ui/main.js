// `npm run ui`: Deskhand's pages in a browser, with a real server in a scratch folder. Further arguments go to the server.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startHost } from './host-server.js';

const FILES = {
  'cart.js': `export function total(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}
`,
  'README.md': '# Shop\n\n`total` adds up the prices.\n',
};

const home = realpathSync(mkdtempSync(join(tmpdir(), 'deskhand-ui-')));
const work = join(home, 'shop');
mkdirSync(work);
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(work, name), text);

const host = await startHost({ home, work, args: process.argv.slice(2) });
console.log(`Open ${host.url}\nThe server works in ${work}, which is removed when you press Ctrl-C.`);
const stop = () => void host.close().then(() => rmSync(home, { recursive: true, force: true }));
process.once('SIGINT', stop).once('SIGTERM', stop);
