import type { IncomingMessage, ServerResponse } from 'node:http';
import type { KernelSettings } from '../../config/kernel-settings';
import { MAX_REQUEST_BYTES, TOO_LARGE } from '../limits';
import { findBearer, type Bearer } from './token';

export const ENDPOINT = '/mcp';
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** Why a request may not reach the protocol. */
export class Rejection extends Error {
  constructor(
    private readonly status: number,
    message: string,
    private readonly headers: Record<string, string> = {},
    private readonly code = -32000,
  ) {
    super(message);
  }

  send(response: ServerResponse): void {
    response.writeHead(this.status, { 'Content-Type': 'application/json', ...this.headers });
    response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: this.code, message: this.message } }));
  }
}

/** Judges a request from its head alone, and returns whose it is. */
export function admit({ headers, url = '' }: IncomingMessage, settings: KernelSettings, bearers: readonly Bearer[]) {
  // A web page can point its own name at loopback, but cannot hide that name from these two headers.
  const allowedHosts = settings['http.allowedHosts'].map((host) => hostnameOf(`http://${host}`));
  const host = hostnameOf(`http://${headers.host ?? ''}`);
  if (host === '' || ![...LOOPBACK_NAMES, ...allowedHosts].includes(host)) {
    throw new Rejection(403, "This Host is not allowed. For a proxy's name, add it to http.allowedHosts.");
  }
  const { origin } = headers;
  if (
    origin !== undefined &&
    !LOOPBACK_NAMES.includes(hostnameOf(origin)) &&
    !settings['http.allowedOrigins'].includes(origin)
  ) {
    throw new Rejection(403, 'This Origin is not allowed. To accept it, add it to http.allowedOrigins.');
  }
  const bearer = findBearer(bearers, headers.authorization);
  if (!bearer) {
    const message = 'Send the server\'s token as "Authorization: Bearer TOKEN".';
    throw new Rejection(401, message, { 'WWW-Authenticate': 'Bearer realm="deskhand"' });
  }
  if (url.split('?')[0] !== ENDPOINT) throw new Rejection(404, `The endpoint is ${ENDPOINT}.`);
  if (Number(headers['content-length']) > MAX_REQUEST_BYTES) throw new Rejection(413, TOO_LARGE);
  return bearer;
}

function hostnameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}
