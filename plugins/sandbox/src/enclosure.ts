import type { Host, LaunchPlan, PathPolicy } from '@deskhand/api';
import { boundaryOf } from './boundary';
import { findBubblewrap } from './bubblewrap';
import { environmentInside } from './environment';
import { isWithin } from './folders';
import type { Mechanism, Unavailable } from './mechanism';
import { createTemp, removeOwned } from './owned-entries';
import { findSeatbelt } from './seatbelt';
import type { SandboxSettings } from './settings';

let found: Promise<Mechanism | Unavailable> | undefined;

/** Confines one client's commands, which share a private temp folder. */
export class Enclosure {
  private temp: Promise<string> | undefined;
  private readonly noticesGiven = new Set<string>();

  constructor(
    private readonly settings: SandboxSettings,
    private readonly host: Host,
  ) {}

  /** Only a success is remembered, so that installing bubblewrap takes no restart. */
  async mechanism(policy: PathPolicy): Promise<Mechanism | Unavailable> {
    const mechanism = await (found ??= this.findMechanism(policy));
    if ('missing' in mechanism) found = undefined;
    return mechanism;
  }

  async enclose(mechanism: Mechanism, plan: LaunchPlan, policy: PathPolicy, terminal: boolean): Promise<LaunchPlan> {
    const { stateDirectory } = this.host;
    const boundary = await boundaryOf(policy, this.settings);
    const temp = await (this.temp ??= createTemp(mechanism.tempParent(stateDirectory)).catch((error: unknown) => {
      this.temp = undefined;
      throw error;
    }));
    const env = environmentInside(plan.env, boundary, mechanism.tempInside(temp));
    const wrapped = await mechanism.wrap({ ...plan, env }, boundary, { terminal, temp, stateDirectory });
    const notices = (wrapped.notices ?? []).filter((notice) => !this.noticesGiven.has(notice));
    for (const notice of notices) this.noticesGiven.add(notice);
    return { ...wrapped, notices };
  }

  async describe(mechanism: Mechanism, policy: PathPolicy): Promise<string> {
    const { writable, readable, network } = await boundaryOf(policy, this.settings);
    return [
      `Commands run in ${mechanism.name}.`,
      isWithin(writable, '/')
        ? "They cannot change read-only folders or Deskhand's own files."
        : `They can write only in ${[...writable, '$TMPDIR'].join(', ')}.`,
      ...(readable ? [`They can read only there and in ${[...readable, "the system's folders"].join(', ')}.`] : []),
      ...(network ? [] : ['They have no network.']),
      ...(mechanism.advice ? [mechanism.advice] : []),
    ].join(' ');
  }

  async dispose(): Promise<void> {
    if (this.temp) await removeOwned(await this.temp);
  }

  private async findMechanism({ allowed = [] }: PathPolicy): Promise<Mechanism | Unavailable> {
    if (process.platform === 'linux') return findBubblewrap([...allowed, ...this.settings.writableDirectories]);
    if (process.platform === 'darwin') return findSeatbelt();
    return { missing: 'Deskhand has no sandbox for this system. The user can run it in WSL or a container.' };
  }
}
