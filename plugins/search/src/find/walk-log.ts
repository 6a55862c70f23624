import { withSlashes } from '../name-test';
import type { Skipped } from '../skipped';

const IGNORING =
  /^(?:rg: )?DEBUG\|.*?: ignoring \.[/\\](.+): (?:Ignore\(IgnoreMatch\((\w+)(\(Glob\(Unmatched)?|found (binary) data)/;
const FAILURE = /^(?:rg: )?\.[/\\](.*): ([^:]+?)(?: \(os error \d+\))?$/;

/** What ripgrep passed over in one walk, as its `--debug` lines name it. */
export class WalkLog {
  /** Files that were not read as lines of text, for a NUL byte, their type or their line endings. */
  readonly binaries = new Set<string>();
  /** What a rule or a leading dot kept out. */
  readonly closed = new Set<string>();
  private hasHeardOfPath = false;

  constructor(private readonly skipped: Skipped) {}

  /** Takes a line of ripgrep's standard error. False if it is a complaint. */
  hear(line: string): boolean {
    const [, ignored, rule, unmatched, binary] = IGNORING.exec(line) ?? [];
    const [, failed, reason] = FAILURE.exec(line) ?? [];
    const path = ignored && !unmatched && withSlashes(ignored);
    if (path && (binary || rule === 'Types')) this.binaries.add(path);
    else if (path) {
      this.closed.add(path);
      if (rule === 'Gitignore' || rule === 'Hidden') this.skipped.add(rule === 'Hidden' ? 'hidden' : 'ignored', path);
    } else if (failed !== undefined) {
      this.skipped.add('unreadable', withSlashes(failed), { reason });
    }
    // Complaints come before the walk. Later, a stray line is the rest of a name with a line break in it.
    this.hasHeardOfPath ||= /^(rg: )?(DEBUG\|.*?: ignoring )?\.[/\\]/.test(line);
    return this.hasHeardOfPath || /^(rg: )?DEBUG\|/.test(line);
  }
}
