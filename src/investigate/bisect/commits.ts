import { filterTree, mergeTrees } from '../../bundle/tree.ts';
import { ContentError, usageError } from '../../core/errors.ts';
import { entriesAt, findCommit, gitList, requireCommit } from '../../core/git.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { projectAt } from '../../pipeline/capture/host/history.ts';
import type { Place } from '../../pipeline/capture/host/place.ts';
import type { Project, WorkingTree } from '../../pipeline/capture/host/project.ts';
import type { Candidate, Ends } from './line.ts';

const LOG = ['log', '-z', '--first-parent', '--no-show-signature', '--encoding=UTF-8', '--format=%H %P%n%s'];

/** The first-parent line from the good commit to the bad one. */
export async function commitsBetween(
  { root, repository }: Place,
  { good, bad = 'HEAD' }: Ends,
  options: ExecutionOptions,
): Promise<Candidate[]> {
  if (!repository)
    throw usageError(`${root} is in no git repository.`, 'For the published versions of a package, add --package.');
  if (good === undefined)
    throw usageError('No good commit was given.', 'Add --good with a commit that does not have the failure.');
  const [from, to] = [await requireCommit(root, '--good', good), await requireCommit(root, '--bad', bad)];
  const log = async (...args: string[]): Promise<Candidate[]> =>
    (await gitList(root, [...LOG, ...args, '--'], options)).map((entry) => {
      const [hashes = '', subject = ''] = entry.split('\n');
      const [id = '', ...parents] = hashes.split(' ');
      return { id, subject, is_merge: parents.length > 1 };
    });
  const later = (await log(to, `^${from}`)).reverse();
  if (!later[0]) {
    const relation = from === to ? 'is the same commit as' : 'comes after';
    throw usageError(`--good ${good} ${relation} --bad ${bad}.`, 'Give a --good from before the failure.');
  }
  const start = await findCommit(root, `${later[0].id}^`);
  if (!start) {
    throw usageError(
      `The first parents of --bad ${bad} share no commit with --good ${good}.`,
      'In a shallow clone, run `git fetch --unshallow`.',
    );
  }
  if (start !== from)
    notice(options, `--good ${good} is on another branch. The good end is ${start.slice(0, 10)}, where that one left.`);
  return [...(await log('--max-count=1', start)), ...later];
}

/** The project at a commit, with the working tree's untracked files: a script that shows the bug is often one. */
export async function projectOf(
  commit: string,
  place: Place,
  working: WorkingTree,
  options: ExecutionOptions,
): Promise<Project> {
  await requireSameBorrowed(commit, place);
  const { files, links } = await projectAt(commit, place, working, options);
  const stored = [...files.keys(), ...Object.keys(links)];
  const folders = new Set(stored.flatMap(parentsOf));
  const taken = new Set(stored);
  const isExtra = (path: string): boolean =>
    working.untracked.has(path) && !folders.has(path) && ![path, ...parentsOf(path)].some((each) => taken.has(each));
  return {
    files: mergeTrees(filterTree(working.files, isExtra), files),
    links: { ...Object.fromEntries(Object.entries(working.links).filter(([path]) => isExtra(path))), ...links },
  };
}

function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Submodules and committed packages are used as they are checked out, which is right only where they are the commit's. */
async function requireSameBorrowed(commit: string, { root }: Place): Promise<void> {
  const borrowed = (await entriesAt(root, commit)).filter(
    ({ kind, path }) => kind === 'submodule' || path.startsWith('node_modules/'),
  );
  if (borrowed.length === 0) return;
  const changed = await gitList(root, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', commit, 'HEAD']);
  const other = new Set(changed);
  const differing = borrowed.find(({ path }) => other.has(path));
  if (differing) throw new ContentError(`its ${differing.path} is not the one that is checked out`);
}
