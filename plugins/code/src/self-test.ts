import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contribute, SelfTests } from '@deskhand/api';
import { readCode } from './read-code';

export const selfTest = contribute(SelfTests, {
  create: () => ({
    name: 'outline a source file',
    tools: [readCode.name],
    async run({ folder, callTool }) {
      const path = join(folder, 'sample.py');
      writeFileSync(path, 'def greet(name):\r\n    return name\r\n');
      await callTool(readCode.name, { path }, /1-2 def greet\(name\)/);
    },
  }),
});
