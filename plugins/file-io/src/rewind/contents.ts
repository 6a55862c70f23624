import { ToolError } from '@deskhand/api';
import { fingerprintBytes, fingerprintEnd } from '../change/fingerprint';
import { appendTo } from '../change/in-place';
import { save, type Draft } from '../change/save';
import type { Transaction } from '../change/transaction';
import { asResolved } from '../paths/resolve';
import { MAX_UPDATE_BYTES, takeSnapshot } from '../read';
import { NO_BYTES } from '../text/codec';
import { changedSince, type Plan, type Step } from './plan';

export async function saveKnown(transaction: Transaction, draft: Draft): Promise<void> {
  await save(transaction, draft);
  await transaction.context.seen.wrote(draft.path.real, draft.old, draft.bytes);
}

export async function undoRewrite(plan: Plan, { path, fingerprint, previous }: Step<'rewrite'>): Promise<void> {
  const { transaction } = plan;
  await plan.admit(path, 'write');
  const stats = await plan.lstat(path);
  const old = stats?.isFile() ? await takeSnapshot(transaction.disk, asResolved(path)) : undefined;
  if (old && fingerprintBytes(old.bytes) !== fingerprint) {
    if (Buffer.compare(old.bytes, previous) === 0) return;
    plan.conflict(path);
  }
  if (!old) {
    plan.conflict(path, stats ? 'is no longer a file' : 'is gone');
    await (stats ? plan.drop(path) : plan.makeParents(path));
  }
  const left = { path, fingerprint: fingerprintBytes(previous) };
  plan.add(old ? { kind: 'rewrite', ...left, previous: old.bytes } : { kind: 'create', ...left }, () =>
    saveKnown(transaction, { path: asResolved(path), old, bytes: previous }),
  );
}

export async function undoAppend(plan: Plan, { path, fingerprint, previousSize }: Step<'append'>): Promise<void> {
  const { transaction } = plan;
  const { disk } = transaction;
  const size = await sizeOf(plan, path);
  if (size === undefined || size < previousSize) return refuseLostStart(plan, path);
  if (size === previousSize) return;
  const step = await disk.using(path, 'read', async (file) => {
    if ((await fingerprintEnd(file, previousSize)) !== fingerprint) plan.conflict(path);
    if (size - previousSize > MAX_UPDATE_BYTES) {
      throw new ToolError(`${path} has grown too much for its end to be kept. Nothing was undone.`, { code: 'EFBIG' });
    }
    const previous = await file.read(previousSize, size - previousSize);
    const left = await fingerprintEnd(file, previousSize, NO_BYTES);
    return { kind: 'truncate', path, fingerprint: left, size: previousSize, previous } as const;
  });
  plan.add(step, () =>
    disk.using(path, 'overwrite', (file) =>
      transaction.perform({ kind: 'resize', path, oldSize: size }, async () => {
        if ((await file.stat()).size !== size) throw changedSince(path);
        await file.truncate(previousSize);
        await file.sync();
        transaction.context.seen.forget(path);
      }),
    ),
  );
}

export async function undoTruncate(plan: Plan, step: Step<'truncate'>): Promise<void> {
  const { transaction } = plan;
  const { disk, claim } = transaction;
  const { path, previous } = step;
  const size = await sizeOf(plan, path);
  if (size === undefined) return refuseLostStart(plan, path);
  const fingerprint = await disk.using(path, 'read', async (file) => {
    if ((await fingerprintEnd(file, step.size)) !== step.fingerprint) plan.conflict(path);
    return fingerprintEnd(file, size, previous);
  });
  const patch = { path, offset: size, before: NO_BYTES, after: previous };
  plan.add({ kind: 'append', path, fingerprint, previousSize: size }, () =>
    disk.using(path, 'append', (file) =>
      transaction.perform({ kind: 'resize', path, oldSize: size }, () => appendTo(disk, claim, file, patch)),
    ),
  );
  transaction.context.seen.forget(path);
}

async function sizeOf(plan: Plan, path: string): Promise<number | undefined> {
  await plan.admit(path, 'write');
  const stats = await plan.lstat(path);
  return stats?.isFile() ? stats.size : undefined;
}

/** Only the end of the file is on record, so not even force can bring the rest back. */
function refuseLostStart(plan: Plan, path: string): void {
  plan.conflict(path);
  throw new ToolError(`${path} is gone or shorter now, and only its end is on record. Nothing was undone.`);
}
