import util from 'node:util';
import { errorMessage } from '@deskhand/api';
import { StartError } from './start-error';
import { closestName } from './util/suggest';

/** The flags that choose a configuration. They mean the same to the server and to every subcommand. */
export const CONFIG_FLAGS = {
  '--config <file>': "use this file in place of the user's config",
  '--preset <name>': 'full, read-only, no-shell or workspace',
  '--plugins <names>': 'the plugins to load, separated by commas',
  '--allow <folder>': 'an allowed folder; repeat for more',
  '--set <key=value>': 'any setting; repeat for more',
};

export const HELP_OR_VERSION = /^(-h|--help|-V|--version)$/;

const OPTIONS = {
  config: { type: 'string' },
  preset: { type: 'string' },
  plugins: { type: 'string' },
  allow: { type: 'string', multiple: true },
  set: { type: 'string', multiple: true },
  http: { type: 'string' },
  'no-onboarding': { type: 'boolean' },
} as const;

export interface Flags {
  readonly configFile: string | undefined;
  readonly settings: Readonly<Record<string, unknown>>;
  readonly httpPort: number | undefined;
  /** Every other argument, in order. */
  readonly rest: readonly string[];
}

export function parseFlags(args: readonly string[]): Flags {
  const own: string[] = [];
  const rest: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (arg === '--') {
      rest.push(...args.slice(index));
      break;
    }
    const option = Object.entries(OPTIONS).find(([name]) => arg.split('=')[0] === `--${name}`)?.[1];
    if (!option) rest.push(arg);
    else if (option.type === 'boolean' || arg.includes('=')) own.push(arg);
    else own.push(...args.slice(index, ++index + 1));
  }
  const { config, preset, plugins, allow, set = [], http } = parseOwn(own);
  const settings = {
    ...(preset !== undefined && { preset }),
    ...(plugins !== undefined && { plugins }),
    ...(allow && { allowedDirectories: allow }),
    ...Object.fromEntries(set.map(splitAssignment)),
  };
  return { configFile: config, settings, httpPort: http === undefined ? undefined : parsePort(http), rest };
}

/** Client configs carry flags meant for other servers, so those pass; but a misspelt limit must not. */
export function checkStrayArguments(rest: readonly string[]): string[] {
  for (const arg of rest.filter((own) => own.startsWith('--'))) {
    const meant = closestName(arg.slice(2).split('=')[0] ?? '', Object.keys(OPTIONS));
    if (meant) throw new StartError(`Unknown flag ${arg}. Did you mean --${meant}?`);
  }
  return rest.length > 0 ? [`Ignored unknown arguments: ${rest.join(' ')}`] : [];
}

function parseOwn(args: string[]) {
  try {
    return args.length === 0 ? {} : util.parseArgs({ args, options: OPTIONS }).values;
  } catch (error) {
    throw new StartError(`${errorMessage(error)}. See "deskhand --help".`);
  }
}

function splitAssignment(assignment: string): [string, string] {
  const at = assignment.indexOf('=');
  if (at < 1) throw new StartError(`--set takes key=value, not "${assignment}".`);
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new StartError(`--http takes a port from 0 to 65535, not "${text}".`);
}
