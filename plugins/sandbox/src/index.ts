import {
  Config,
  Confinement,
  contribute,
  definePlugin,
  defineToken,
  Guard,
  HealthChecks,
  Host,
  provide,
} from '@deskhand/api';
import { version } from '../package.json';
import { Sandbox } from './sandbox';
import { selfTest } from './self-test';
import { SETTINGS } from './settings';

const SANDBOX = defineToken<Sandbox>('sandbox.sandbox', 'client');

export default definePlugin({
  name: 'sandbox',
  version,
  apiVersion: '1.1',
  settings: SETTINGS,
  provides: [
    selfTest,
    provide(SANDBOX, {
      deps: { settings: SETTINGS, guard: Guard, config: Config, host: Host },
      create: (services) => new Sandbox(services),
      dispose: (sandbox) => sandbox.dispose(),
    }),
    provide(Confinement, { deps: { sandbox: SANDBOX }, create: ({ sandbox }) => sandbox }),
    contribute(HealthChecks, {
      deps: { sandbox: SANDBOX },
      create: ({ sandbox }) => ({ name: 'sandbox', tellAgent: true, run: () => sandbox.health() }),
    }),
  ],
});
