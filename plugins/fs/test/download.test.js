import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startWebServer } from '../../../test/support/web.js';
import { download } from '../src/url/download';

const LIMITS = { milliseconds: 60_000, bytes: 1000, redirects: 2 };
const fetchFrom = (web, limits, signal = new AbortController().signal) =>
  download(web.url, { privateHosts: [web.host], rules: [] }, signal, { ...LIMITS, ...limits });

test.for([
  ['never answers', () => {}],
  ['stops within the body', (_, response) => response.write('part')],
])('gives up on a server that %s', async ([, handle]) => {
  await expect(fetchFrom(await startWebServer(handle), { milliseconds: 200 })).rejects.toThrow('within 0.2 s');
});

test('stops reading an endless body', async () => {
  const web = await startWebServer((_, response) => response.write('x'.repeat(5000)));
  await expect(fetchFrom(web)).rejects.toThrow('over the limit of 1000 bytes');
});

test.for([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('unpacks %s, and holds the unpacked size to the limit', async ([name, pack]) => {
  const body = 'x'.repeat(5000);
  const web = await startWebServer((_, response) => response.setHeader('content-encoding', name).end(pack(body)));
  expect(String((await fetchFrom(web, { bytes: 5000 })).bytes)).toBe(body);
  await expect(fetchFrom(web)).rejects.toThrow('over the limit');
});

test('a body that breaks off is a failure, not a short text', async () => {
  const web = await startWebServer((_, response) => {
    response.setHeader('content-length', 100).write('part', () => response.destroy());
  });
  await expect(fetchFrom(web)).rejects.toThrow('Failed to fetch URL');
});

test('ends a redirect loop', async () => {
  const web = await startWebServer((_, response) => response.writeHead(302, { location: '/again' }).end());
  await expect(fetchFrom(web)).rejects.toThrow('more than 2 redirects');
  expect(web.requests).toHaveLength(3);
});

test('cancelling closes the connection', async () => {
  const controller = new AbortController();
  let closed = false;
  const web = await startWebServer((request) => {
    request.socket.on('close', () => (closed = true));
    controller.abort();
  });
  await expect(fetchFrom(web, {}, controller.signal)).rejects.toThrow();
  await expect.poll(() => closed).toBe(true);
});
