import { join } from 'node:path';
import { ToolError } from '@deskhand/api';
import { fingerprintTree, treeMatches } from '../change/fingerprint';
import { relocate, relocateAll, type Move } from '../change/relocate';
import { isRespelling } from '../change/rename';
import { guardTree, readTree } from '../change/tree';
import { asResolved } from '../paths/resolve';
import { type Plan, type Step } from './plan';

export async function undoCreate(plan: Plan, { path, fingerprint }: Step<'create'>): Promise<void> {
  await plan.admit(path, 'remove');
  const tree = await plan.treeAt(path);
  if (!tree) return;
  if (!(await treeMatches(plan.transaction, tree, fingerprint))) plan.conflict(path);
  await plan.drop(path, tree);
}

export async function undoDelete(plan: Plan, { path, keptAs = '' }: Step<'delete'>, keptAt: string | undefined) {
  const { transaction } = plan;
  await plan.admit(path, 'remove');
  const kept = keptAt === undefined ? undefined : await readTree(transaction, join(keptAt, keptAs));
  if (await plan.lstat(path)) {
    // A change that was cut short never took it away.
    if (!kept) return;
    plan.conflict(path, 'exists again');
    await plan.drop(path);
  }
  if (!kept) throw new ToolError(`No copy of ${path} is kept, so nothing was undone.`, { code: 'ENOENT' });
  await guardTree(transaction, kept, asResolved(path), 'remove');
  await plan.makeParents(path);
  const fingerprint = await fingerprintTree(transaction, kept);
  plan.add({ kind: 'create', path, fingerprint }, () => relocate(transaction, kept, path));
}

/** The moves of one change are taken back together, since one's old name may be another's new one. */
export async function undoMoves(plan: Plan, steps: readonly Step<'move'>[]): Promise<void> {
  const { transaction } = plan;
  const moves: (Move & { fingerprint: string })[] = [];
  for (const { path, from, fingerprint } of steps) {
    await plan.admit(path, 'remove');
    await plan.admit(from, 'remove');
    const tree = await plan.treeAt(path);
    if (!tree) {
      if (!(await plan.lstat(from))) plan.conflict(path, 'is gone');
      continue;
    }
    const now = await fingerprintTree(transaction, tree);
    if (now !== fingerprint) plan.conflict(path);
    await guardTree(transaction, tree, asResolved(from), 'remove');
    moves.push({ tree, to: from, fingerprint: now });
  }
  for (const { tree } of moves) plan.vacate(tree.root);
  for (const { tree, to } of moves) {
    if ((await plan.lstat(to)) && !(await isRespelling(transaction.disk, to, tree.root))) {
      plan.conflict(to, 'exists again');
      await plan.drop(to);
    }
    await plan.makeParents(to);
  }
  for (const { tree, to, fingerprint } of moves) plan.add({ kind: 'move', path: to, from: tree.root, fingerprint });
  if (moves.length > 0) plan.add(undefined, () => relocateAll(transaction, moves));
}
