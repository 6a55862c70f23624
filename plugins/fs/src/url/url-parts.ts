export const portOf = (url: URL) => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

/** The host, without the brackets around an IPv6 address. */
export const bareHostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');
