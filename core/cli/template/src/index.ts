import { definePlugin, defineSettings, defineTool, Files } from 'deskhand/plugin';
import * as z from 'zod';
import { version } from '../package.json';

const settings = defineSettings('my-plugin', {
  maxBytes: { schema: z.number().int().min(1), default: 1_000_000, description: 'The largest file to count.' },
});

const count = defineTool({
  name: 'my_plugin_count',
  title: 'Count words',
  description: 'Count the words in a text file.',
  effect: 'read',
  input: z.object({ path: z.string() }),
  // Files obeys the user's allowed folders and denied paths. node:fs would not.
  deps: { files: Files, settings },
  async handler({ path }, { files, settings }) {
    const { text } = await files.decode(await files.read(path, settings.maxBytes));
    return `Words: ${text.match(/\S+/g)?.length ?? 0}`;
  },
});

export default definePlugin({ name: 'my-plugin', version, apiVersion: '1.0', settings, tools: [count] });
