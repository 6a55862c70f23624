import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { contribute, Launcher, SelfTests } from '@deskhand/api';

export const selfTest = contribute(SelfTests, {
  deps: { launcher: Launcher },
  create: ({ launcher }) => ({
    name: 'stop a write outside the sandbox',
    settings: { 'sandbox.mode': 'required' },
    async run({ folder, outside, call }) {
      if (process.platform === 'win32') return 'Windows has no sandbox';
      const [allowed, forbidden] = [join(folder, 'in'), join(outside, 'out')];
      const { stderr } = await launcher.run({ program: 'touch', args: [allowed, forbidden], cwd: folder }, call);
      if (!existsSync(allowed)) throw new Error(`a write in the allowed folder failed too: ${stderr}`);
      if (existsSync(forbidden)) throw new Error('the write went through');
      return undefined;
    },
  }),
});
