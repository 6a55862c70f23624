import { contribute, definePlugin, defineResources, HealthChecks } from '@deskhand/api';
import { version } from '../package.json';
import { selfTests } from './self-tests';
import { Processes, services } from './services';
import { ProcessSettings } from './settings';
import { tools } from './tools';

const output = defineResources({
  template: {
    uriTemplate: 'process://{pid}/output',
    name: 'Process output',
    description: 'What a process from start_process has printed',
    mimeType: 'text/plain',
  },
  deps: { processes: Processes },
  list: (deps) => (deps.processes.used() ? deps.processes.run('listOutputs', undefined, undefined) : []),
  read: (uri, deps) => (uri.startsWith('process://') ? deps.processes.run('readOutput', uri, undefined) : undefined),
});

const terminalCheck = contribute(HealthChecks, {
  create: () => ({ name: 'terminal', run: async () => (await import('./channel/terminal')).checkTerminal() }),
});

export default definePlugin({
  name: 'process',
  version,
  apiVersion: '1.1',
  settings: ProcessSettings,
  provides: [...services, terminalCheck, ...selfTests],
  tools,
  resources: [output],
});
