import { isUtf8 } from 'node:buffer';
import type { WorkerContext } from '../worker/protocol';

/** In Western names, whatever is beyond ASCII is an accented letter, and three of them seldom follow each other. */
const NOT_WESTERN = /[^\0-\x7fÀ-ÖØ-öø-ÿ]|[^\0-\x7f]{3}/;

/** Windows stores names in the user's DOS code page, and the archive does not say which. */
export async function decodeNames(names: readonly Buffer[], { decode }: WorkerContext): Promise<string[]> {
  const isLegacy = (name: Buffer) => !isUtf8(name) && !name.includes('\n');
  // One name is too little to tell an encoding by.
  const all = Buffer.concat(names.filter(isLegacy).flatMap((name) => [name, Buffer.from('\n')]));
  const western = all.length > 0 ? await decode(all, 'cp850') : '';
  const text = NOT_WESTERN.test(western) ? await decode(all).catch(() => western) : western;
  const decoded = text.split('\n').values();
  return names.map((name) => (isLegacy(name) && decoded.next().value) || name.toString());
}
