import { execFile } from 'node:child_process';
import type { LaunchPlan } from '@deskhand/api';
import type { Boundary } from './boundary';

const PROBE_DEADLINE_MS = 20_000;

export interface Surroundings {
  readonly terminal: boolean;
  /** The client's private temp folder. */
  readonly temp: string;
  readonly stateDirectory: string;
}

/** One operating system's way to confine a command. */
export interface Mechanism {
  readonly name: string;
  /** What an agent should know about working inside it. */
  readonly advice?: string;
  /** Where private temp folders are made. No command may be able to put a link in their place. */
  tempParent(stateDirectory: string): string;
  /** The name of a private temp folder inside the sandbox. */
  tempInside(temp: string): string;
  wrap(plan: LaunchPlan, boundary: Boundary, surroundings: Surroundings): Promise<LaunchPlan>;
}

export interface Unavailable {
  /** Ends a sentence that says why there is no sandbox, then gives the cure. */
  readonly missing: string;
}

/** Runs a trial, and returns its complaint if it fails. */
export function probe(file: string, args: readonly string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(file, args, { timeout: PROBE_DEADLINE_MS, env: {}, cwd: '/' }, (error, _stdout, stderr) =>
      resolve(error ? stderr.trim().split('\n')[0] || `exit status ${error.code ?? error.signal}` : undefined),
    );
  });
}
