import { readdirSync, readlinkSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { runSystemProgram } from '@deskhand/toolkit/disk';
import { asBuffer } from '../text/codec';

const SHELL = /^(ba|da|a|z|k|mk|c|tc|fi)?sh\b|^busybox/;
const SHEBANG = /^#!.*sh\b/;
const SCRIPT_EXTENSION = /^\.((ba|da|z|k|c|fi)?sh|command)$/;

/** Whether a shell is running this file. A shell reads its script as it goes, so after an edit it would run fragments. */
export async function isRunningScript(path: string, content: Uint8Array): Promise<boolean> {
  if (process.platform === 'win32') return false;
  const extension = extname(path);
  const isScript = SHEBANG.test(asBuffer(content).toString('latin1', 0, 100)) || SCRIPT_EXTENSION.test(extension);
  if (process.platform !== 'linux')
    return isScript && (await runSystemProgram('lsof', ['-t', '--', path])).output !== '';
  if (!isScript && extension !== '') return false;
  return entriesOf('/proc').some(
    (pid) =>
      /^\d/.test(pid) &&
      SHELL.test(basename(targetOf(`/proc/${pid}/exe`))) &&
      // Standard output and error are how a shell writes to a log.
      entriesOf(`/proc/${pid}/fd`).some((fd) => fd !== '1' && fd !== '2' && targetOf(`/proc/${pid}/fd/${fd}`) === path),
  );
}

// A process may end meanwhile, or be another user's.
function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return '';
  }
}
