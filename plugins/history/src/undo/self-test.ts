import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contribute, Files, SelfTests } from '@deskhand/api';
import { settings } from '../settings';

export const selfTest = contribute(SelfTests, {
  deps: { files: Files, own: settings },
  create: ({ files, own }) => ({
    name: 'undo a change',
    tools: ['undo_change'],
    async run({ folder, call, callTool }) {
      if (!own.undo) return 'your config turns undo off';
      const path = join(folder, 'a.txt');
      writeFileSync(path, 'before');
      await files.update(path, () => Buffer.from('after'), call);
      await callTool('undo_change', {});
      if (readFileSync(path, 'utf8') !== 'before') throw new Error('the old content did not come back');
      return undefined;
    },
  }),
});
