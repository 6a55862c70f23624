import { ToolError, type Call, type ChangeStep, type ResolvedPath } from '@deskhand/api';
import type { Context } from '../context';
import { ignoring } from '../errors';
import { resolveDestination, resolvePath } from '../paths/resolve';
import { fingerprintBytes, fingerprintEnd, treeMatches } from './fingerprint';
import { makeParents } from './folders';
import { discard, relocate } from './relocate';
import { commit, stage, takeSnapshot } from './stage';
import { transact, type Transaction } from './transaction';
import { isRespelling } from './transfer';
import { checkRemovable, guardTree, readTree } from './tree';

type Step<K extends ChangeStep['kind']> = Extract<ChangeStep, { kind: K }>;
/** Takes one step back. A step has none if it was never made, as when a server was killed between two files. */
type Reversal = (() => Promise<void>) | undefined;

export async function revert(
  context: Context,
  steps: readonly ChangeStep[],
  { keptAt }: { keptAt?: string | undefined },
  call: Call,
) {
  const paths = new Map<string, ResolvedPath>();
  // Folders made on the way to an allowed folder that did not exist yet lie outside it, and stay.
  const reachable = steps.filter(
    (step) => step.kind !== 'mkdir' || step === steps.at(-1) || context.policy.allows(step.path, 'write'),
  );
  for (const step of reachable) {
    for (const real of step.kind === 'move' ? [step.path, step.from] : [step.path]) {
      const whole = step.kind === 'create' || step.kind === 'move' || step.kind === 'delete';
      const path = await (whole ? resolveDestination(context, at(real)) : resolvePath(context, at(real), 'write'));
      if (path.real !== real) throw changedSince(real, 'leads to another place now');
      paths.set(real, path);
    }
  }
  return transact(context, [...paths.values()], call, async (transaction) => {
    const planner = new Planner(transaction, keptAt);
    const reversals: Reversal[] = [];
    for (const step of steps.toReversed()) reversals.push(await planner.plan(step));
    if (!reversals.some(Boolean)) await checkOnlyEmptyFolders(transaction, steps);
    await transaction.announce(steps, { reverting: true });
    for (const reversal of reversals) await reversal?.();
    for (const { kind, path } of reachable) if (kind === 'mkdir') transaction.spareFolders.onSuccess.push(path);
  });
}

/** A change that made only folders can be undone while they are empty. Any other has been overtaken by events. */
async function checkOnlyEmptyFolders({ disk }: Transaction, steps: readonly ChangeStep[]): Promise<void> {
  const last = steps.at(-1);
  if (!last) return;
  const entries = last.kind === 'mkdir' && (await disk.readdir(last.path).catch(ignoring('ENOENT', 'ENOTDIR')));
  if (!entries || entries.length > 0) throw changedSince(last.path, entries ? 'is no longer empty' : undefined);
}

/** Checks each step against the disk and the guard, and prepares its reversal without touching the user's files. */
class Planner {
  /** The paths that the reversals planned so far will leave free. */
  private readonly vacated = new Set<string>();

  constructor(
    private readonly transaction: Transaction,
    private readonly keptAt: string | undefined,
  ) {}

  async plan(step: ChangeStep): Promise<Reversal> {
    switch (step.kind) {
      case 'mkdir':
        return undefined;
      case 'rewrite':
        return this.rewrite(step);
      case 'append':
        return this.append(step);
      case 'create':
        return this.create(step);
      case 'move':
        return this.move(step);
      case 'delete':
        return this.delete(step);
      default:
        throw new ToolError(`A step of the kind ${step.kind} cannot be taken back.`);
    }
  }

  private async rewrite({ path, fingerprint, previous }: Step<'rewrite'>): Promise<Reversal> {
    const now = await takeSnapshot(this.transaction.disk, at(path));
    if (!now) throw changedSince(path, 'is gone');
    if (fingerprintBytes(now.bytes) !== fingerprint) {
      if (Buffer.compare(now.bytes, previous) === 0) return undefined;
      throw changedSince(path);
    }
    const staged = await stage(this.transaction, at(path), now, previous);
    return () => commit(this.transaction, [staged]);
  }

  private async append({ path, fingerprint, previousSize }: Step<'append'>): Promise<Reversal> {
    const { disk, context } = this.transaction;
    const stats = await disk.lstat(path);
    const now = stats?.isFile() && (await disk.using(path, 'read', (file) => fingerprintEnd(file, previousSize)));
    if (now !== fingerprint) throw changedSince(path);
    context.lineIndexes.forget(path);
    return () =>
      disk.using(path, 'overwrite', async (file) => {
        if ((await file.stat()).size !== stats?.size) throw changedSince(path);
        await file.truncate(previousSize);
        await file.sync();
      });
  }

  private async create(step: Step<'create'>): Promise<Reversal> {
    const tree = await this.leftBy(step);
    if (!tree) return undefined;
    await checkRemovable(this.transaction, tree);
    return () => discard(this.transaction, step.path);
  }

  private async move(step: Step<'move'>): Promise<Reversal> {
    const { transaction } = this;
    const tree = await this.leftBy(step);
    const taken =
      !!(await transaction.disk.lstat(step.from)) && !(await isRespelling(transaction, step.from, step.path));
    if (!tree && taken) return undefined;
    if (!tree) throw changedSince(step.path, 'is gone');
    if (taken) throw changedSince(step.from, 'exists again');
    await guardTree(transaction, tree, at(step.from), 'remove');
    return async () => {
      await makeParents(transaction, [step.from]);
      await relocate(transaction, tree, step.from);
    };
  }

  private async delete({ path }: Step<'delete'>): Promise<Reversal> {
    const { transaction, keptAt } = this;
    if (!this.vacated.has(path) && (await transaction.disk.lstat(path))) throw changedSince(path, 'exists again');
    const kept = keptAt === undefined ? undefined : await readTree(transaction, keptAt);
    if (!kept) throw new ToolError(`No copy of ${path} is kept, so nothing was undone.`, { code: 'ENOENT' });
    await guardTree(transaction, kept, at(path), 'remove');
    return async () => {
      await makeParents(transaction, [path]);
      await relocate(transaction, kept, path);
    };
  }

  /** The tree that a step left, which must be unchanged if it is there at all. */
  private async leftBy({ path, fingerprint }: Step<'create' | 'move'>) {
    const tree = await readTree(this.transaction, path);
    if (!tree) return undefined;
    await guardTree(this.transaction, tree, at(path), 'remove');
    if (!(await treeMatches(this.transaction, tree, fingerprint))) throw changedSince(path);
    this.vacated.add(path);
    return tree;
  }
}

const at = (real: string): ResolvedPath => ({ given: real, absolute: real, real });

function changedSince(path: string, how?: string): ToolError {
  const message = `${path} has changed since${how ? `: it ${how}` : ''}. Nothing was undone.`;
  return new ToolError(message, { code: 'CHANGED' });
}
