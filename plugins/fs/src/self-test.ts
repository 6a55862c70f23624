import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { contribute, SelfTests } from '@deskhand/api';

export const selfTest = contribute(SelfTests, {
  create: () => ({
    name: 'save and read a file',
    tools: ['write_file', 'read_file'],
    async run({ folder, callTool }) {
      const path = join(folder, 'new', 'naïve.txt');
      for (const content of ['first\r\n', 'zweite Größe\r\n']) {
        await callTool('write_file', { path, content, mode: 'rewrite' });
        if (readFileSync(path, 'utf8') !== content) throw new Error('the file does not hold what was written');
      }
      await callTool('read_file', { path }, /zweite Größe/);
    },
  }),
});
