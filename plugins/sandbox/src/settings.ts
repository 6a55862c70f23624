import { defineSettings, type Resolved } from '@deskhand/api';
import * as z from 'zod';

const extraFolders = {
  schema: z.array(z.string().min(1)),
  default: [] as string[],
  trust: 'tighten-only',
  stricter: 'fewer-items',
  paths: true,
} as const;

export const SETTINGS = defineSettings('sandbox', {
  mode: {
    schema: z.enum(['off', 'auto', 'required']),
    default: 'auto',
    trust: 'tighten-only',
    stricter: ['off', 'auto', 'required'],
    description:
      '`auto` confines commands once a limit on paths or the network is set, if the system has a sandbox. `required` always confines them, or refuses to run them.',
  },
  network: {
    schema: z.boolean(),
    default: true,
    trust: 'tighten-only',
    stricter: [true, false],
    description: 'When false, commands reach no network, not even servers on this machine.',
  },
  confineReads: {
    schema: z.boolean(),
    default: false,
    trust: 'tighten-only',
    stricter: [false, true],
    description: "Commands can read only the allowed folders, the system's own and the extra ones.",
  },
  writableDirectories: {
    ...extraFolders,
    description: 'Further folders in which commands, but not file tools, can write, such as `~/.cargo`.',
  },
  readableDirectories: {
    ...extraFolders,
    description: 'Further folders or files that commands can read under `confineReads`, such as `~/.nvm`.',
  },
});

export type SandboxSettings = Resolved<{ settings: typeof SETTINGS }>['settings'];
