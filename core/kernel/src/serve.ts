import { checkStrayArguments, type Flags } from './flags';
import { Kernel } from './kernel';
import type { KernelOptions } from './kernel-options';
import type { ProcessBoundary } from './process-boundary';
import { keepHeapSmall } from './small-heap';
import { serveStdio } from './transport/serve-stdio';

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
  keepHeapSmall();
  for (const warning of [...strays, ...kernel.warnings]) kernel.logger.warn(warning);

  if (flags.httpPort === undefined) return serveStdio(kernel, boundary);
  const { listen } = await import('./transport/http/listen');
  process.stderr.write(`Deskhand is serving ${await listen(kernel, flags.httpPort)}\n`);
}
