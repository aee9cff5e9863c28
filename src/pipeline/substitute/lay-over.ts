import { PATHS } from '../../bundle/layout.ts';
import { filterTree, mergeTrees, subtree, type Tree, type TreeFile, underFolder } from '../../bundle/tree.ts';
import { isTestFile } from '../../core/test-files.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { isProtected } from '../../verify/patch-scope.ts';
import { commentMark } from '../../verify/source-lines.ts';
import { nearestFile } from '../capture/capture.ts';
import { isLock } from '../capture/fix.ts';
import type { Packages } from '../capture/packages/packages.ts';
import { suppliedFiles } from './locate.ts';
import { enclosingFolder, movedDown } from './reach.ts';
import type { Source } from './source.ts';

/** The project that a bundle's code is a part of, and the folder in it that is laid out as `app/`. */
export interface Placed {
  project: Source;
  folder: string;
}

/** A capture took a whole project. A ticket holds a part of one, whose manifest and lock may lie above it. */
export async function placeIn(source: Source, home: string, { manifest }: Bundle): Promise<Placed> {
  const top = manifest.observe === 'output' ? home : await source.projectAround(home);
  return { project: await source.at(top), folder: home.slice(top.length) };
}

/** The bundle `tree` with the project's files as its `app/`. All that judges stays the bundle's. */
export async function layOver(
  bundle: Bundle,
  tree: Tree,
  { project, folder }: Placed,
  packages: Packages | undefined,
): Promise<Tree> {
  const { manifest, ecosystem } = bundle;
  const isOurs = (path: string): boolean =>
    isProtected(manifest, PATHS.app + path) ||
    isLock(path, packages) ||
    path.startsWith('node_modules/') ||
    // A test that came later is not this bug's, and may need what a bundle lacks.
    (manifest.observe === 'output' && isTestFile(path));
  const stored = subtree(bundle.tree, PATHS.app);
  const all = mergeTrees(await project.ignoredAmong(underFolder(folder, stored)), project.files);
  const canMove = bundle.fixture !== undefined && ecosystem !== undefined;
  const top = canMove ? await enclosingFolder(all, folder, manifest.language) : folder;
  const today = filterTree(subtree(all, folder), (path) => !isOurs(path));
  const app = mergeTrees(await suppliedFiles(bundle), today, filterTree(stored, isOurs));
  const rest = filterTree(tree, (path) => !path.startsWith(PATHS.app));
  const around = surroundings(all, top, packages);
  const inner = folder.slice(top.length);
  if (inner === '') return mergeTrees(rest, underFolder(PATHS.app, mergeTrees(around, app)));

  const outside = filterTree(subtree(all, top), (path) => !path.startsWith(inner) && !isLock(path, packages));
  // The program starts at the top now, and may open its data from there or from beside its code.
  const data = filterTree(app, (path) => stored.has(path) && commentMark(path) === undefined);
  const scenarioData = filterTree(app, (path) => data.has(path) && isOurs(path));
  const laid = new Map(
    mergeTrees(rest, underFolder(PATHS.app, mergeTrees(around, data, outside, scenarioData, underFolder(inner, app)))),
  );
  const callers = [...stored.keys()].filter((path) => isOurs(path) && commentMark(path) !== undefined);
  for (const path of [PATHS.repro + ecosystem?.testFile, ...callers.map((each) => PATHS.app + inner + each)])
    laid.set(path, await movedDown(bundle, laid, path, inner));
  return laid;
}

/** Node takes a file for a module or a script as the nearest package.json says, which may lie above `app/`. */
function surroundings(project: Tree, top: string, packages: Packages | undefined): Tree {
  const isNode = packages?.authoring.ecosystem.language === 'node';
  const path = isNode ? nearestFile(project, top, ['package.json']) : undefined;
  return new Map(path ? [['package.json', project.get(path) as TreeFile]] : []);
}
