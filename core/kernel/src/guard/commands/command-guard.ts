import { inject, injectable } from 'tsyringe';
import { GuardRules, type Call, type GuardRule, type LaunchRequest } from '@deskhand/api';
import { CONFIG_STORE, type ConfigStore } from '../../config/store';
import { Approvals } from '../approvals';
import type { Checker, Pass } from './checker';

/** A request with its shell and folder settled. */
export type FinalRequest = LaunchRequest & { readonly shell: string | undefined; readonly cwd: string };

/** The door to the command guard. Everything behind it, the parser included, loads on first use. */
@injectable()
export class CommandGuard {
  private loaded: Promise<Checker> | undefined;

  constructor(
    @inject(CONFIG_STORE) private readonly store: ConfigStore,
    @inject(Approvals) private readonly approvals: Approvals,
    @inject(GuardRules.id) private readonly rules: readonly GuardRule[],
  ) {}

  /** Throws unless the request may run. */
  async check(request: FinalRequest, call: Call): Promise<Pass> {
    return (await this.checker()).check(request, call);
  }

  checker(): Promise<Checker> {
    this.loaded ??= import('./checker').then(({ Checker }) => new Checker(this.store, this.approvals, this.rules));
    return this.loaded;
  }
}
