import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { strFromU8, unzipSync } from 'fflate';
import { needs, skipUnless } from '../../support/programs.js';
import { bodyOf } from '../../support/server.js';

const run = promisify(execFile);

/** Runs a script with openpyxl and python-docx in the working folder, and returns what it passes to `result`. */
export async function python(context, space, script) {
  const [program] = needs(context, '/usr/bin/python3');
  const prelude = `import json, sys
try: import docx, openpyxl
except ImportError: sys.exit(77)
def result(value): print(json.dumps(value, default=str))
`;
  const { stdout } = await run(program, ['-c', prelude + script], { cwd: space.work, env: space.env }).catch(
    (error) => {
      skipUnless(context, error.code !== 77, 'openpyxl or python-docx is not installed');
      throw error;
    },
  );
  return stdout ? JSON.parse(stdout) : undefined;
}

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** Runs one of the scripts in `fixtures`, which saves files in the working folder. */
export const makeFixture = (context, space, name) => python(context, space, readFileSync(fixture(name), 'utf8'));

/** Has LibreOffice open files and save them as `format` in `folder`. */
export async function libreOffice(context, space, format, folder, ...files) {
  const [soffice] = needs(context, 'soffice');
  const profile = `-env:UserInstallation=${pathToFileURL(join(space.root, 'profile')).href}`;
  const args = [profile, '--headless', '--convert-to', format, '--outdir', folder, ...files];
  await run(soffice, args, { cwd: space.work, env: space.env });
}

/** The parts of a package, as text that keeps every byte. */
export function partsOf(bytes) {
  return Object.fromEntries(Object.entries(unzipSync(bytes)).map(([name, part]) => [name, strFromU8(part, true)]));
}

/** The names of the parts that were changed, added or removed. */
export function changedParts(before, after) {
  const [a, b] = [partsOf(before), partsOf(after)];
  return Object.keys({ ...a, ...b })
    .filter((name) => a[name] !== b[name])
    .sort();
}

/** What follows the notes of a read. */

export const rowsOf = (reply) => JSON.parse(bodyOf(reply));
