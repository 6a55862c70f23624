import {
  ToolError,
  type Config,
  type Confinement,
  type Guard,
  type HealthCheck,
  type Host,
  type LaunchPlan,
  type PathPolicy,
} from '@deskhand/api';
import type { Enclosure } from './enclosure';
import type { SandboxSettings } from './settings';

interface Services {
  readonly settings: SandboxSettings;
  readonly guard: Guard;
  readonly config: Config;
  readonly host: Host;
}

const UNCONFINED = 'Commands are unconfined: the limits on paths and the network do not bind them';

/** Decides whether one client's commands are confined. How they are is loaded only when they are. */
export class Sandbox implements Confinement {
  private enclosure: Promise<Enclosure> | undefined;
  private hasWarned = false;

  constructor(private readonly services: Services) {}

  async confine(plan: LaunchPlan, { terminal }: { terminal: boolean }): Promise<LaunchPlan> {
    const { settings, guard } = this.services;
    if (settings.mode === 'off') return plan;
    const policy = await guard.paths();
    if (!this.isWanted(policy)) return plan;

    const enclosure = await this.load();
    const mechanism = await enclosure.mechanism(policy);
    if ('wrap' in mechanism) return enclosure.enclose(mechanism, plan, policy, terminal);
    if (settings.mode !== 'auto') throw new ToolError(this.refusal(mechanism.missing), { code: 'REFUSED' });
    if (this.hasWarned) return plan;
    this.hasWarned = true;
    return { ...plan, notices: [...(plan.notices ?? []), `${UNCONFINED}, because ${mechanism.missing}`] };
  }

  async health(): ReturnType<HealthCheck['run']> {
    const { settings, guard } = this.services;
    const policy = await guard.paths();
    if (!this.isWanted(policy))
      return { status: 'ok', detail: 'Not in use, since no limit on paths or the network is set.' };
    if (settings.mode === 'off') return { status: 'warning', detail: `${UNCONFINED}, because sandbox.mode is "off".` };

    const enclosure = await this.load();
    const mechanism = await enclosure.mechanism(policy);
    if ('wrap' in mechanism) return { status: 'ok', detail: await enclosure.describe(mechanism, policy) };
    return settings.mode === 'required'
      ? { status: 'failed', detail: this.refusal(mechanism.missing) }
      : { status: 'warning', detail: `${UNCONFINED}, because ${mechanism.missing}` };
  }

  async dispose(): Promise<void> {
    await (await this.enclosure)?.dispose();
  }

  private isWanted({ allowed, deniedGlobs }: PathPolicy): boolean {
    const { mode, network } = this.services.settings;
    if (mode === 'required' || !network || allowed || deniedGlobs.length > 0) return true;
    // The policy's own list is never empty: it also holds Deskhand's files.
    const readOnly = this.entry('readOnlyDirectories')?.value;
    return Array.isArray(readOnly) && readOnly.length > 0;
  }

  private refusal(missing: string): string {
    return `Commands cannot run: sandbox.mode is "required" (set in ${this.entry('sandbox.mode')?.source}), but ${missing}`;
  }

  private entry(key: string) {
    return this.services.config.entries().find((entry) => entry.key === key);
  }

  private load(): Promise<Enclosure> {
    const { settings, host } = this.services;
    return (this.enclosure ??= import('./enclosure').then(({ Enclosure }) => new Enclosure(settings, host)));
  }
}
