import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import type { PatchTarget } from '../../bundle/manifest.ts';
import { diffTrees } from '../../bundle/patch.ts';
import { readManifest } from '../../bundle/read.ts';
import {
  changedPaths,
  fileOf,
  filterTree,
  mergeTrees,
  readText,
  subtree,
  type Tree,
  treeOf,
  underFolder,
} from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { checkScope } from '../../verify/patch-scope.ts';
import type { Packages } from './packages/packages.ts';
import { isJudge } from './protect.ts';

export interface Change {
  name: string;
  /** The project before and after the fix, with its locks. Only versions are read from these. */
  raw: [before: Tree, after: Tree];
  /** What `app/` is after the fix. */
  app: Tree;
  folder: string;
  /** Throw `ContentError` for a fix that the verifier would refuse unrun. */
  isChecked: boolean;
}

/** The project before a fix, with what that fix does to its tests and their settings. */
export async function withTestsOf(before: Tree, after: Tree, packages: Packages | undefined): Promise<Tree> {
  const scenario = new Map(before);
  for (const path of changedPaths(before, after)) {
    const file = after.get(path);
    if (await changesOnlyVersions(path, before, after, packages)) continue;
    const isSetting =
      !isManifest(path, packages) && packages?.authoring.ecosystem.hookReason(path, underFolder('app/', before));
    if (isLock(path, packages) || !(isSetting || (await isJudge(file ? after : before, path)))) continue;
    if (file) scenario.set(path, file);
    else scenario.delete(path);
  }
  const tests = filterTree(scenario, (path) => scenario.get(path) !== before.get(path));
  return packages?.withTestPackages?.(scenario, after, tests) ?? scenario;
}

/** Adds a fix to a captured bundle. A change of versions becomes a change of the bundle's own lock. */
export async function addChange(
  bundle: Tree,
  { name, raw, app, folder, isChecked }: Change,
  packages: Packages | undefined,
  options: ExecutionOptions,
): Promise<Tree> {
  const old = subtree(bundle, PATHS.app);
  const relocked = await packages?.relock(subtree(bundle, PATHS.repro), ...raw, folder, options).catch((error) => {
    throw error instanceof ContentError ? new ContentError(`${name}: ${error.message}`) : error;
  });
  const locked = underFolder(PATHS.repro, relocked ?? new Map());
  const before = mergeTrees(
    bundle,
    filterTree(locked, (path) => path.startsWith(PATHS.vendor)),
  );
  const patched = new Map(mergeTrees(before, locked));
  for (const path of changedPaths(old, app)) {
    const file = app.get(path);
    if (await changesOnlyVersions(path, old, app, packages)) continue;
    if (file?.executable && !old.has(path))
      notice(options, `A patch holds no modes, so ${path} will not be executable.`);
    // A diff cannot add an empty file, such as an __init__.py.
    if (file) patched.set(PATHS.app + path, file.size === 0 && !old.has(path) ? fileOf('\n') : file);
    else patched.delete(PATHS.app + path);
  }
  const inApp = changedPaths(before, patched).map((path) => path.startsWith(PATHS.app));
  const diff = await diffTrees(before, patched);
  if (diff.length === 0) throw new ContentError(`${name}: changes none of the bundle's code and none of its versions`);
  const target: PatchTarget = inApp.every(Boolean)
    ? 'customer_code'
    : inApp.includes(true)
      ? 'code_and_pin'
      : 'dependency_pin';
  const scope = { tree: before, manifest: await readManifest(bundle), ecosystem: packages?.authoring.ecosystem };
  if (isChecked) await checkScope(scope, patched, name);
  return mergeTrees(before, treeOf({ [PATHS.patch]: diff, [PATHS.patchTarget]: `${target}\n` }));
}

export function isLock(path: string, packages: Packages | undefined): boolean {
  return packages?.authoring.lockName.test(posix.basename(path)) === true;
}

export function isManifest(path: string, packages: Packages | undefined): boolean {
  return packages?.authoring.manifestName.test(posix.basename(path)) === true;
}

async function changesOnlyVersions(
  path: string,
  before: Tree,
  after: Tree,
  packages: Packages | undefined,
): Promise<boolean> {
  if (!packages || !isManifest(path, packages) || !before.has(path) || !after.has(path)) return false;
  return (
    packages.settingsIn(path, await readText(before, path)) === packages.settingsIn(path, await readText(after, path))
  );
}
