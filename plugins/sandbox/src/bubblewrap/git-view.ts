import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { isWithin } from '../folders';
import { findTrusted } from '../programs';
import { statsOf } from '../protect/disk';
import { gitFolderOf, projectAround } from '../protect/repository';

const PLACEHOLDER = "# Hidden by Deskhand's sandbox (deniedPaths). This is not the file's content.\n";
const MAX_TRACKED = 500;
const MAX_PLACEHOLDER_BYTES = 1_000_000;
const FILTER = '[filter "deskhand-hidden"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n';

/** How denied files look to git. */
export interface GitView {
  /** For a denied path with tracked files: what to show in its place. */
  readonly covers: ReadonlyMap<string, string>;
  readonly settings: readonly (readonly [string, string])[];
}

/**
 * Keeps denied files from breaking git. An untracked one is ignored. A tracked one shows as a placeholder of the size
 * that git expects, which a filter turns into what the index already holds, so git finds nothing to commit or stash.
 */
export class GitViews {
  private readonly tracked = new Map<string, { key: string; sizes: Promise<Map<string, number>> }>();
  private readonly views = new Map<string, Promise<GitView>>();

  constructor(private readonly bwrap: string) {}

  async of(denied: readonly string[], writable: readonly string[], support: string): Promise<GitView> {
    const byProject = new Map<string, string[]>();
    for (const path of denied.filter((own) => isWithin(writable, own) && !own.includes('\n'))) {
      const project = projectAround(dirname(path));
      if (project) byProject.set(project, [...(byProject.get(project) ?? []), relative(project, path)]);
    }
    const views = await Promise.all(
      [...byProject].map(async ([project, names]) => {
        const gitFolder = gitFolderOf(project);
        if (!gitFolder) return [];
        const git = (...args: string[]) => this.git(project, writable, args);
        const sizes = await this.trackedSizes(gitFolder, names, git);
        const key = JSON.stringify([project, gitFolder, names, [...sizes]]);
        const view = this.views.get(key) ?? writeView(support, { project, gitFolder, names, sizes }, git);
        this.views.set(key, view);
        return view;
      }),
    );
    return {
      covers: new Map(views.flat().flatMap(({ covers }) => [...covers])),
      settings: views.flat().flatMap(({ settings }) => settings),
    };
  }

  private trackedSizes(gitFolder: string, names: string[], git: Git): Promise<Map<string, number>> {
    const index = statsOf(join(gitFolder, 'index'));
    const key = JSON.stringify([index?.ino, index?.mtimeMs, names]);
    const known = this.tracked.get(gitFolder);
    if (known?.key === key) return known.sizes;
    const sizes = git('--literal-pathspecs', 'ls-files', '-z', '--debug', '--', ...names).then((listing) => {
      const entries = [...listing.matchAll(/([^\0]+)\0[^\0]*?size: (\d+)\tflags: \w+\n/g)].slice(0, MAX_TRACKED);
      return new Map(entries.map(([, name = '', size]) => [name, Number(size)]));
    });
    this.tracked.set(gitFolder, { key, sizes });
    return sizes;
  }

  /** A repository's config can make git run anything, so it runs with nothing to write and nothing to connect to. */
  private async git(project: string, writable: readonly string[], args: string[]): Promise<string> {
    const git = await findTrusted('git', writable);
    const confined = [
      '--unshare-all',
      '--cap-drop',
      'ALL',
      '--die-with-parent',
      '--ro-bind',
      '/',
      '/',
      '--dev',
      '/dev',
    ];
    const safely = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*', '-C', project];
    const env = { HOME: homedir(), XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME };
    const run =
      git &&
      promisify(execFile)(this.bwrap, [...confined, git, ...safely, ...args], { env, cwd: '/', timeout: 10_000 });
    return run ? run.then(({ stdout }) => stdout).catch(() => '') : '';
  }
}

type Git = (...args: string[]) => Promise<string>;

interface Hidden {
  readonly project: string;
  readonly gitFolder: string;
  /** The denied files and folders, relative to the project. */
  readonly names: readonly string[];
  /** The tracked files among and inside those. */
  readonly sizes: ReadonlyMap<string, number>;
}

async function writeView(support: string, { project, gitFolder, names, sizes }: Hidden, git: Git): Promise<GitView> {
  const folder = await mkdtemp(join(support, 'git-'));
  for (const [name, size] of sizes) {
    const file = join(folder, 'files', name);
    if (!isWithin([join(folder, 'files')], file)) continue;
    await mkdir(dirname(file), { recursive: true });
    const text = PLACEHOLDER.padEnd(Math.min(size, MAX_PLACEHOLDER_BYTES), '\n').slice(0, size);
    await writeFile(file, text, { mode: (statsOf(join(project, name))?.mode ?? 0) & 0o100 ? 0o500 : 0o400 });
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
      [...sizes.keys()].map((name) => `${pattern(name)} filter=deskhand-hidden`),
    ),
  ];
  await writeFile(join(folder, 'config'), [...sections, FILTER].join(''));
  const withTracked = names.filter((name) => [...sizes.keys()].some((file) => isWithin([name], file)));
  return {
    covers: new Map(withTracked.map((name) => [join(project, name), join(folder, 'files', name)])),
    settings: [[`includeIf.gitdir:${gitFolder.replace(/[*?[\\]/g, '\\$&')}.path`, join(folder, 'config')]],
  };
}
