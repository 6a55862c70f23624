import type { SessionViewer } from '@deskhand/api';
import { bareHostOf, portOf } from './url-parts';

/**
 * The loopback address at which a process that this client started serves a URL, if one does. Only the names of this
 * machine count, so that no outside name can be pointed at it.
 */
export async function ownServerAddress(url: URL, viewers: readonly SessionViewer[]): Promise<string | undefined> {
  const port = portOf(url);
  const host = bareHostOf(url);
  const isLoopback = host === '::1' || /^127(\.\d+){3}$/.test(host);
  for (const address of host === 'localhost' ? ['127.0.0.1', '::1'] : isLoopback ? [host] : []) {
    for (const viewer of viewers) if (await viewer.listensOn(address, port)) return address;
  }
  return undefined;
}
