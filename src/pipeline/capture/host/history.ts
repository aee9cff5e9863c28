import { structuredPatch } from 'diff';
import { applyHunks } from '../../../bundle/loose-patch.ts';
import { changedPaths, fileOf, filterTree, mergeTrees, readBytes, type Tree } from '../../../bundle/tree.ts';
import { usageError } from '../../../core/errors.ts';
import { entriesAt, findCommit, git, readObjects, requireCommit } from '../../../core/git.ts';
import { editableText } from '../../../core/lossless.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import { pathFrom } from '../../../core/paths.ts';
import { toLf } from '../../../core/text.ts';
import type { Place } from './place.ts';
import { addLink, belongs, type Project, type WorkingTree } from './project.ts';

const FLAG = '--fix-from';

export interface History {
  before: Project;
  after: Tree;
  /** The commit that `before` is, where it is not the working tree. */
  base?: string;
}

/**
 * The project before and after a fix. `A..B` goes from A to B, and a commit that HEAD already has goes from its
 * parent. Any other commit is yet to be merged, so its changes are laid over the working tree.
 */
export async function readHistory(
  ref: string,
  place: Place,
  working: WorkingTree,
  options: ExecutionOptions,
): Promise<History> {
  const { root, repository } = place;
  if (!repository) throw usageError(`${FLAG} needs a git repository.`, 'Give the fix with --patch.');
  const [first = '', second] = ref.split(/\.{2,3}/);
  const fix = await requireCommit(root, FLAG, (second ?? first) || 'HEAD');
  const start = await requireCommit(root, FLAG, (second !== undefined && first) || 'HEAD');
  const shared = await git(root, ['merge-base', start, fix]).then(
    (output) => output.toString().trim(),
    () => undefined,
  );
  const isMerged = second === undefined && shared === fix;
  const base = isMerged ? await findCommit(root, `${fix}^`) : shared;
  if (!base || base === fix) {
    throw usageError(
      `${FLAG} ${ref} has no commit before it to start from.`,
      'Name both ends as BUGGY..FIXED, or fetch more history.',
    );
  }
  const [old, now] = [await projectAt(base, place, working, options), await projectAt(fix, place, working, options)];
  if (changedPaths(old.files, now.files).length === 0)
    throw usageError(`${FLAG} ${ref} changes none of the project's files.`);
  if (!isMerged && second === undefined)
    return { before: working, after: await laidOver(working.files, old.files, now.files, ref) };

  // A script that shows the bug is often not committed. A lock that is not belongs to another time.
  const isExtra = (path: string): boolean =>
    working.untracked.has(path) && !old.files.has(path) && !now.files.has(path);
  const extra = filterTree(working.files, isExtra);
  const links = {
    ...Object.fromEntries(Object.entries(working.links).filter(([path]) => isExtra(path))),
    ...now.links,
    ...old.links,
  };
  return { before: { files: mergeTrees(extra, old.files), links }, after: mergeTrees(extra, now.files), base };
}

export async function projectAt(
  commit: string,
  place: Place,
  working: Project,
  options: ExecutionOptions,
): Promise<Project> {
  const prefix = `${pathFrom(place.repository as string, place.root)}/`.replace(/^\/$/, '');
  const entries = (await entriesAt(place.root, commit))
    .filter(({ path }) => path.startsWith(prefix) && belongs(place, path.slice(prefix.length)))
    .map((entry) => ({ ...entry, path: entry.path.slice(prefix.length) }));
  const stored = entries.filter(({ kind }) => kind !== 'submodule');
  const modules = entries.filter(({ kind }) => kind === 'submodule');
  const contents = await readObjects(
    place.root,
    stored.map(({ object }) => object),
  );
  // A submodule is taken as it is checked out.
  const files = new Map(filterTree(working.files, (path) => modules.some((each) => path.startsWith(`${each.path}/`))));
  const links = {};
  for (const [i, { path, kind }] of stored.entries()) {
    if (kind === 'link') addLink(links, place, path, String(contents[i]), options);
    else files.set(path, fileOf(contents[i] as Buffer, kind === 'executable'));
  }
  return { files, links };
}

async function laidOver(working: Tree, old: Tree, now: Tree, ref: string): Promise<Tree> {
  const after = new Map(working);
  for (const path of changedPaths(old, now)) {
    const [mine, theirs] = [working.get(path), now.get(path)];
    if (mine?.sha256 === theirs?.sha256) continue;
    if (mine?.sha256 === old.get(path)?.sha256) {
      if (theirs) after.set(path, theirs);
      else after.delete(path);
      continue;
    }
    const textIn = async (tree: Tree): Promise<string | undefined> =>
      tree.has(path) ? editableText(await readBytes(tree, path))?.text : undefined;
    const [from, to] = [await textIn(old), await textIn(now)];
    const patch =
      from !== undefined &&
      to !== undefined &&
      structuredPatch(path, path, toLf(from), toLf(to), '', '', { context: 2 });
    const merged = mine && patch && applyHunks(await readBytes(working, path), patch);
    if (!merged) {
      throw usageError(
        `${FLAG} ${ref} changes ${path}, and so does your working tree, in ways that do not go together.`,
        `To leave the working tree out, give HEAD..${ref}.`,
      );
    }
    after.set(path, fileOf(merged, mine.executable));
  }
  return after;
}
