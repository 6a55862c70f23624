import { defineToken } from '../tokens';
import type { Call } from '../tools';
import type { Launch, Launcher, LaunchRequest, RunResult } from './launcher';

/** A launch with no shell. */
export type ProgramRequest = Extract<LaunchRequest, { readonly program: string }>;

/**
 * The launcher, for a program that the plugin or the operator chose and never the agent. The command guard and the
 * sandbox apply, but `readOnly` refuses neither the launch nor the tool, so the tool's `effect` must be true.
 */
export interface OwnPrograms {
  run(request: ProgramRequest, call: Call, limits?: Parameters<Launcher['run']>[2]): Promise<RunResult>;
  prepare(request: ProgramRequest, call: Call): Promise<Launch>;
}
/** Token of {@link OwnPrograms}. */
export const OwnPrograms = defineToken<OwnPrograms>('deskhand.own-programs', 'client');
