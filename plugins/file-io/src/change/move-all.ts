import type { Call, ChangeStep, PathInput, ResolvedPath } from '@deskhand/api';
import type { Context } from '../context';
import { codedError, NotFound } from '../errors';
import { KeyIndex } from '../lock/key-index';
import { resolveDestination, resolvePath } from '../paths/resolve';
import { fingerprintTree } from './fingerprint';
import { makeParents } from './folders';
import { relocateAll, type Move } from './relocate';
import { isRespelling } from './rename';
import { transact } from './transaction';
import { guardTree, readTree } from './tree';

interface Pair {
  readonly from: ResolvedPath;
  readonly to: ResolvedPath;
}

export async function moveAll(
  context: Context,
  requests: readonly { source: PathInput; destination: PathInput }[],
  call: Call,
) {
  const pairs: Pair[] = [];
  for (const { source, destination } of requests) {
    const from = await resolvePath(context, source, 'remove');
    pairs.push({ from, to: await resolveDestination(context, destination) });
  }
  checkIndependent(pairs);
  const sources = new Set(pairs.map(({ from }) => from.real));
  const paths = pairs.flatMap(({ from, to }) => [from, to]);
  return transact(context, paths, call, async (transaction) => {
    const { disk } = transaction;
    const moves: Move[] = [];
    const steps: ChangeStep[] = [];
    for (const { from, to } of pairs) {
      const tree = await readTree(transaction, from.real);
      if (!tree) throw new NotFound(from, `rename '${from.absolute}' -> '${to.absolute}'`, 'Nothing was moved.');
      if (!sources.has(to.real) && (await disk.lstat(to.real)) && !(await isRespelling(disk, from.real, to.real))) {
        throw refuse('EEXIST', `${to.given} already exists. A destination is the full new name, and must be free.`);
      }
      await guardTree(transaction, tree, from, 'remove');
      await guardTree(transaction, tree, to, 'remove');
      moves.push({ tree, to: to.real });
      steps.push({
        kind: 'move',
        path: to.real,
        from: from.real,
        fingerprint: await fingerprintTree(transaction, tree),
      });
    }
    if (moves.length === 0) return;
    const destinations = moves.map(({ to }) => to);
    await transaction.announce([...(await makeParents(transaction, destinations)), ...steps]);
    await relocateAll(transaction, moves);
  });
}

/** The moves happen as if at once, so none may depend on another's result. */
function checkIndependent(pairs: readonly Pair[]): void {
  const [sources, destinations] = [new KeyIndex<ResolvedPath>(), new KeyIndex<ResolvedPath>()];
  const add = (index: KeyIndex<ResolvedPath>, path: ResolvedPath, role: string) => {
    const [other] = index.overlapping([path.real]);
    if (other?.real === path.real) throw refuse('EINVAL', `${path.given} is the ${role} of two moves.`);
    if (other) throw nested(path, other);
    index.add(path, [path.real]);
  };
  for (const { from, to } of pairs) {
    if (from.real === to.real) throw refuse('EINVAL', `${from.given} and ${to.given} are the same file.`);
    add(sources, from, 'source');
    add(destinations, to, 'destination');
  }
  for (const { to } of pairs) {
    const [other] = sources.overlapping([to.real]);
    if (other && other.real.toLowerCase() !== to.real.toLowerCase()) throw nested(to, other);
  }
}

const nested = (a: ResolvedPath, b: ResolvedPath) =>
  refuse('EINVAL', `Of ${a.given} and ${b.given}, one is inside the other. Move them in separate calls.`);

const refuse = (code: string, why: string) => codedError(code, `${why} Nothing was moved.`);
