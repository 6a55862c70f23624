import { errorCode, errorMessage, isToolError, ToolError } from '@deskhand/api';

const NO_PERMISSION = 'The operating system denies this to the user that Deskhand runs as.';
const ADVICE: Readonly<Record<string, string>> = {
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  ENOSPC: 'The disk is full. Free some space and try again.',
  EDQUOT: 'The disk quota is used up. Free some space and try again.',
  EROFS: 'That file system is mounted read-only.',
  ENOTDIR: 'A part of the path is a file, not a folder.',
  EBUSY: 'Another program is using it, or it is a mount point.',
};

/** Turns an error of the system into one for the agent. `path` replaces a name that would mean nothing to it. */
export function explain(error: unknown, path?: string): unknown {
  const code = errorCode(error);
  if (isToolError(error) || !code || !/^E[A-Z0-9]+$/.test(code)) return error;
  const message = errorMessage(error);
  const cause = path === undefined ? message : `${message.split(',')[0]}, write '${path}'`;
  return new ToolError(ADVICE[code] ? `${cause}. ${ADVICE[code]}` : cause, { code, cause: error });
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes(errorCode(error) ?? '');
}

/** For `catch`: yields `undefined` for these codes and throws anything else again. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

/** `action` is the end of the system's own message, such as `stat 'notes.txt'`. */
export function notFound(action: string, advice = ''): ToolError {
  return new ToolError(`ENOENT: no such file or directory, ${action}${advice && `. ${advice}`}`, { code: 'ENOENT' });
}

export function changedMeanwhile(path: string): ToolError {
  const message = `Another program changed ${path} meanwhile, so nothing was changed here. Read it and try again.`;
  return new ToolError(message, { code: 'CHANGED' });
}
