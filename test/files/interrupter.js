// Loaded into a server before its own code. When the file named by INTERRUPTIONS appears, it counts the calls that
// alter the disk, and just before the chosen one appends to a file as another program would, or kills the server.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const planFile = process.env.INTERRUPTIONS;
let plan;

function interrupt() {
  if (!fs.existsSync(planFile)) return;
  const text = fs.readFileSync(planFile, 'utf8');
  if (plan?.text !== text) plan = { text, ...JSON.parse(text) };
  if (plan.at-- !== 0) return;
  if (plan.append) fs.appendFileSync(plan.append, plan.line);
  fs.writeFileSync(`${planFile}.done`, '');
  if (plan.kill) process.kill(process.pid, 'SIGKILL');
}

for (const name of ['renameSync', 'linkSync', 'ftruncateSync', 'unlinkSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    interrupt();
    return original(...args);
  };
}
syncBuiltinESMExports();
