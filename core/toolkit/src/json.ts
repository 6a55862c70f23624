import { attempt } from './errors';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether `test` holds for the value, or for any key or value inside it. */
export function someDeep(value: unknown, test: (part: unknown) => boolean): boolean {
  if (test(value)) return true;
  if (Array.isArray(value)) return value.some((item) => someDeep(item, test));
  if (isRecord(value)) for (const key in value) if (test(key) || someDeep(value[key], test)) return true;
  return false;
}

/** `undefined` for text that is not JSON. */
export const parseJson = (text: string): unknown => attempt(() => JSON.parse(text) as unknown);
