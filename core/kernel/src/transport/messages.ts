import { isLongInteger, isRecord, someDeep } from '@deskhand/toolkit';

export const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
export const TOO_LARGE = 'The request is over the limit of 64 MB. Send the content in parts, appending each one.';

/** With the reply cap, this bounds what a client that has stopped reading can make us hold. */
export const MAX_OPEN_REQUESTS = 256;

/** The first revision without `initialize`. "Modern" means this one or later, as in the MCP libraries. */
export const FIRST_MODERN_REVISION = '2026-07-28';

/** Tells the two kinds of message apart without loading the library that checks them. */
export function namesItsRevision(message: unknown): boolean {
  const meta = isRecord(message) && isRecord(message.params) && message.params._meta;
  return isRecord(meta) && 'io.modelcontextprotocol/protocolVersion' in meta;
}

/** The value with U+FFFD for each lone half of a surrogate pair, which strict clients and model APIs refuse. */
export const wellFormed = <T>(value: T): T => (someDeep(value, mayNeedMending) ? mended(value) : value);

const mayNeedMending = (part: unknown) =>
  typeof part === 'string' ? !part.isWellFormed() : typeof part === 'object' && part !== null && 'toJSON' in part;

function mended<T>(value: T): T {
  if (typeof value === 'string') return value.toWellFormed() as T;
  if (typeof value !== 'object' || value === null || isLongInteger(value)) return value;
  if (Array.isArray(value)) return value.map(mended) as T;
  if ('toJSON' in value && typeof value.toJSON === 'function') return mended(value.toJSON() as T);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), mended(item)])) as T;
}
