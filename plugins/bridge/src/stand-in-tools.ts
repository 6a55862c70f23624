import { defineTool, type Tool } from '@deskhand/api';
import type { BridgedServer } from './server';

/** Takes the place of a server that did not start. Unlike a list, a call can show the cause and ask the person. */
export function startTool(server: BridgedServer): Tool {
  return defineTool({
    name: `${server.name}_start`,
    title: `Start ${server.name}`,
    description: `The MCP server "${server.name}" did not start, so its tools are missing. Try again, or learn why not.`,
    effect: 'session',
    input: { type: 'object' },
    async handler(_args, _deps, call) {
      await server.connect(call);
      return `The MCP server "${server.name}" is running. List the tools again to see its own.`;
    },
  });
}

/** Answers one call that was meant for a server that did not start. */
export function failingTool(name: string, error: unknown): Tool {
  return defineTool({
    name,
    title: name,
    description: name,
    effect: 'session',
    unlisted: true,
    input: { type: 'object', additionalProperties: true },
    handler: () => Promise.reject(error),
  });
}
