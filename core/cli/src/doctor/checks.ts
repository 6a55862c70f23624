import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { errorMessage, HealthChecks, withDeadline, type Environment, type HealthCheck } from '@deskhand/api';
import { NOWHERE } from '@deskhand/kernel/config/strictness';
import type { ClientSession } from '@deskhand/kernel/dispatch/client-session';
import { findProgram } from '@deskhand/kernel/guard/find-program';
import type { Kernel } from '@deskhand/kernel/kernel';
import { knownClients, type McpClient } from '../setup/clients';
import { flagsIn, shellWords } from '../setup/server-command';
import { ServerList } from '../setup/server-list';
import { counted } from '../table';

const CHECK_DEADLINE_MS = 15_000;

export type Finding = { readonly name: string } & Awaited<ReturnType<HealthCheck['run']>>;

export function checkKernel({ store, plugins, catalog, warnings }: Kernel): Finding[] {
  const files = store.layers.flatMap((layer) => layer.file ?? []);
  const { allowedDirectories, defaultShell, allowShell, readOnly } = store.settings;
  const problems = [
    ...warnings,
    ...allowedDirectories
      .filter((folder) => folder !== NOWHERE && !existsSync(folder))
      .map((folder) => `The allowed folder ${folder} does not exist.`),
    ...(allowShell && !readOnly && !findProgram(defaultShell, process.env, process.cwd())
      ? [`The defaultShell "${defaultShell}" was not found.`]
      : []),
  ];
  const loaded = plugins.map(({ plugin }) => `${plugin.name} ${plugin.version}`).join(', ') || 'none';
  const served = [...catalog.values()].filter(({ tool }) => !tool.unlisted);
  const read =
    files.length > 0 ? `read ${files.join(', ')}` : `no file yet; yours would be ${store.locations.userFile}`;
  return [
    { name: 'config', status: 'ok', detail: read },
    ...problems.map((detail) => ({ name: 'config', status: 'warning', detail }) as const),
    { name: 'plugins', status: 'ok', detail: `${loaded} (${counted(served.length, 'tool')})` },
  ];
}

export function runHealthChecks({ scope }: ClientSession): Promise<Finding[]> {
  const late = () => new Error(`it took more than ${CHECK_DEADLINE_MS / 1000} s`);
  const run = async (check: HealthCheck): Promise<Finding> => {
    try {
      const { status, detail } = await withDeadline(check.run(), CHECK_DEADLINE_MS, late);
      return { name: check.name, status, detail };
    } catch (error) {
      const detail = `The check of plugin "${scope.ownerOf(check)}" failed: ${errorMessage(error)}`;
      return { name: check.name, status: 'failed', detail };
    }
  };
  return Promise.all(scope.resolve({ checks: HealthChecks }).checks.map(run));
}

export function checkClients(env: Environment): Finding[] {
  const findings = knownClients(env).flatMap((client) => checkClient(client) ?? []);
  const detail = 'none of the known clients starts Deskhand; "deskhand setup" adds it';
  return findings.length > 0 ? findings : [{ name: 'clients', status: 'warning', detail }];
}

function checkClient({ id, name, file, format }: McpClient): Finding | undefined {
  let entry: ServerList['entry'];
  try {
    ({ entry } = new ServerList(file, format));
  } catch (error) {
    return { name, status: 'warning', detail: errorMessage(error) };
  }
  if (!entry) return undefined;
  const flags = flagsIn(entry);
  const program = [entry.command, ...entry.args.slice(0, entry.args.length - flags.length)];
  const gone = program.find((path) => isAbsolute(path) && !existsSync(path));
  if (gone) return { name, status: 'failed', detail: `it starts ${gone}, which is gone. Run "deskhand setup ${id}".` };
  const own = flags.length > 0 ? `, with its own flags; see "deskhand doctor ${shellWords(flags)}"` : '';
  return { name, status: 'ok', detail: `set up in ${file}${own}` };
}
