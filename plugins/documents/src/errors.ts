import { ErrorCodes, ToolError } from '@deskhand/api';

/** The file breaks its format. The message is a clause, to follow the file's name. */
export class Malformed extends Error {}

/** The file passes one of our limits. The message is a clause, to follow the file's name. */
export class Oversized extends Error {}

export const tooLarge = (path: string, { message }: Oversized) =>
  new ToolError(`${path} is too large to open: ${message}.`, { code: ErrorCodes.TOO_LARGE });

export const encrypted = (path: string) =>
  new ToolError(`${path} is encrypted with a password. Ask the user for a copy saved without one.`);
