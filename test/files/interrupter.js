// Loaded into a server before its own code. When the file named by INTERRUPTIONS appears, it counts the calls that
// alter the disk, and just after the chosen one appends to a file as another program would, or kills the server.
// With `within`, only calls on paths in that folder count. With `powerCut`, the files in that folder lose what was not
// flushed, and look older than the boot.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const planFile = process.env.INTERRUPTIONS;
let plan;
let busy = false;
/** How much of each file that was written has been flushed, by inode. */
const flushedSizes = new Map();

const pathOf = (target) => (typeof target === 'number' ? fs.readlinkSync(`/proc/self/fd/${target}`) : String(target));
// An inode's number is used again.
const inodeOf = ({ ino, birthtimeMs }) => `${ino} ${birthtimeMs}`;

function cutPower(folder) {
  for (const path of fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`)) {
    const size = flushedSizes.get(inodeOf(fs.statSync(path)));
    if (size === undefined) continue;
    // As on ext4, where a file's new size can reach the disk before its content.
    fs.writeFileSync(path, fs.readFileSync(path).fill(0, size));
    fs.utimesSync(path, 1000, 1000);
  }
}

function interrupt(targets) {
  if (!fs.existsSync(planFile)) return;
  const text = fs.readFileSync(planFile, 'utf8');
  if (plan?.text !== text) plan = { text, ...JSON.parse(text) };
  if (!targets.some((target) => pathOf(target).startsWith(plan.within ?? '/')) || plan.at-- !== 0) return;
  if (plan.append) fs.appendFileSync(plan.append, plan.line);
  fs.writeFileSync(`${planFile}.done`, '');
  if (plan.powerCut) cutPower(plan.powerCut);
  if (plan.kill) process.kill(process.pid, 'SIGKILL');
}

const CALLS = { renameSync: 2, linkSync: 2, ftruncateSync: 1, writeSync: 1, unlinkSync: 1, mkdirSync: 1, rmdirSync: 1 };
for (const [name, pathCount] of Object.entries(CALLS)) {
  const original = fs[name];
  fs[name] = (...args) => {
    const result = original(...args);
    if (busy) return result;
    busy = true;
    const written = name === 'writeSync' && inodeOf(fs.fstatSync(args[0]));
    if (written && !flushedSizes.has(written)) flushedSizes.set(written, 0);
    interrupt(args.slice(0, pathCount));
    busy = false;
    return result;
  };
}
const { fsync } = fs;
fs.fsync = (fd, done) => {
  const stats = fs.fstatSync(fd);
  fsync(fd, (error) => {
    flushedSizes.set(inodeOf(stats), stats.size);
    done(error);
  });
};
syncBuiltinESMExports();
