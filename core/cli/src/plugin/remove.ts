import { rmSync } from 'node:fs';
import { ToolError } from '@deskhand/api';
import { isPresent } from '@deskhand/kernel/config/locations';
import { parseConfigFile } from '@deskhand/kernel/config/parse-file';
import { saveSetting } from '@deskhand/kernel/config/save';
import { addedPlugins } from '@deskhand/kernel/host/added-plugins';
import { locationsOf } from '@deskhand/kernel/kernel-options';
import { isRecord } from '@deskhand/kernel/util/json';
import { didYouMean } from '@deskhand/kernel/util/suggest';
import type { CliContext } from '../context';
import { RESTART_NOTE } from '../terminal';
import { entryFor, nameOfEntry } from './entry';

const withoutPin = (entry: string) => entry.replace(/(?<=.)@\d[^/]*$/, '');

/** Starts no kernel, so that it also removes a plugin that stops the start. */
export async function removePlugin(context: CliContext, given: string): Promise<void> {
  const { shipped } = context.options;
  const { userFile } = locationsOf(context.options);
  const all = addedPlugins(userFile);
  const installed = all.find(({ name, packageName }) => given === name || given === packageName);
  const name = installed?.name ?? given;
  const isItsEntry = (entry: unknown) =>
    [entryFor(name), installed?.packageName ?? given].includes(withoutPin(String(nameOfEntry(entry))));
  const data = isPresent(userFile) ? parseConfigFile(userFile).data : {};
  const listed = [data.extraPlugins].flat().some(isItsEntry);
  if (!installed && !listed) {
    const names = all.map((own) => own.name);
    const hint = Object.hasOwn(shipped, given)
      ? ' It ships with Deskhand; list it in disabledPlugins to turn it off.'
      : didYouMean(given, names) || ` Added plugins: ${names.join(', ') || 'none'}.`;
    throw new ToolError(`No plugin "${given}" was added to ${userFile}.${hint}`);
  }

  if (listed) {
    await saveSetting(userFile, 'extraPlugins', (stored) => {
      const others = [stored ?? []].flat().filter((entry) => !isItsEntry(entry));
      return others.length > 0 ? others : undefined;
    });
  }
  if (installed) rmSync(installed.folder, { recursive: true, force: true });
  context.print(`Removed the plugin "${name}". ${RESTART_NOTE}`);

  // Settings that no plugin defines would be reported at each start. Those of Deskhand's own stay.
  if (!installed || Object.hasOwn(shipped, name) || name === 'http') return;
  const isItsSetting = (key: string) => key.startsWith(`${name}.`) || (key === name && isRecord(data[key]));
  for (const key of Object.keys(data).filter(isItsSetting)) {
    await saveSetting(userFile, key, () => undefined);
    context.print(`  Also removed from the config: "${key}": ${JSON.stringify(data[key])}`);
  }
}
