// Usage: node with-http-server.js BIN WIRE COMMAND…
// Runs a command while the server is at port 8998, and keeps a copy of what is posted to it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const [bin, wire, command, ...args] = process.argv.slice(2);
const server = spawn(process.execPath, [bin, '--http', '0'], { stdio: ['ignore', 'ignore', 'pipe'] });
const url = await new Promise((resolve) => {
  createInterface({ input: server.stderr }).on(
    'line',
    (line) => line.includes('serving') && resolve(line.split(' ').at(-1)),
  );
});

async function forward(incoming, outgoing) {
  const body = await text(incoming);
  if (body) appendFileSync(wire, `${body}\n`);
  const upstream = request(url, { method: incoming.method, headers: incoming.headers }, (reply) => {
    outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
    reply.pipe(outgoing);
  });
  upstream.on('error', () => outgoing.destroy()).end(body);
  outgoing.on('close', () => upstream.destroy());
}
const proxy = createServer((incoming, outgoing) => void forward(incoming, outgoing));
await once(proxy.listen(8998, '127.0.0.1'), 'listening');
const [code] = await once(spawn(command, args, { stdio: 'inherit' }), 'close');
server.kill();
await once(server, 'close');
process.exit(code ?? 1);
