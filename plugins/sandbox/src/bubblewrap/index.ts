import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment, LaunchPlan } from '@deskhand/api';
import type { Boundary } from '../boundary';
import { explainFailure } from '../explain';
import { isWithin } from '../folders';
import { probe, type Mechanism, type Surroundings, type Unavailable } from '../mechanism';
import { findDenied } from './denied-files';
import { mountArguments } from './mounts';
import { holdMissing } from './stand-ins';

const BASH = '/bin/bash';
/**
 * On a terminal the command needs a foreground process group inside the sandbox. In bubblewrap's own, Ctrl-C would end
 * bubblewrap, and shells and debuggers could not hand the terminal back. An interactive bash makes one before `exec`.
 */
const IN_OWN_GROUP = [BASH, '--norc', '--noediting', '+o', 'history', '-pic', 'exec "$@"', 'sandbox'];
/** These make the C library load or write files. Set for bubblewrap itself, they would act outside the sandbox. */
const LOADER_VARIABLE = /^(LD_|GLIBC_|GCONV_|MALLOC_|LOCPATH$|NLSPATH$|GETCONF_DIR$)/;

const SYMPTOMS = [
  [
    /can only add regular files|unsupported file type/,
    'The sandbox may be the cause: git cannot add a file that deniedPaths hides. Add the other files by name.',
  ],
  [/^bwrap: /m, 'The sandbox could not be set up, so the command did not run.'],
  [
    /Device or resource busy|EBUSY/,
    'The sandbox may be the cause: it keeps allowed folders, protected paths and the folders around those from being moved or removed.',
  ],
  [
    /no new privileges|effective uid is not 0|must be owned by uid 0/,
    'The sandbox does not let commands gain privileges.',
  ],
  [
    /No such process/,
    "The sandbox may be the cause: a command sees only its own processes. Use force_terminate or kill_process for another's.",
  ],
] as const;

const PRIVATE_TEMP_SYMPTOM = [
  /(?<![\w./-])\/tmp\/.*No such file|ENOENT.*'\/tmp\//,
  "The sandbox may be the cause: commands have a /tmp of their own, without other programs' files.",
] as const;

/** `writable` folders are not trusted to supply the program. */
export async function findBubblewrap(writable: readonly string[]): Promise<Mechanism | Unavailable> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const files = await Promise.all(folders.map((folder) => realpath(join(folder, 'bwrap')).catch(() => [])));
  const candidates = files.flat().filter((file) => !isWithin(writable, file));
  const file = files.includes('/usr/bin/bwrap') ? '/usr/bin/bwrap' : candidates[0];
  if (!file)
    return { missing: 'bubblewrap (bwrap) is not on the PATH. The user can install the package "bubblewrap".' };

  let complaint: string | undefined;
  for (const isolation of isolations()) {
    const trial = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '/bin/sh', '-c', ':'];
    complaint = await probe(file, [...isolation, ...trial]);
    if (!complaint) return new Bubblewrap(file, isolation);
  }
  return { missing: `bubblewrap does not work here (${complaint}). The user can allow it to use namespaces.` };
}

/** The strongest first. */
function isolations(): string[][] {
  const common = ['--unshare-pid', '--unshare-ipc'];
  if (process.getuid?.() !== 0) return [[...common, '--unshare-user', '--disable-userns'], common];
  // Root often works in a folder that another user owns. None of these reaches through a read-only mount.
  const kept = ['CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER'].flatMap((name) => ['--cap-add', name]);
  return [kept, []].map((capabilities) => [...common, '--cap-drop', 'ALL', ...capabilities]);
}

class Bubblewrap implements Mechanism {
  readonly name = 'bubblewrap';
  readonly advice = 'A PID that a command prints holds only inside it; for kill_process, take one from list_processes.';

  constructor(
    private readonly file: string,
    private readonly isolation: readonly string[],
  ) {}

  tempParent = (stateDirectory: string) => join(stateDirectory, 'sandbox');
  tempInside = () => '/tmp';

  async wrap(
    plan: LaunchPlan,
    boundary: Boundary,
    { terminal, temp, stateDirectory }: Surroundings,
  ): Promise<LaunchPlan> {
    const denied = await findDenied(boundary, plan.cwd);
    const standIns = holdMissing(boundary, this.tempParent(stateDirectory));
    const readOnly = [...boundary.readOnly, ...standIns.folders, this.file];
    const mounts = await mountArguments({ ...boundary, readOnly }, denied, temp);
    const { outside, inside } = splitEnvironment(plan.env);
    const args = [
      ...this.isolation,
      ...(boundary.network ? [] : ['--unshare-net']),
      ...mounts,
      ...inside,
      '--chdir',
      plan.cwd,
      '--',
      ...(terminal && existsSync(BASH) ? IN_OWN_GROUP : []),
      plan.file,
      ...plan.args,
    ];
    const concealed = [...denied.paths, ...boundary.hidden];
    const others = isWithin(boundary.writable, '/tmp') ? SYMPTOMS : [...SYMPTOMS, PRIVATE_TEMP_SYMPTOM];
    const symptoms = { refusedWrite: /Read-only file system|EROFS/i, concealed, others, cwd: plan.cwd };
    return {
      file: this.file,
      args,
      cwd: plan.cwd,
      env: outside,
      confined: true,
      notices: [...(plan.notices ?? []), ...denied.notices],
      explainFailure: (output) => explainFailure(output, boundary, symptoms),
      release: standIns.release,
    };
  }
}

/** Other variables stay off the command line, where other users could read them. */
function splitEnvironment(env: Environment): { outside: Environment; inside: string[] } {
  const entries = Object.entries(env);
  return {
    outside: Object.fromEntries(entries.filter(([name]) => !LOADER_VARIABLE.test(name))),
    inside: entries.flatMap(([name, value]) =>
      value !== undefined && LOADER_VARIABLE.test(name) ? ['--setenv', name, value] : [],
    ),
  };
}
