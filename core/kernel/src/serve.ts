import { checkStrayArguments, type Flags } from './flags';
import { Kernel } from './kernel';
import type { KernelOptions } from './kernel-options';
import type { ProcessBoundary } from './process-boundary';
import { connectMcp } from './transport/mcp-connection';
import { StdioTransport } from './transport/stdio';

/** A script that pipes in its requests and closes the pipe still wants the answers. */
const END_OF_INPUT_GRACE_MS = 1000;

/** `started` is the kernel, if it was already needed to tell a word from a subcommand. */
export async function serve(
  options: KernelOptions,
  flags: Flags,
  boundary: ProcessBoundary,
  started?: Kernel,
): Promise<void> {
  const strays = checkStrayArguments(flags.rest);
  const kernel = started ?? (await Kernel.start(options));
  boundary.attach(kernel);
  for (const warning of [...strays, ...kernel.warnings]) kernel.logger.warn(warning);

  if (flags.httpPort === undefined) return serveStdio(kernel, boundary);
  const { listen } = await import('./transport/http/listen');
  process.stderr.write(`Deskhand is serving ${await listen(kernel, flags.httpPort)}\n`);
}

async function serveStdio(kernel: Kernel, boundary: ProcessBoundary): Promise<void> {
  const finish = async () => {
    await new Promise(setImmediate);
    await session.settle(END_OF_INPUT_GRACE_MS);
    await boundary.exit(0);
  };
  const transport = new StdioTransport(process.stdin, boundary.write, () => void finish());
  const session = await connectMcp(kernel, transport, 'stdio');
}
