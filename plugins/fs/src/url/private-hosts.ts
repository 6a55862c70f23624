import { portOf } from './url-parts';

/** Whether the `allowedPrivateHosts` setting names a URL's host. An entry without a port covers every port. */
export function isAllowedHost(url: URL, allowed: readonly string[]): boolean {
  const port = portOf(url);
  return allowed.some((entry) => ['*', url.hostname, `${url.hostname}:${port}`].includes(entry.toLowerCase()));
}
