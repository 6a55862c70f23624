import type { Command } from 'commander';
import type { CliContext } from '../context';
import { addPlugin } from './add';
import { createPlugin } from './new';
import { removePlugin } from './remove';

export function addPluginCommand(program: Command, context: CliContext): void {
  const plugin = program.command('plugin').description('create, add or remove a plugin');
  plugin
    .command('new <folder>')
    .description('create a TypeScript plugin with a tool, a setting and a test')
    .action((folder: string) => createPlugin(context, folder));
  plugin
    .command('add <spec>')
    .description('install an npm package, tarball or folder beside your config, and enable it')
    .action((spec: string) => addPlugin(context, spec));
  plugin
    .command('remove <name>')
    .description('undo "plugin add", given the name of the plugin or of its package')
    .action((name: string) => removePlugin(context, name));
}
