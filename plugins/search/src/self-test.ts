import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contribute, SelfTests } from '@deskhand/api';

export const selfTest = contribute(SelfTests, {
  create: () => ({
    name: 'search',
    tools: ['start_search'],
    async run({ folder, callTool }) {
      writeFileSync(join(folder, 'a.txt'), 'hay\r\nneedle\r\n');
      await callTool('start_search', { path: folder, pattern: 'needle$', searchType: 'content' }, /a\.txt:2/);
    },
  }),
});
