import { runCli } from './server.js';

/** The audit log, as `deskhand audit --json` gives it. */
export async function auditRecords(space, ...filters) {
  const { stdout } = await runCli(space, ['audit', '--json', '--limit', '0', ...filters]);
  return stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}
