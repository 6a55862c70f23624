import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ReadResourceRequestSchema,
  RootsListChangedNotificationSchema,
  SetLevelRequestSchema,
  type CallToolResult,
} from '@modelcontextprotocol/sdk/types.js';
import { errorMessage, isToolError, ToolError, type Client, type LogLevel } from '@deskhand/api';
import type { ClientSession } from '../dispatch/client-session';
import { newClientId, type Kernel } from '../kernel';
import { VERSION } from '../product';
import { mcpCall } from './mcp-call';

const RESOURCE_NOT_FOUND = -32002;
const ROOTS_DEADLINE_MS = 5000;

/** Speaks MCP to one client, until the returned session is closed or the transport is. */
export async function connectMcp(
  kernel: Kernel,
  transport: Transport,
  kind: Client['transport'],
): Promise<ClientSession> {
  const capabilities = { tools: {}, resources: {}, prompts: {}, logging: {} };
  const server = new Server({ name: 'deskhand', version: VERSION }, { capabilities });
  const session = kernel.connect({
    id: newClientId(),
    transport: kind,
    info: () => server.getClientVersion(),
    capabilities: () => server.getClientCapabilities(),
    roots: watchRoots(server),
  });
  serveTools(server, session);
  serveResources(server, session);
  servePrompts(server, session);
  server.onerror = (error) => kernel.logger.debug(`Protocol error: ${error.message.slice(0, 500)}`);
  server.onclose = () => void session.close();
  await server.connect(transport);
  return session;
}

function serveTools(server: Server, session: ClientSession): void {
  const client = {
    logLevel: 'info' as LogLevel,
    get capabilities() {
      return server.getClientCapabilities();
    },
  };
  server.setRequestHandler(SetLevelRequestSchema, ({ params }) => {
    client.logLevel = params.level;
    return {};
  });
  server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await session.listTools() }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    return (await session.callTool(params.arguments ?? {}, mcpCall(params.name, extra, client))) as CallToolResult;
  });
}

function serveResources(server: Server, session: ClientSession): void {
  server.setRequestHandler(ListResourcesRequestSchema, async () => ({ resources: await session.listResources() }));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: session.listResourceTemplates(),
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }) => {
    const content = await session.readResource(uri);
    if (!content) throw new McpError(RESOURCE_NOT_FOUND, `No resource ${uri}. resources/list names those that exist.`);
    return { contents: [content] };
  });
}

function servePrompts(server: Server, session: ClientSession): void {
  server.setRequestHandler(ListPromptsRequestSchema, () => ({
    prompts: session.listPrompts().map(({ name, title, description, arguments: args }) => ({
      name,
      title,
      description,
      arguments: args,
    })),
  }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params }) => {
    try {
      const blocks = await session.getPrompt(params.name, params.arguments ?? {});
      return { messages: blocks.map((content) => ({ role: 'user', content })) };
    } catch (error) {
      throw isToolError(error) ? new McpError(ErrorCode.InvalidParams, error.message) : error;
    }
  });
}

/** Asks for the client's roots on first need, and again after it says that they changed. */
function watchRoots(server: Server): Client['roots'] {
  let cached: Promise<string[]> | undefined;
  server.setNotificationHandler(RootsListChangedNotificationSchema, () => {
    cached = undefined;
  });
  const fetchRoots = async () => {
    try {
      const { roots } = await server.listRoots(undefined, { timeout: ROOTS_DEADLINE_MS });
      return roots.map(({ uri }) => fileURLToPath(uri));
    } catch (error) {
      cached = undefined;
      throw new ToolError(`The client did not give its roots, which useClientRoots needs: ${errorMessage(error)}`);
    }
  };
  return async () => (server.getClientCapabilities()?.roots ? (cached ??= fetchRoots()) : undefined);
}
