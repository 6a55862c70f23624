// Loaded into a server before its own code. Lock files are then deleted as on Windows while another process has them
// open: the name stays for a moment, and cannot be opened or made again.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const LINGER_MS = 20;
const { openSync, unlinkSync } = fs;
const markOf = (path) => `${path}.deleted`;

fs.unlinkSync = (path) => {
  if (!String(path).endsWith('.lock')) return unlinkSync(path);
  fs.writeFileSync(markOf(path), '');
  setTimeout(() => [path, markOf(path)].forEach((name) => unlinkSync(name)), LINGER_MS);
};
fs.openSync = (path, ...rest) => {
  if (fs.existsSync(markOf(path))) throw Object.assign(new Error(`EPERM: open '${path}'`), { code: 'EPERM' });
  return openSync(path, ...rest);
};
syncBuiltinESMExports();
