import { resolve } from 'node:path';
import { isInside } from '@deskhand/api';
import type { Boundary } from './boundary';

const NO_NETWORK =
  /Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|Connection refused|(Could not|Couldn't|Failed to) (resolve|connect)|name resolution|Name or service not known/i;
const NOT_FOUND = /No such file|ENOENT|not found/i;
const NOT_PERMITTED = /Permission denied|EACCES|Operation not permitted|EPERM/;

/** What is particular to one mechanism and one launch. */
export interface Symptoms {
  /** How a refused write shows. */
  readonly refusedWrite: RegExp;
  /** The paths that this launch hides. */
  readonly concealed: readonly string[];
  readonly cwd: string;
  readonly others?: readonly (readonly [RegExp, string])[];
}

/** Output is only evidence, so the words are hedged wherever the same message has ordinary causes too. */
export function explainFailure(output: string, boundary: Boundary, symptoms: Symptoms): string | undefined {
  const { writable, readable, network } = boundary;
  const failures = output.split('\n').filter((line) => NOT_FOUND.test(line) || NOT_PERMITTED.test(line));
  const concealed = symptoms.concealed.find((path) => failures.some((line) => mentions(line, path, symptoms.cwd)));
  if (concealed) return `The sandbox hides ${concealed} from commands: it is in deniedPaths, or private to Deskhand.`;
  if (symptoms.refusedWrite.test(output)) {
    const where = writable.includes('/') ? '' : `write only in ${[...writable, '$TMPDIR'].join(', ')}, and `;
    const cure = where && ' The user can add a folder to sandbox.writableDirectories.';
    return `The sandbox lets commands ${where}change nothing in readOnlyDirectories or Deskhand's own files.${cure}`;
  }
  if (!network && NO_NETWORK.test(output)) {
    return 'The sandbox gives commands no network, not even to servers on this machine (sandbox.network is false).';
  }
  const other = symptoms.others?.find(([symptom]) => symptom.test(output));
  if (other) return other[1];
  if (readable && failures.length > 0) {
    return 'The sandbox may be the cause: commands can read only the allowed and system folders (sandbox.confineReads). The user can add one to sandbox.readableDirectories.';
  }
  return undefined;
}

/** Programs print a path as it was given, so it may be relative. */
function mentions(line: string, path: string, cwd: string): boolean {
  return line.includes(path) || line.split(/[\s'"‘’:]+/).some((word) => isInside(path, resolve(cwd, word)));
}
