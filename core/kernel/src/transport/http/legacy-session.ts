import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { serveLegacy } from '../legacy-server';
import type { Peer } from '../peer';
import type { Exchange } from './http-client';

/** A session of the revisions up to 2025-11-25. Its id is a secret; logs know the client by another. */
export async function serveLegacyHttp(peer: Peer, sessionId: string): Promise<Exchange> {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => sessionId });
  // The SDK calls handlers that were set before it connects, then its own.
  transport.onmessage = (message) => {
    if (!('method' in message) || message.method !== 'notifications/cancelled') return;
    // A cancelled request gets no reply, so nothing else would end its stream.
    const requestId = CancelledNotificationSchema.safeParse(message).data?.params.requestId;
    if (requestId !== undefined) transport.closeSSEStream(requestId);
  };
  await serveLegacy(peer, transport);
  // Not at once, so that a server that is stopping still sends the replies of the calls that it ends.
  peer.session.ending.addEventListener('abort', () => void peer.session.close().then(() => transport.close()));
  return async (request, response, body) => {
    try {
      await transport.handleRequest(request, response, body);
    } finally {
      const initialised = transport.sessionId !== undefined;
      if (!initialised) await transport.close();
    }
  };
}
