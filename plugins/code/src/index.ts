import { contribute, definePlugin, Instructions } from '@deskhand/api';
import { version } from '../package.json';
import { syntaxCheck } from './check/providers';
import { parserProvider } from './parser/provider';
import { readCode } from './read-code';
import { selfTest } from './self-test';
import { settings } from './settings';

const instruction = contribute(Instructions, {
  create: () => ({
    text: 'In source code, start with read_code: a map, an outline, then one symbol.',
    tools: [readCode.name],
  }),
});

export default definePlugin({
  name: 'code',
  version,
  apiVersion: '1.1',
  settings,
  provides: [parserProvider, ...syntaxCheck, instruction, selfTest],
  tools: [readCode],
});
