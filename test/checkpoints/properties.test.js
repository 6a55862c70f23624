import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startWithMounts } from '../files/support.js';
import { idIn, PATIENT, startInProject, stateOf } from './support.js';

const name = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', 'd/e/a', 'd-x');
const phrase = fc
  .tuple(fc.nat(9), name, name)
  .map(
    ([kind, one, other]) =>
      [
        `echo ${other} > ${one}`,
        `echo more >> ${one}`,
        `rm -rf ${one}`,
        `mkdir -p ${one}`,
        `mv ${one} ${other}`,
        `cp -RP ${one} ${other}`,
        `rm -rf ${one}; ln -s ${other} ${one}`,
        `rm -rf ${one}; mkdir ${one}; echo in > ${one}/a`,
        `chmod 750 ${one}`,
        `rm -rf ${one}; echo file > ${one}`,
      ][kind],
  );
const { SEED = 13, ROUNDS = 30 } = process.env;
const commands = fc.sample(fc.array(phrase, { minLength: 1, maxLength: 4 }), { seed: +SEED, numRuns: +ROUNDS });

/** Each command is undone and redone, and at the end all of them are undone together. */
async function checkCommands({ ok }, folder, some) {
  const first = stateOf(folder);
  let firstId;
  for (const phrases of some) {
    const command = `{ ${phrases.join('; ')}; } 2>/dev/null`;
    const before = stateOf(folder);
    const id = idIn(await ok('start_process', { command, timeout_ms: 60_000 }));
    const after = stateOf(folder);
    const redo = id && idIn(await ok('undo_change', { id }));
    expect(stateOf(folder), command).toEqual(before);
    if (!id) continue;
    firstId ??= id;
    await ok('undo_change', { id: redo });
    expect(stateOf(folder), command).toEqual(after);
  }
  await ok('undo_change', { to: firstId });
  expect(stateOf(folder)).toEqual(first);
}

test('whatever commands do to files, links and folders can be undone and redone', async (context) => {
  const server = await startInProject(context, { a: '1', 'd/a': '2', 'd/e/a': '3' });
  await checkCommands(server, server.work, commands);
});

test('the same holds on a file system that is not known to be local', async (context) => {
  const mounts = 'mount -t ramfs ramfs "$PWD"; cd "$PWD"; mkdir -p .git d/e; echo 1 | tee a d/a > d/e/a';
  const server = await startWithMounts(context, mounts, { config: { checkpoints: PATIENT } });
  await checkCommands(server, server.inside('.'), commands.slice(0, 8));
});
