import { contribute, definePlugin, errorMessage, Files, Formats, Guard, HealthChecks, provide } from '@deskhand/api';
import { version } from '../package.json';
import { SEARCHES, Searches } from './searches';
import { selfTest } from './self-test';
import { getMoreSearchResults, listSearches, startSearch, stopSearch } from './tools';

export default definePlugin({
  name: 'search',
  version,
  apiVersion: '1.1',
  tools: [startSearch, getMoreSearchResults, stopSearch, listSearches],
  provides: [
    selfTest,
    provide(SEARCHES, {
      deps: { files: Files, guard: Guard, formats: Formats },
      create: (services) => new Searches(services),
      dispose: (searches) => searches.stopAll(),
    }),
    contribute(HealthChecks, {
      create: () => ({
        name: 'ripgrep',
        async run() {
          const { describeRipgrep } = await import('./ripgrep');
          return describeRipgrep().then(
            (detail) => ({ status: 'ok' as const, detail }),
            (error: unknown) => ({ status: 'failed' as const, detail: errorMessage(error) }),
          );
        },
      }),
    }),
  ],
});
