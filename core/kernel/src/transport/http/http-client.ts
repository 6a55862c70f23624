import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Kernel } from '../../kernel';
import { MAX_REQUEST_BYTES } from '../limits';
import { connectMcp } from '../mcp-connection';

/** One client over HTTP. It ends when it says so or falls silent, and all that it owns ends with it. */
export class HttpClient {
  /** The secret that the client sends with each request. Logs know the client by another id. */
  readonly sessionId = randomUUID();
  private readonly transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: () => this.sessionId,
    maxRequestBodySize: MAX_REQUEST_BYTES,
  });
  private readonly connected: Promise<void>;
  private idleTimer: NodeJS.Timeout | undefined;
  private requestsInFlight = 0;
  private closed = false;

  constructor(
    private readonly kernel: Kernel,
    onClose: (sessionId: string) => void,
  ) {
    // The SDK calls handlers that were set before it connects, then its own.
    this.transport.onclose = () => {
      this.closed = true;
      clearTimeout(this.idleTimer);
      onClose(this.sessionId);
    };
    this.transport.onmessage = (message) => {
      if (!('method' in message) || message.method !== 'notifications/cancelled') return;
      // A cancelled request gets no reply, so nothing else would end its stream.
      const requestId = CancelledNotificationSchema.safeParse(message).data?.params.requestId;
      if (requestId !== undefined) this.transport.closeSSEStream(requestId);
    };
    this.connected = connectMcp(kernel, this.transport, 'http').then(() => {});
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // The stream that a GET opens stays open while the client does nothing, so it does not count as work.
    if (request.method === 'POST') this.holdWhileOpen(response);
    await this.connected;
    try {
      await this.transport.handleRequest(request, response);
    } finally {
      const initialised = this.transport.sessionId !== undefined;
      if (!initialised) await this.transport.close();
    }
  }

  private holdWhileOpen(response: ServerResponse): void {
    this.requestsInFlight++;
    clearTimeout(this.idleTimer);
    response.once('close', () => {
      if (--this.requestsInFlight > 0 || this.closed) return;
      const idleMs = this.kernel.store.settings['http.idleSeconds'] * 1000;
      this.idleTimer = setTimeout(() => void this.transport.close(), idleMs);
    });
  }
}
