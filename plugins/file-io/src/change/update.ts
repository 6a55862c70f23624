import type { Call, ChangeStep, PathInput, ResolvedPath, Transform } from '@deskhand/api';
import type { Context } from '../context';
import type { Disk } from '../disk/disk';
import { pacer } from '../disk/pacer';
import { resolvePath } from '../paths/resolve';
import { fingerprintBytes } from './fingerprint';
import { makeParents } from './folders';
import { commit, stage, takeSnapshot, type Snapshot, type Staged } from './stage';
import { transact, type Transaction } from './transaction';

interface Draft {
  readonly path: ResolvedPath;
  readonly old: Snapshot | undefined;
  readonly bytes: Uint8Array;
}

export async function updateAll(
  context: Context,
  updates: readonly { path: PathInput; transform: Transform }[],
  call: Call,
) {
  const resolved: { path: ResolvedPath; transform: Transform }[] = [];
  for (const { path, transform } of updates)
    resolved.push({ path: await resolvePath(context, path, 'write'), transform });
  const paths = resolved.map(({ path }) => path);
  return transact(context, paths, call, async (transaction) => {
    const drafts = new Map<string, Draft>();
    const pace = pacer(call.signal);
    for (const { path, transform } of resolved) {
      await pace();
      const draft = drafts.get(path.real) ?? (await startDraft(context.disk, path, drafts));
      drafts.set(draft.path.real, { ...draft, bytes: await transform(draft.bytes, path) });
    }
    if (drafts.size > 0) await writeDrafts(transaction, [...drafts.values()]);
  });
}

/** A hard link to a file that has a draft already shares that draft. */
async function startDraft(disk: Disk, path: ResolvedPath, drafts: ReadonlyMap<string, Draft>) {
  const old = await takeSnapshot(disk, path);
  const fresh = { path, old, bytes: old?.bytes };
  if (!old || old.stats.nlink === 1) return fresh;
  const { dev, ino } = old.stats;
  return [...drafts.values()].find((other) => other.old?.stats.dev === dev && other.old.stats.ino === ino) ?? fresh;
}

export async function writeDrafts(transaction: Transaction, drafts: readonly Draft[]): Promise<void> {
  const created = drafts.filter(({ old }) => !old).map(({ path }) => path.real);
  const folders = await makeParents(transaction, created);
  const writes: Staged[] = [];
  for (const { path, old, bytes } of drafts) writes.push(await stage(transaction, path, old, bytes));
  await transaction.announce([...folders, ...drafts.map(stepOf)]);
  await commit(transaction, writes);
}

function stepOf({ path: { real: path }, old, bytes }: Draft): ChangeStep {
  const fingerprint = fingerprintBytes(bytes);
  return old ? { kind: 'rewrite', path, fingerprint, previous: old.bytes } : { kind: 'create', path, fingerprint };
}
