import { constants, type Dirent, existsSync } from 'node:fs';
import { cp, lstat, mkdir, readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, posix, relative } from 'node:path';
import { writeTree } from '../../../bundle/disk.ts';
import { filterTree } from '../../../bundle/tree.ts';
import { findCommit, git } from '../../../core/git.ts';
import { MB } from '../../../core/limits.ts';
import { contains, makeLink } from '../../../core/paths.ts';
import { isSecretName } from '../../../scrub/around.ts';
import type { Place } from './place.ts';
import { isEnvironment, LITTER, type Project } from './project.ts';

const MOST_COPIED = { bytes: 256 * MB, files: 10_000 };
const MOST_NEIGHBOURS = 200;
const BUILD_CACHE = /^(?:target|\.next|\.nuxt|\.gradle|\.turbo|\.cache|\.vite(?:-temp|st)?)$/;

export interface CopyPlan {
  project: Project;
  /** Paths of the working tree that must not be in the copy. */
  absent: Set<string>;
  /** The commit that the project is from. What was built from the working tree is then left out. */
  base?: string;
  /** A node_modules whose packages go before the user's own. */
  installed?: string;
  /** The command's words. */
  words: string[];
}

/**
 * Makes a copy of the project in which the command can do what it does in the real one, and resolves to its root.
 * It has the ignored files too. Installed packages, large folders and the project's neighbours are links.
 */
export async function copyForRun(place: Place, plan: CopyPlan, scratch: string): Promise<string> {
  const { root, repository } = place;
  const realTop = repository ?? dirname(root);
  const top = join(scratch, basename(realTop));
  const copy = join(top, relative(realTop, root));
  const commit = repository && (plan.base ?? (await findCommit(root, 'HEAD')));
  if (repository && commit) {
    // A repository of its own, which borrows the objects.
    await git(scratch, ['clone', '--quiet', '--shared', '--no-checkout', '--template=', '--', repository, top]);
    if (plan.base) await git(top, ['update-ref', '--no-deref', 'HEAD', commit]);
    await git(top, ['read-tree', commit]);
  }
  await writeTree(
    filterTree(plan.project.files, (path) => !path.endsWith('node_modules/.package-lock.json')),
    copy,
  );
  for (const [path, target] of Object.entries(plan.project.links)) await link(target, join(copy, path));
  await mkdir(join(copy, place.folder), { recursive: true });
  if (plan.installed)
    await linkPackages({ place, plan, copy }, plan.installed, join(copy, place.project, 'node_modules'));
  await addTheRest({ place, plan, copy }, '');
  for (let folder = root; !contains(folder, realTop); folder = dirname(folder)) {
    const names = await readdir(dirname(folder)).catch(() => []);
    for (const name of names.length <= MOST_NEIGHBOURS ? names.filter((each) => !LITTER.test(each)) : []) {
      const neighbour = join(top, relative(realTop, dirname(folder)), name);
      if (!(await isThere(neighbour))) await link(join(dirname(folder), name), neighbour);
    }
  }
  return copy;
}

interface Copying {
  place: Place;
  plan: CopyPlan;
  copy: string;
}

async function addTheRest(copying: Copying, folder: string): Promise<void> {
  const { place, plan, copy } = copying;
  for (const entry of await entriesOf(join(place.root, folder))) {
    const path = posix.join(folder, entry.name);
    const [from, to] = [join(place.root, path), join(copy, path)];
    const isCache = BUILD_CACHE.test(entry.name) && !plan.words.some((word) => word.includes(`${entry.name}/`));
    if (LITTER.test(path) || plan.absent.has(path)) continue;
    if (entry.name === 'node_modules') await linkPackages(copying, from, to);
    else if (await isThere(to)) entry.isDirectory() && (await addTheRest(copying, path));
    else if (isEnvironment(from)) await link(from, to);
    else if (isCache || (plan.base && !isSecretName(path))) continue;
    else if (entry.isDirectory() && [...plan.absent].some((each) => each.startsWith(`${path}/`))) continue;
    else if (await isLarge(from)) await link(from, to);
    // What cannot be read here could not be read by the command either.
    else
      await cp(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE }).catch(() => {});
  }
}

/** One by one: tools keep their caches in node_modules, and a workspace's link must lead into the copy. */
async function linkPackages(copying: Copying, from: string, to: string): Promise<void> {
  const { place, copy } = copying;
  for (const { name } of await entriesOf(from)) {
    if (BUILD_CACHE.test(name) || (await isThere(join(to, name)))) continue;
    const real = await realpath(join(from, name)).catch(() => undefined);
    const isOwn = real && contains(place.root, real) && !relative(place.root, real).includes('node_modules');
    if (name.startsWith('@') || name === '.bin') await linkPackages(copying, join(from, name), join(to, name));
    else if (isOwn) await link(join(copy, relative(place.root, real)), join(to, name));
    else if (real && name !== '.package-lock.json') await link(real, join(to, name));
  }
}

async function isLarge(path: string): Promise<boolean> {
  const waiting = [path];
  let bytes = 0;
  for (const each of waiting) {
    const stats = await lstat(each).catch(() => undefined);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) for (const { name } of await entriesOf(each)) waiting.push(join(each, name));
    if (bytes > MOST_COPIED.bytes || waiting.length > MOST_COPIED.files) return true;
  }
  return false;
}

function entriesOf(folder: string): Promise<Dirent[]> {
  return readdir(folder, { withFileTypes: true }).catch(() => []);
}

async function isThere(path: string): Promise<boolean> {
  return existsSync(path) || lstat(path).then(Boolean, () => false);
}

async function link(target: string, path: string): Promise<void> {
  if (!(await isThere(path))) await makeLink(target, path);
}
