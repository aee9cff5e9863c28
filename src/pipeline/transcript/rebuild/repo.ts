import { realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileOf, type Tree, type TreeFile } from '../../../bundle/tree.ts';
import { usageError } from '../../../core/errors.ts';
import { entriesAt, findCommit, findRepository, git, gitList, readObjects } from '../../../core/git.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import { contains, pathFrom } from '../../../core/paths.ts';
import { isTestFile } from '../../../core/test-files.ts';
import type { Place } from '../../capture/host/place.ts';
import { belongs, readWorkingTree } from '../../capture/host/project.ts';
import type { Session } from '../read/session.ts';

const MOST_VERSIONS = 50;

/** A file as the repository has it, or once had it. */
export interface Version {
  /** Undefined where it has no such file. */
  file: TreeFile | undefined;
  /** The commit at which the session began, or HEAD where that is not known, is the `base`. */
  from: 'working' | 'base' | 'history';
  /** For messages. */
  name: string;
}

/** What `--repo` gives. It is only read. */
export interface Repo {
  folder: string;
  /** The best guess at each file of which the transcript says nothing. */
  files: Tree;
  links: Record<string, string>;
  /** The paths that git tracks, or tracked when the session began. Undefined with no git. */
  tracked?: Set<string>;
  /** The file in the base, where that is known to be from before the session. */
  beforeSession(path: string): Promise<TreeFile | undefined>;
  /** The commit from which `files` has some, where HEAD is another. */
  movedFrom?: string;
  /** Likeliest first. */
  versionsOf(path: string): AsyncGenerator<Version>;
}

export async function requireRepo(given: string): Promise<string> {
  if (!(await stat(given).catch(() => undefined))?.isDirectory()) throw usageError(`--repo ${given} is not a folder.`);
  const folder = await realpath(given);
  if (contains(folder, await realpath(homedir()).catch(homedir)) && (await findRepository(folder))?.prefix !== '')
    throw usageError(`--repo ${given} is not a project: it holds your home folder.`, "Give the project's own folder.");
  return folder;
}

export async function readRepo(
  folder: string,
  session: Session,
  failedAt: number,
  scratch: string,
  options: ExecutionOptions & { out: string },
): Promise<Repo> {
  const found = await findRepository(folder);
  // A repository that ignores the folder knows nothing about it.
  const repository =
    found && (await gitList(folder, ['ls-files', '-z', '-co', '--exclude-standard'])).length > 0 ? found : undefined;
  const inRepo = (path: string): string => pathFrom(folder, path);
  const own = [options.out, ...new Set(session.moments.map(({ file }) => file))].map((path) => `${inRepo(path)}/`);
  const isExcluded = (path: string): boolean =>
    /^\.(?:claude|codex|cursor)\//.test(path) || own.some((each) => `${path}/`.startsWith(each));
  const place: Place = {
    root: folder,
    folder: '',
    repository: repository?.root,
    project: '',
    includes: [],
    isExcluded,
  };
  const working = await readWorkingTree(place, scratch, options);
  const head = repository && (await findCommit(folder, 'HEAD'));
  const dated = head && (await startOf(folder, session, options));
  const base = dated || head;
  const prefix = repository?.prefix ?? '';
  const objects = new Map(
    (base ? await entriesAt(folder, base) : [])
      .filter(({ path, kind }) => path.startsWith(prefix) && (kind === 'file' || kind === 'executable'))
      .map((entry) => [entry.path.slice(prefix.length), entry] as const)
      .filter(([path]) => belongs(place, path)),
  );
  const stored = async (paths: string[]): Promise<TreeFile[]> => {
    const contents = await readObjects(
      folder,
      paths.map((path) => objects.get(path)?.object as string),
    );
    return contents.map((bytes, i) => fileOf(bytes, objects.get(paths[i] as string)?.kind === 'executable'));
  };

  const files = new Map(working.files);
  const moved = new Set<string>();
  if (head && base && base !== head) {
    const isAhead = (await git(folder, ['rev-list', '-1', `${head}..${base}`])).length === 0;
    for (const path of await gitList(folder, [
      'diff-tree',
      '-r',
      '-z',
      '--name-only',
      '--no-renames',
      '--relative',
      base,
      head,
    ])) {
      // What was last written before the failure is as it was then, whenever it was committed.
      const written = (await stat(join(folder, path)).catch(() => undefined))?.mtimeMs ?? Infinity;
      if (isAhead && written <= failedAt) continue;
      if (objects.has(path)) moved.add(path);
      // A later test would judge the fix by what the agent never met. Other new files may have been there, uncommitted.
      else if (!isAhead || isTestFile(path)) files.delete(path);
    }
    for (const [i, file] of (await stored([...moved])).entries()) files.set([...moved][i] as string, file);
  }
  const short = (commit: string): string => `commit ${commit.slice(0, 7)} of --repo`;
  return {
    folder,
    files,
    links: working.links,
    tracked: working.hasTracked
      ? new Set([...objects.keys(), ...[...working.files.keys()].filter((path) => !working.untracked.has(path))])
      : undefined,
    beforeSession: async (path) => (dated && objects.has(path) ? (await stored([path]))[0] : undefined),
    movedFrom: base && base !== head ? short(base) : undefined,
    async *versionsOf(path) {
      const current: Version = { file: working.files.get(path), from: 'working', name: '--repo' };
      if (!moved.has(path)) yield current;
      if (!base) return;
      yield { file: objects.has(path) ? (await stored([path]))[0] : undefined, from: 'base', name: short(base) };
      if (moved.has(path)) yield current;
      const log = [
        'log',
        '--all',
        `-${MOST_VERSIONS}`,
        '--no-show-signature',
        '--format=%H',
        '--diff-filter=AM',
        '--',
        `:(literal)${path}`,
      ];
      for (const commit of (await git(folder, log)).toString().split('\n').filter(Boolean)) {
        const [bytes] = await readObjects(folder, [`${commit}:${prefix}${path}`]);
        yield { file: fileOf(bytes as Buffer, current.file?.executable), from: 'history', name: short(commit) };
      }
    },
  };
}

/** The commit that the transcript names, else HEAD's last one from before the session. */
async function startOf(
  folder: string,
  { commit, began }: Session,
  options: ExecutionOptions,
): Promise<string | undefined> {
  if (commit && /^[\da-f]{7,64}$/.test(commit)) {
    const found = await findCommit(folder, commit);
    if (found) return found;
    notice(options, `The session began at commit ${commit.slice(0, 7)}, which --repo does not have.`);
  }
  if (began === undefined) return undefined;
  const before = `--min-age=${Math.floor(began / 1000)}`;
  return (await git(folder, ['rev-list', '-1', '--first-parent', before, 'HEAD'])).toString().trim() || undefined;
}
