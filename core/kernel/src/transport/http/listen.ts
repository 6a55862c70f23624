import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errorMessage } from '@deskhand/api';
import type { Kernel } from '../../kernel';
import { StartError } from '../../start-error';
import { ENDPOINT, findRejection, reject, type Rejection } from './admission';
import { HttpClient } from './http-client';
import { bearerCheck } from './token';

const LOOPBACK = '127.0.0.1';
const CONNECTIONS_PER_CLIENT = 32;

/** Serves Streamable HTTP on loopback, and returns the endpoint's URL. */
export async function listen(kernel: Kernel, port: number): Promise<string> {
  const { settings } = kernel.store;
  const isAuthorised = bearerCheck(settings['http.tokenFile']);
  const clients = new Map<string, HttpClient>();

  const clientFor = (request: IncomingMessage): HttpClient | Rejection => {
    const sessionId = request.headers['mcp-session-id'];
    if (typeof sessionId === 'string') {
      return clients.get(sessionId) ?? { status: 404, message: 'This session has ended. Initialize a new one.' };
    }
    if (clients.size >= settings['http.maxClients']) {
      const message = `The server has its limit of ${clients.size} clients (http.maxClients). Try again later.`;
      return { status: 503, message, headers: { 'Retry-After': '10' } };
    }
    const client = new HttpClient(kernel, (id) => clients.delete(id));
    clients.set(client.sessionId, client);
    return client;
  };

  const server = createServer((request, response) => {
    const target = findRejection(request, settings, isAuthorised) ?? clientFor(request);
    if (!(target instanceof HttpClient)) return reject(response, target);
    target.handle(request, response).catch((error: unknown) => {
      kernel.logger.error(`An HTTP request failed: ${errorMessage(error)}`);
      response.destroy();
    });
  });
  server.maxConnections = settings['http.maxClients'] * CONNECTIONS_PER_CLIENT;
  // Longer than clients keep an idle connection, so that none is closed just as it is reused.
  server.keepAliveTimeout = 65_000;
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    throw new StartError(`Cannot serve on port ${port}: ${errorMessage(error)}. Choose another port.`);
  }
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${ENDPOINT}`;
}
