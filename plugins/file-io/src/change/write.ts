import { dirname } from 'node:path';
import { ToolError, type Call, type PathInput, type ResolvedPath, type Step } from '@deskhand/api';
import type { AppendOptions, Transform, UpdateOptions } from '@deskhand/api';
import { databaseByName, startsAsDatabase } from '@deskhand/toolkit';
import { MODE_BITS, pacer, type Disk, type Snapshot } from '@deskhand/toolkit/disk';
import type { Context } from '../context';
import { codedError, explain } from '../errors';
import { fileSource, findLayout, probeEncoding, readEnd, type Source } from '../lines/source';
import { resolvePath } from '../paths/resolve';
import { takeSnapshot, withFile } from '../read';
import { encodeExactly, NO_BYTES } from '../text/codec';
import { decode } from '../text/document';
import { tailState } from './apply';
import { refusePartOfDatabase } from './databases';
import { transact, type Transaction } from './transaction';

/** How far into a file that starts as plain ASCII an append looks for its encoding. */
const MAX_PROBED_BYTES = 16 * 1024 * 1024;
const LINE_ENDING_SAMPLE_BYTES = 16 * 1024;

/** The new content of one file. */
interface Draft {
  readonly path: ResolvedPath;
  readonly old: Snapshot | undefined;
  readonly bytes: Uint8Array;
}

export async function updateAll(
  context: Context,
  updates: readonly { path: PathInput; transform: Transform }[],
  call: Call,
  { wholeFile }: UpdateOptions = {},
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
    const [first] = drafts.values();
    if (!first) return;
    const warning = wholeFile && (await checkOutsideChanges(context, first));
    await commitDrafts(transaction, [...drafts.values()]);
    if (wholeFile) context.seen.authored(first.path.real);
    const advice = transaction.id && context.journal.setup.retention?.advice(transaction.id);
    if (warning) transaction.notes.push(advice ? `${warning}\nTo bring that back: ${advice}` : warning);
  });
}

export async function append(context: Context, input: PathInput, text: string, options: AppendOptions, call: Call) {
  const { disk } = context;
  const path = await resolvePath(context, input, 'write');
  const asWholeFile = async () => (await decode(NO_BYTES, options.encoding)).rewrite(text);
  return transact(context, [path], call, async (transaction) => {
    if (!(await disk.lstat(path.real))) {
      return commitDrafts(transaction, [{ path, old: undefined, bytes: await asWholeFile() }]);
    }
    const step = await withFile(disk, path, async (file, { size }) => {
      await checkWritable(disk, path);
      const source = fileSource(file, size);
      const added = size === 0 ? await asWholeFile() : await encodeToFollow(source, text, options, transaction.notes);
      transaction.applier.remember(added);
      return {
        path: path.real,
        before: await tailState(file, size, NO_BYTES),
        after: await tailState(file, size, added),
      };
    });
    await transaction.commit([step]);
  });
}

export async function createDirectory(context: Context, input: PathInput, call: Call) {
  const path = await resolvePath(context, input, 'write');
  return transact(context, [path], call, async (transaction) => {
    const stats = await context.disk.lstat(path.real);
    if (stats?.isDirectory()) return;
    if (stats) throw codedError('EEXIST', `${path.given} already exists and is not a folder.`);
    await transaction.commit(await missingFolders(context.disk, [path.real]));
  });
}

/** The steps that make the missing parents of these paths. The reply will name them. */
export async function makeParents(transaction: Transaction, paths: readonly string[]): Promise<Step[]> {
  const parents = new Set(paths.map((path) => dirname(path)));
  const steps = await missingFolders(transaction.disk, parents);
  for (const { path } of steps) if (parents.has(path)) transaction.notes.push(`Created the folder ${path}`);
  return steps;
}

async function missingFolders(disk: Disk, folders: Iterable<string>): Promise<Step[]> {
  const missing = new Set<string>();
  for (const folder of folders) {
    for (let path = folder; dirname(path) !== path; path = dirname(path)) {
      const stats = await disk.lstat(path);
      if (stats?.isDirectory()) break;
      if (stats) throw codedError('ENOTDIR', `${path} is a file, so nothing can be put in it.`);
      missing.add(path);
    }
  }
  return [...missing].sort((a, b) => a.length - b.length).map((path) => ({ path, after: { kind: 'directory' } }));
}

async function commitDrafts(transaction: Transaction, drafts: readonly Draft[]): Promise<void> {
  const { applier, disk } = transaction;
  const created = drafts.filter(({ old }) => !old).map(({ path }) => path.real);
  const steps = await makeParents(transaction, created);
  for (const { path, old, bytes } of drafts) {
    if (old) await checkWritable(disk, path);
    // Going by what is in memory, so that saving any other file costs no look at the disk.
    if (databaseByName(path.real) || startsAsDatabase(old?.bytes) || startsAsDatabase(bytes))
      await refusePartOfDatabase(transaction, path, 'discard');
    const mode = old && old.stats.mode & MODE_BITS;
    const before = old && { mode, ...applier.remember(old.bytes) };
    steps.push({ path: path.real, before, after: { mode, ...applier.remember(bytes) } });
  }
  await transaction.commit(steps);
}

const checkWritable = (disk: Disk, { real, absolute }: ResolvedPath) =>
  disk.checkWritable(real).catch((error: unknown) => {
    throw explain(error, absolute);
  });

/** A hard link to a file that has a draft already shares that draft. */
async function startDraft(disk: Disk, path: ResolvedPath, drafts: ReadonlyMap<string, Draft>) {
  const old = await takeSnapshot(disk, path);
  const fresh = { path, old, bytes: old?.bytes };
  if (!old || old.stats.nlink === 1) return fresh;
  const { dev, ino } = old.stats;
  return [...drafts.values()].find((other) => other.old?.stats.dev === dev && other.old.stats.ino === ino) ?? fresh;
}

/** Returns a warning if the draft replaces what this client has not read, or refuses it. */
async function checkOutsideChanges({ seen, settings }: Context, { path, old, bytes }: Draft) {
  const work = old && (await seen.describeOverwritten(path.real, old, bytes));
  if (!work) return undefined;
  const fact = `Another program or a command changed ${path.given} after you last read it`;
  if (settings.outsideChanges === 'warn') return `Warning: ${fact}. This write replaced ${work}`;
  const message = `${fact}, so nothing was written (file-io.outsideChanges). Read the changed part first. The write would replace ${work}`;
  throw new ToolError(message, { code: 'CHANGED' });
}

/** The bytes of `text` in the file's encoding, with the ending of the file's last line unless it has CRs of its own. */
async function encodeToFollow(source: Source, text: string, { encoding, startsLine }: AppendOptions, notes: string[]) {
  const layout = await findLayout(source, encoding);
  const matters = layout.undecided && /[^\0-\x7f]/.test(text);
  const codec = (matters && (await probeEncoding(source, 0, MAX_PROBED_BYTES))) || layout.codec;
  const end = codec.decode(await readEnd(source, LINE_ENDING_SAMPLE_BYTES));
  const ending = end[end.lastIndexOf('\n') - 1] === '\r' ? '\r\n' : layout.lineBreak;
  const body = text.replace(/^\ufeff/, '');
  const isMidLine = startsLine && source.size > layout.start && !/[\r\n]$/.test(end) && /^[^\r\n]/.test(body);
  if (isMidLine) notes.push('The last line had no line break, so one was added before the new record.');
  return encodeExactly(codec, (isMidLine ? ending : '') + (body.includes('\r') ? body : body.replaceAll('\n', ending)));
}
