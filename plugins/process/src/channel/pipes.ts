import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { LaunchPlan } from '@deskhand/api';
import { openNamelessFile, writeAt } from '../output/spill';
import { targetOf } from '../platform/blocked-call';
import { drainDescriptor, openTerminals, readBuffer, type Channel, type ChannelEvents } from './channel';
import type { Pipe } from './fifos';

const isWindows = process.platform === 'win32';
const ignore = () => {};
let nullDescriptor: number | undefined;
const nullDevice = () => (nullDescriptor ??= openSync('/dev/null', 'r'));

/** Starts a process on real pipes. `stdin` is given as a file, which unlike a closed FIFO can be opened again. */
export async function openFifoChannel(
  plan: LaunchPlan,
  [input, output]: readonly [Pipe, Pipe],
  stdin: { text: string; folder: string } | undefined,
  events: ChannelEvents,
): Promise<Channel> {
  const inputNames = [targetOf('self', input.readEnd)];
  const childEnds = [input.readEnd, output.writeEnd];
  let pid: number;
  let child: ChildProcess;
  try {
    let source = input.readEnd;
    // Given an empty file, a program such as rg would search that in place of the folder.
    if (stdin?.text === '') source = nullDevice();
    else if (stdin) {
      childEnds.push((source = openNamelessFile(stdin.folder)));
      writeAt(source, Buffer.from(stdin.text), 0);
    }
    child = start(plan, [source, output.writeEnd, output.writeEnd], events);
    pid = child.pid ?? (await failure(child));
  } catch (error) {
    closeSync(input.writeEnd);
    closeSync(output.readEnd);
    throw error;
  } finally {
    for (const fd of childEnds) closeSync(fd);
  }

  const onread = { buffer: readBuffer, callback: (length: number) => events.output(readBuffer.subarray(0, length)) };
  const reader = new Socket({ fd: output.readEnd, writable: false, onread } as SocketConstructorOpts);
  reader.on('error', ignore).on('close', () => events.outputEnded());
  const writer = new Socket({ fd: input.writeEnd, readable: false }).on('error', ignore);
  if (stdin) writer.destroy();
  return {
    pid,
    inputNames,
    ...inputThrough(writer),
    drain() {
      if (!reader.destroyed) drainDescriptor(output.readEnd, (bytes) => events.output(bytes));
    },
    close() {
      writer.destroy();
      reader.destroy();
    },
  };
}

/** Starts a process on the streams that Node provides on every system. */
export async function openStreamChannel(plan: LaunchPlan, stdin: string | undefined, events: ChannelEvents) {
  // Through one stream, output and errors keep their order.
  const merged = { ...plan, file: '/bin/sh', args: ['-c', 'exec "$@" 2>&1', 'sh', plan.file, ...plan.args] };
  const child = start(isWindows ? plan : merged, [stdin === '' ? 'ignore' : 'pipe', 'pipe', 'pipe'], events);
  const pid = child.pid ?? (await failure(child));
  const writer = child.stdin ?? new Writable().destroy();
  const readers = [child.stdout, child.stderr] as Socket[];
  for (const reader of readers) reader.on('error', ignore).on('data', (bytes: Buffer) => events.output(bytes));
  child.on('close', () => events.outputEnded());
  writer.on('error', ignore);
  if (stdin) writer.end(stdin);
  return {
    pid,
    inputNames: [targetOf(pid, 0)].filter(Boolean),
    ...inputThrough(writer),
    // Between two turns the event loop has polled for input.
    drain: () => nextTurn().then(() => nextTurn()),
    close() {
      for (const stream of [writer, ...readers]) stream.destroy();
    },
  } satisfies Channel;
}

function start(plan: LaunchPlan, standard: (number | 'pipe' | 'ignore')[], events: ChannelEvents): ChildProcess {
  const child = spawn(plan.file, plan.args, {
    cwd: plan.cwd,
    env: plan.env,
    stdio: coveringTerminals(standard),
    // A session of its own, by which its descendants are found, and no way to the server's terminal.
    detached: !isWindows,
    windowsHide: true,
    windowsVerbatimArguments: plan.verbatimArguments ?? false,
  });
  return child.on('exit', (code, signal) => events.exited(signal ? { signal } : { code: code ?? 0 }));
}

async function failure(child: ChildProcess): Promise<never> {
  const [error] = (await once(child, 'error')) as [Error];
  throw error;
}

/** Gives the child /dev/null in place of each terminal, through which it could read and type in another session. */
function coveringTerminals(standard: (number | 'pipe' | 'ignore')[]): StdioOptions {
  const inheritable = [...openTerminals].map(({ fd }) => fd);
  const length = Math.max(2, ...inheritable) + 1;
  const cover = (fd: number) => (inheritable.includes(fd) ? nullDevice() : 'ignore');
  return Array.from({ length }, (_, fd) => standard[fd] ?? cover(fd));
}

function inputThrough(writer: Writable) {
  return {
    acceptsInput: () => writer.writable,
    unsentBytes: () => writer.writableLength,
    write: (text: string) => void writer.write(text),
    // A pipe has no half-close, so the descriptor itself must go once all is written.
    endInput() {
      if (writer.writable) writer.write('', () => writer.destroy());
    },
  };
}
