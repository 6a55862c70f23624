import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isWithin } from '../folders';

const PLACEHOLDER = "#HIDDEN by Deskhand's sandbox (deniedPaths). This is not the file's content.\n";
const MAX_PLACEHOLDER_BYTES = 1_000_000;
const FILTER = '[filter "deskhand-hidden"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n';

/** How denied files look to git. */
export interface GitView {
  /** For a denied path with tracked files: what to show in its place. */
  readonly covers: ReadonlyMap<string, string>;
  /** Tracked files for which a placeholder would not be safe. Git fails on these rather than store one. */
  readonly unreadable: readonly string[];
  readonly settings: readonly (readonly [string, string])[];
}

export interface Tracked {
  readonly name: string;
  readonly size: number;
  readonly isExecutable: boolean;
  readonly takesPlaceholder: boolean;
}

export type Git = (...args: string[]) => Promise<string>;

interface Hidden {
  readonly project: string;
  readonly gitFolder: string;
  /** The denied files and folders, relative to the project. */
  readonly names: readonly string[];
  /** The tracked files among and inside those. */
  readonly files: readonly Tracked[];
}

export function placeholderNotice(view: GitView | undefined): string[] {
  const [first] = view?.covers.keys() ?? [];
  return first ? [`Note: denied files that git tracks, such as ${first}, show to commands as placeholders.`] : [];
}

export async function writeView(
  support: string,
  { project, gitFolder, names, files }: Hidden,
  git: Git,
): Promise<GitView> {
  const folder = await mkdtemp(join(support, 'git-'));
  for (const { name, size, isExecutable } of files) {
    const file = join(folder, 'files', name);
    if (!isWithin([join(folder, 'files')], file)) continue;
    await mkdir(dirname(file), { recursive: true });
    const text = PLACEHOLDER.padEnd(Math.min(size, MAX_PLACEHOLDER_BYTES), '\n').slice(0, size);
    await writeFile(file, text, { mode: isExecutable ? 0o500 : 0o400 });
  }
  // Only the user's own list is carried over: a repository's config could name a denied file here.
  const extend = async (key: string, usual: string, lines: string[]) => {
    const own =
      (await git('config', '--global', '--path', key)).trim() ||
      join(process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'git', usual);
    await writeFile(join(folder, usual), [await readFile(own, 'utf8').catch(() => ''), ...lines, ''].join('\n'));
    return `[core]\n${key.slice('core.'.length)} = ${JSON.stringify(join(folder, usual))}\n`;
  };
  const pattern = (name: string) => `/${name.replace(/[*?[\\]/g, '\\$&').replace(/\s/g, '[[:space:]]')}`;
  const sections = [
    await extend('core.excludesFile', 'ignore', names.map(pattern)),
    await extend(
      'core.attributesFile',
      'attributes',
      files.map(({ name }) => `${pattern(name)} filter=deskhand-hidden`),
    ),
  ];
  await writeFile(join(folder, 'config'), [...sections, FILTER].join(''));
  const withTracked = names.filter((name) => files.some((file) => isWithin([name], file.name)));
  return {
    covers: new Map(withTracked.map((name) => [join(project, name), join(folder, 'files', name)])),
    unreadable: files.filter(({ takesPlaceholder }) => !takesPlaceholder).map(({ name }) => join(project, name)),
    settings: [[`includeIf.gitdir:${gitFolder.replace(/[*?[\\]/g, '\\$&')}.path`, join(folder, 'config')]],
  };
}
