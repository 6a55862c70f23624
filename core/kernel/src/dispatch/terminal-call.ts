import type { Call } from '@deskhand/api';

/** A call with no MCP client behind it. */
export function terminalCall(tool: string): Call {
  return {
    tool,
    signal: new AbortController().signal,
    progress: () => {},
    log(level, message) {
      if (level !== 'debug') process.stderr.write(`${message}\n`);
    },
    ask: async () => ({ action: 'unavailable' }),
  };
}
