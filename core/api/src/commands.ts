import type { Deps, Resolved } from './tokens';
import type { Call } from './tools';

/** One run of a CLI command. */
export interface Invocation {
  readonly args: readonly string[];
  /** By camel-cased name: `--dry-run` is `dryRun`. */
  readonly options: Readonly<Record<string, string | boolean | undefined>>;
  readonly call: Call;
  /** Writes a line to standard output, which `console.log` does not reach. */
  readonly print: (text: string) => void;
}

/** A subcommand of `deskhand`. */
export interface CliCommand<D extends Deps = Deps> {
  readonly name: string;
  readonly description: string;
  /** Positional arguments, such as `<file> [line]`. */
  readonly arguments?: string;
  /** Descriptions by flag, such as `{ '--limit <n>': 'how many to show' }`. */
  readonly options?: Readonly<Record<string, string>>;
  readonly deps?: D;
  /** Throw a `ToolError` to exit with code 1. */
  run(invocation: Invocation, deps: Resolved<D>): void | Promise<void>;
}

/** Declares a CLI command. */
export function defineCommand<D extends Deps = Deps>(command: CliCommand<D>): CliCommand {
  return command as CliCommand;
}
