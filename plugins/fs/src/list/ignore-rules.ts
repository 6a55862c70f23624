import { dirname, join, relative, sep } from 'node:path';
import type { DirectoryEntry, Files, PathPolicy } from '@deskhand/api';
import ignore, { type Ignore } from 'ignore';

const MAX_IGNORE_FILE_BYTES = 200_000;
/** A pattern becomes a backtracking regex, so one with many wildcards could stall the server. */
const MAX_WILDCARDS = 3;

/** One ignore file, and the way from its folder to the present one, with a final slash. */
interface Layer {
  readonly patterns: Ignore;
  readonly way: string;
}

interface Disk {
  readonly files: Files;
  readonly policy: PathPolicy;
}

/** What git would ignore in one folder. */
export class IgnoreRules {
  private constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    private readonly layers: readonly Layer[],
  ) {}

  /** The rules of a folder, with those that it inherits within its repository. */
  static async at(folder: string, files: Files, policy: PathPolicy): Promise<IgnoreRules> {
    const disk = { files, policy };
    const top = (await repositoryOf(disk, folder)) ?? folder;
    let rules = new IgnoreRules(disk, top, await layersIn(disk, top, ['.git/info/exclude', '.gitignore']));
    for (const name of relative(top, folder).split(sep).filter(Boolean)) {
      // Whoever lists an ignored folder by name wants to see what is in it.
      if (rules.ignores(name)) rules = new IgnoreRules(disk, rules.folder, []);
      rules = await rules.enter(name);
    }
    return rules;
  }

  /** Whether a subfolder is ignored. The nearest file with an opinion decides. */
  ignores(name: string): boolean {
    if (name === '.git') return true;
    const verdicts = this.layers.map(({ patterns, way }) => patterns.test(`${way}${name}/`));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  }

  /** The rules of a subfolder. Its entries, if they are known, save looking for an ignore file that is not there. */
  async enter(name: string, entries?: readonly DirectoryEntry[]): Promise<IgnoreRules> {
    const folder = join(this.folder, name);
    const inherited = this.layers.map(({ patterns, way }) => ({ patterns, way: `${way}${name}/` }));
    const mayHaveOwn = entries?.some((entry) => entry.name === '.gitignore') ?? true;
    const own = mayHaveOwn ? await layersIn(this.disk, folder, ['.gitignore']) : [];
    return new IgnoreRules(this.disk, folder, [...inherited, ...own]);
  }
}

/** Asks the policy before `Files`, because a refusal is audited and the agent asked for none of these paths. */
async function repositoryOf(disk: Disk, folder: string): Promise<string | undefined> {
  const marker = join(folder, '.git');
  if (disk.policy.allows(marker, 'read') && (await disk.files.stat(marker).catch(() => undefined))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(disk, dirname(folder));
}

async function layersIn({ files, policy }: Disk, folder: string, names: readonly string[]): Promise<Layer[]> {
  const layers: Layer[] = [];
  for (const path of names.map((name) => join(folder, name)).filter((path) => policy.allows(path, 'read'))) {
    try {
      const { text } = await files.decode(await files.read(path, MAX_IGNORE_FILE_BYTES));
      const options = { allowRelativePaths: true, ignorecase: process.platform !== 'linux' };
      const lines = text.split(/\r?\n/).filter((line) => (line.match(/\*{1,2}/g)?.length ?? 0) <= MAX_WILDCARDS);
      layers.push({ patterns: ignore(options).add(lines), way: '' });
    } catch {
      // A missing or unreadable ignore file only makes the listing longer.
    }
  }
  return layers;
}
