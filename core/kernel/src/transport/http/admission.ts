import type { IncomingMessage, ServerResponse } from 'node:http';
import type { KernelSettings } from '../../config/kernel-settings';
import { MAX_REQUEST_BYTES, TOO_LARGE } from '../limits';

export const ENDPOINT = '/mcp';
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

export interface Rejection {
  readonly status: number;
  readonly message: string;
  readonly headers?: Record<string, string>;
}

/** Why a request may not reach the protocol, judged from its head alone. */
export function findRejection(
  { headers, url = '' }: IncomingMessage,
  settings: KernelSettings,
  isAuthorised: (header: string | undefined) => boolean,
): Rejection | undefined {
  // A web page can point its own name at loopback, but cannot hide that name from these two headers.
  const allowedHosts = settings['http.allowedHosts'].map((host) => hostnameOf(`http://${host}`));
  const host = hostnameOf(`http://${headers.host ?? ''}`);
  if (host === '' || ![...LOOPBACK_NAMES, ...allowedHosts].includes(host)) {
    return { status: 403, message: "This Host is not allowed. For a proxy's name, add it to http.allowedHosts." };
  }
  const { origin } = headers;
  if (
    origin !== undefined &&
    !LOOPBACK_NAMES.includes(hostnameOf(origin)) &&
    !settings['http.allowedOrigins'].includes(origin)
  ) {
    return { status: 403, message: 'This Origin is not allowed. To accept it, add it to http.allowedOrigins.' };
  }
  if (!isAuthorised(headers.authorization)) {
    const message = 'Send the server\'s token as "Authorization: Bearer TOKEN".';
    return { status: 401, message, headers: { 'WWW-Authenticate': 'Bearer realm="deskhand"' } };
  }
  if (url.split('?')[0] !== ENDPOINT) return { status: 404, message: `The endpoint is ${ENDPOINT}.` };
  return Number(headers['content-length']) > MAX_REQUEST_BYTES ? { status: 413, message: TOO_LARGE } : undefined;
}

export function reject(response: ServerResponse, { status, message, headers }: Rejection): void {
  response.writeHead(status, { 'Content-Type': 'application/json', ...headers });
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }));
}

function hostnameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}
