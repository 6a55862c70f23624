import { spawn } from 'node:child_process';
import { openSync, closeSync, readlinkSync } from 'node:fs';
import type { AddressInfo, Server } from 'node:net';
import { ToolError } from '@deskhand/api';
import { localPorts } from '../hosts/list';
import type { HostProxy } from '../hosts/proxy';
import { probe } from '../mechanism';
import { findTrusted } from '../programs';

const DEADLINE_MS = 20_000;
/** Runs inside the namespace, and hands the server a listening socket for each address. Port 0 is the proxy's. */
const OPEN_LISTENERS = `
(async () => {
  for (const { host, port } of JSON.parse(process.argv[1])) {
    const listener = require('node:net').createServer();
    const address = host === 'localhost' ? '127.0.0.1' : host.replace(/[[\\]]/g, '');
    await new Promise((next) =>
      listener.on('error', next).listen(port, address, () => process.send({ host, port }, listener, next)));
  }
  process.on('disconnect', () => process.exit()).send({ pid: process.pid });
})();`;

/**
 * A network that one client's commands share, with nothing in it but loopback. The server holds its namespace open
 * and owns the listening sockets inside, so no relay has to run there.
 */
export class PrivateNetwork {
  proxyPort = 0;
  /** The program and arguments that run the rest of a command line inside. */
  entrance: string[] = [];
  private readonly descriptors: number[] = [];
  private readonly forwarded = new Set<string>();

  private constructor(
    private readonly proxy: HostProxy,
    private readonly node: string,
  ) {}

  static async create(bwrap: string, proxy: HostProxy, writable: readonly string[]): Promise<PrivateNetwork> {
    const nsenter = await findTrusted('nsenter', writable);
    const node = process.versions.electron ? await findTrusted('node', writable) : process.execPath;
    if (!nsenter) throw unavailable('nsenter is not on the PATH. The user can install the package "util-linux".');
    if (!node) throw unavailable('node is not on the PATH. The user can install Node.js.');
    const network = new PrivateNetwork(proxy, node);
    await network.listen([bwrap, '--unshare-net', '--ro-bind', '/', '/'], [{ host: '127.0.0.1', port: 0 }], (pid) => {
      network.entrance = [nsenter, ...network.holdNamespaces(pid), '--'];
    });
    const complaint = await probe(nsenter, [
      ...network.entrance.slice(1),
      bwrap,
      '--ro-bind',
      '/',
      '/',
      '/bin/sh',
      '-c',
      ':',
    ]);
    if (!complaint) return network;
    network.close();
    throw unavailable(`commands cannot enter a network of their own here (${complaint}).`);
  }

  /** Makes the listed ports of this machine answer inside too. */
  async forwardLocalPorts(hosts: readonly string[]): Promise<void> {
    const added = localPorts(hosts).filter(({ host, port }) => !this.forwarded.has(`${host}:${port}`));
    if (added.length > 0) await this.listen(this.entrance, added);
    for (const { host, port } of added) this.forwarded.add(`${host}:${port}`);
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }

  private holdNamespaces(pid: number): string[] {
    const hold = (kind: string) => {
      const descriptor = openSync(`/proc/${pid}/ns/${kind}`, 'r');
      this.descriptors.push(descriptor);
      return `--${kind}=/proc/${process.pid}/fd/${descriptor}`;
    };
    const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync('/proc/self/ns/user');
    return [hold('net'), ...(hasOwnUsers ? [hold('user'), '--preserve-credentials'] : [])];
  }

  private listen([file = '', ...args]: readonly string[], places: Place[], whileAlive?: (pid: number) => void) {
    const child = spawn(file, [...args, this.node, '-e', OPEN_LISTENERS, JSON.stringify(places)], {
      cwd: '/',
      env: {},
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      timeout: DEADLINE_MS,
    });
    let complaint = '';
    child.stderr?.on('data', (text: Buffer) => (complaint += text.toString()));
    return new Promise<void>((resolve, reject) => {
      child
        .on('error', reject)
        .on('close', () =>
          reject(unavailable(`no private network could be made (${complaint.trim().split('\n')[0]}).`)),
        );
      child.on('message', (message: Place | { pid: number }, handle) => {
        if (!('pid' in message)) return this.adopt(message, handle as Server);
        try {
          resolve(whileAlive?.(message.pid));
        } catch (error) {
          reject(error as Error);
        }
        child.disconnect();
      });
    });
  }

  private adopt({ host, port }: Place, listener: Server): void {
    if (port !== 0) return this.proxy.forward(listener, host, port);
    this.proxyPort = (listener.address() as AddressInfo).port;
    this.proxy.serve(listener);
  }
}

type Place = ReturnType<typeof localPorts>[number];

const unavailable = (why: string) => new ToolError(`Commands cannot run: sandbox.allowedHosts is set, but ${why}`);
