import type { Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Peer } from '../peer';
import { ModernClient } from './modern-client';

export function serveModernStdio(peer: Peer, transport: Transport): void {
  const client = new ModernClient(peer);
  serveStdio(() => client.createServer(), { transport, legacy: 'reject', onerror: peer.reportError });
}
