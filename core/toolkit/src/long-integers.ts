import { attempt } from './errors';
import { isRecord, someDeep } from './json';

/** Each plugin has its own copy of this module, so a class would not do. */
const BRAND = Symbol.for('deskhand.long-integer');
/** The parts of a message that hold another server's values. */
const PAYLOADS = [
  ['params', 'arguments'],
  ['result', 'structuredContent'],
  ['error', 'data'],
] as const;

/** An integer that a number would change, such as a 64-bit id. Plain `JSON.stringify` rounds it. */
interface LongInteger {
  readonly digits: string;
}

const longInteger = (digits: string): LongInteger =>
  Object.defineProperties({ digits }, { [BRAND]: { value: true }, toJSON: { value: () => Number(digits) } });

export const isLongInteger = (value: unknown): value is LongInteger =>
  typeof value === 'object' && value !== null && BRAND in value;

export const hasLongInteger = (value: unknown) => someDeep(value, isLongInteger);

const mayBeRounded = (value: unknown) => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** As `JSON.parse`, but keeps long integers. Node 20 does not show a reviver the source text. */
export function parseExactly(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const mark = crypto.randomUUID();
  let inString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const isLong = !inString && /^-?[1-9]\d{15,}$/.test(token) && String(Number(token)) !== token;
    return isLong ? `["${mark}","${token}"]` : token;
  });
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_key, value: unknown) =>
    Array.isArray(value) && value[0] === mark ? longInteger(value[1] as string) : value,
  );
}

/** Parses a JSON-RPC message or batch. The protocol's own fields stay plain numbers, for the libraries that check them. */
export function parseMessage(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  // A message too deep to search still has an id, so its refusal can be left to whatever handles it.
  if (!attempt(() => someDeep(parsed, mayBeRounded))) return parsed;
  const exact = [parseExactly(text)].flat() as Record<string, Record<string, unknown> | undefined>[];
  for (const [index, message] of [parsed].flat().entries()) {
    for (const [part, key] of PAYLOADS) {
      const holder = isRecord(message) && message[part];
      if (isRecord(holder) && key in holder) holder[key] = exact[index]?.[part]?.[key];
    }
  }
  return parsed;
}

/** As `JSON.stringify`, but writes each long integer as it was read. */
export function stringifyExactly(value: unknown): string {
  if (!hasLongInteger(value)) return JSON.stringify(value);
  const mark = crypto.randomUUID();
  const marked = JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    const own = this[key];
    return isLongInteger(own) ? mark + own.digits : item;
  });
  return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
