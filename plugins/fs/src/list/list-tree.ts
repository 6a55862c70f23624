import { join } from 'node:path';
import {
  errorCode,
  errorMessage,
  type CommonSettings,
  type DirectoryEntry,
  type Files,
  type Guard,
  type ResolvedPath,
} from '@deskhand/api';
import { IgnoreRules } from './ignore-rules';

const MAX_TOP_ENTRIES = 1000;
const MAX_NESTED_ENTRIES = 100;
const MAX_CLOSED_NAMED = 10;

interface ListRequest {
  readonly path: string;
  readonly depth: number;
  readonly offset: number;
  readonly includeIgnored: boolean;
}

interface Folder {
  /** The real paths of this folder and of those that led to it. */
  readonly trail: readonly string[];
  readonly real: string;
  /** Its path in the listing, with a final slash. */
  readonly prefix: string;
  /** Absent when ignored folders are opened too. */
  readonly rules: IgnoreRules | undefined;
}

/** The text of a listing. A path that is missing or unreadable is an answer here, not a failure. */
export async function listTree(
  { files, guard, common }: { files: Files; guard: Guard; common: CommonSettings },
  request: ListRequest,
  signal: AbortSignal,
): Promise<string> {
  let root: ResolvedPath;
  let entries: readonly DirectoryEntry[];
  try {
    const info = await files.stat(request.path);
    root = info.path;
    if (info.kind !== 'directory') return withNote(`[FILE] ${request.path}`, root);
    entries = await files.list(root);
  } catch (error) {
    const code = errorCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return `[NOT_FOUND] ${request.path} — path does not exist`;
    if (code === 'EACCES' || code === 'EPERM') return `[DENIED] ${request.path} — ${errorMessage(error)}`;
    throw error;
  }
  if (entries.length === 0) return withNote(`[EMPTY] ${request.path} — the directory is empty`, root);
  if (request.offset >= entries.length) return `[EMPTY] offset is past the last of ${entries.length} entries`;

  const needsRules = !request.includeIgnored && request.depth > 1 && entries.some(({ kind }) => kind === 'directory');
  const rules = needsRules ? await IgnoreRules.at(root.real, files, await guard.paths()) : undefined;
  const listing = new Listing(files, request.depth, common.maxReplyBytes, signal);
  const top = { trail: [root.real], real: root.real, prefix: '', rules };
  return withNote(await listing.render(top, entries, request.offset), root);
}

class Listing {
  private readonly lines: string[] = [];
  private readonly closed: string[] = [];

  constructor(
    private readonly files: Files,
    private readonly depth: number,
    private room: number,
    private readonly signal: AbortSignal,
  ) {}

  async render(top: Folder, entries: readonly DirectoryEntry[], offset: number): Promise<string> {
    let next = offset;
    for (const entry of entries.slice(offset, offset + MAX_TOP_ENTRIES)) {
      next++;
      await this.addEntry(top, entry);
      if (this.room > 0) continue;
      if (entry.kind === 'directory' && this.depth > 1) {
        this.add(`[WARNING] The reply is full, so ${printable(entry.name)} may be incomplete. List it by itself.`);
      }
      break;
    }
    if (next < entries.length) {
      const shown = `showing ${next - offset} of ${entries.length} total`;
      this.add(`[WARNING] ${entries.length - next} more items (${shown}). Continue with offset: ${next}`);
    }
    if (this.closed.length > 0) {
      const more = this.closed.length > MAX_CLOSED_NAMED ? ` and ${this.closed.length - MAX_CLOSED_NAMED} more` : '';
      this.add(`[NOTE] Not opened without includeIgnored: ${this.closed.slice(0, MAX_CLOSED_NAMED).join(', ')}${more}`);
    }
    return this.lines.join('\n');
  }

  private async addEntry(parent: Folder, { name, kind }: DirectoryEntry): Promise<void> {
    const label = parent.prefix + printable(name);
    this.add(`${kind === 'directory' ? '[DIR]' : '[FILE]'} ${label}`);
    if (kind !== 'directory' || parent.trail.length >= this.depth || this.room <= 0) return;
    if (parent.rules?.ignores(name)) {
      this.closed.push(label);
      return;
    }
    this.signal.throwIfAborted();
    try {
      await this.addFolder(parent, name, label);
    } catch (error) {
      this.signal.throwIfAborted();
      this.add(`[DENIED] ${label} — ${errorCode(error) ?? errorMessage(error)}`);
    }
  }

  private async addFolder(parent: Folder, name: string, label: string): Promise<void> {
    const path = await this.files.resolve(join(parent.real, name), 'read');
    if (parent.trail.includes(path.real)) return this.add(`[WARNING] ${label}: links back to a folder that holds it`);
    const entries = await this.files.list(path);
    const trail = [...parent.trail, path.real];
    const rules = trail.length < this.depth ? await parent.rules?.enter(name, entries) : undefined;
    for (const entry of entries.slice(0, MAX_NESTED_ENTRIES)) {
      if (this.room <= 0) return;
      await this.addEntry({ trail, real: path.real, prefix: `${label}/`, rules }, entry);
    }
    if (entries.length > MAX_NESTED_ENTRIES) {
      const shown = `showing first ${MAX_NESTED_ENTRIES} of ${entries.length} total`;
      this.add(`[WARNING] ${label}: ${entries.length - MAX_NESTED_ENTRIES} items hidden (${shown})`);
    }
  }

  private add(line: string): void {
    this.lines.push(line);
    this.room -= Buffer.byteLength(line) + 1;
  }
}

/** A line break in a name must not pass for another entry. */
function printable(name: string): string {
  return /[\0-\x1f]/.test(name) ? JSON.stringify(name) : name;
}

function withNote(text: string, { note }: ResolvedPath): string {
  return note ? `${text}\n[NOTE] ${note}` : text;
}
