// Who may use the entries of a snapshot. Their stats lack the ACL, which takes a program to read.
import type { Permissions } from '@deskhand/api';
import { samePermissions } from '@deskhand/toolkit';
import { isFile, isFolder, isLink, MODE_BITS, readPermissions, type TreeEntry } from '@deskhand/toolkit/disk';

type Entry = TreeEntry<unknown>;

/** Whether the group's bits may be an ACL's mask. Restored without the ACL, they would open the file to the group. */
const mayHideAcl = (entry: Entry) => !isLink(entry) && ((entry.mode >> 3) & ~entry.mode & 7) !== 0;

export class Access {
  /** The entries whose ACL has yet to be read. */
  readonly unchecked = new Map<string, Entry>();
  /** Only for the entries whose mode and owner do not say it all. */
  readonly special = new WeakMap<Entry, Permissions>();
  private readonly checked = new WeakSet<Entry>();

  constructor(private readonly foundSpecial: (path: string) => void) {}

  enqueue(path: string, entry: Entry): void {
    if ((isFile(entry) || isFolder(entry)) && !this.isKnown(entry)) this.unchecked.set(path, entry);
  }

  /** Reads the ACLs at these paths, where that is still due. */
  async check(paths: Iterable<string>): Promise<void> {
    const due = [...paths].flatMap((path) => {
      const stats = this.unchecked.get(path);
      return stats ? { path, stats } : [];
    });
    const found = due.length > 0 ? await readPermissions(due) : [];
    for (const [at, { path, stats: entry }] of due.entries()) {
      if (this.unchecked.get(path) === entry) this.unchecked.delete(path);
      if (found[at]?.gid === undefined) continue;
      this.checked.add(entry);
      if (found[at].acl === undefined && !mayHideAcl(entry)) continue;
      this.special.set(entry, found[at]);
      this.foundSpecial(path);
    }
  }

  /** ACLs count only where both have been read. */
  isSame(a: Entry, b: Entry | undefined): boolean {
    if (!b || !samePermissions(a, b)) return false;
    return !this.isKnown(a) || !this.isKnown(b) || this.special.get(a)?.acl === this.special.get(b)?.acl;
  }

  /** What an undo gives back. With no group, it removes no ACL, and gives the group no more than others. */
  before(entry: Entry, after: Entry | undefined): Permissions {
    const { uid, gid } = entry;
    const mode = entry.mode & MODE_BITS;
    if (this.isKnown(entry)) return this.special.get(entry) ?? { mode, uid, gid };
    if (mayHideAcl(entry)) return { mode };
    return after?.ino === entry.ino && after.gid === gid ? { mode, uid } : { mode, uid, gid };
  }

  /** What a command left. An undo sets permissions only if this differs from `before`. */
  after(before: Entry | undefined, entry: Entry): Permissions {
    if (before && this.isSame(before, entry)) return this.before(before, entry);
    return { uid: entry.uid, gid: entry.gid, acl: this.special.get(entry)?.acl };
  }

  private isKnown(entry: Entry): boolean {
    return this.checked.has(entry) || this.special.has(entry);
  }
}
