import { readFile } from 'node:fs/promises';

/** A file that the build copies beside the code, as `deskhand.assets` in package.json lists. */
export const readAsset = (name: string) => readFile(new URL(`./${name}`, import.meta.url));
