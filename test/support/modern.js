import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { BIN, toolCaller } from './server.js';

export const MODERN = '2026-07-28';

/** The `_meta` that each request of protocol 2026-07-28 carries. */
export const envelope = (capabilities = {}, name = 'raw-modern') => ({
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
  'io.modelcontextprotocol/clientInfo': { name, version: '1.0.0' },
});

export const overStdio = (space) =>
  new StdioClientTransport({ command: process.execPath, args: [BIN], cwd: space.work, env: space.env });

export const overHttp = (url, token) =>
  new StreamableHTTPClientTransport(url, { requestInit: { headers: { Authorization: `Bearer ${token}` } } });

/** A client that speaks nothing but 2026-07-28. `elicit` and `roots` are as for `startServer`. */
export async function connectModern(transport, { name = 'modern-client', elicit, roots } = {}) {
  const capabilities = { ...(elicit && { elicitation: {} }), ...(roots && { roots: {} }) };
  const client = new Client(
    { name, version: '1.0.0' },
    { capabilities, versionNegotiation: { mode: { pin: MODERN } } },
  );
  if (elicit) client.setRequestHandler('elicitation/create', ({ params }) => elicit(params));
  if (roots) client.setRequestHandler('roots/list', () => ({ roots: roots().map((uri) => ({ uri })) }));
  onTestFinished(() => client.close());
  await client.connect(transport);
  return { client, ...toolCaller({ callTool: (params, _schema, options) => client.callTool(params, options) }) };
}
