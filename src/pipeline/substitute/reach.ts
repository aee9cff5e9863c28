// A ticket's code may since have come to import from outside its folder. Its bundle then moves down into the project.
import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { fileOf, readText, subtree, type Tree, type TreeFile } from '../../bundle/tree.ts';
import { MB } from '../../core/limits.ts';
import { stem } from '../../core/text.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { foldersUp } from '../capture/capture.ts';

// Patterns will do, since a false match only takes in more of the project.
const SCRIPT_PATH = /["'`](\.\.(?:\/[^"'`\n]*)?)["'`]/g;
const SUBPATH_IMPORT = /\b(?:from|import|require)\W{1,3}#\w/;
const PYTHON_IMPORT = /^[ \t]*(?:from|import) +(\.*)(\w*)/gm;

/** The innermost folder around `home` that has all that its code imports. */
export async function enclosingFolder(project: Tree, home: string, language: string): Promise<string> {
  for (const folder of foldersUp(home)) {
    if (folder === '' || !(await reachesOut(project, folder, language))) return folder;
  }
  return '';
}

/** A file of the scenario's own, which names the code where that is once `app/` has moved down into `inner`. */
export async function movedDown(bundle: Bundle, tree: Tree, path: string, inner: string): Promise<TreeFile> {
  const code = [...subtree(bundle.tree, PATHS.app).keys()].flatMap((each) => [each, stem(each)]);
  const text = (await readText(tree, path)).replace(/(?<=["']app\/|faultcase\.run\(["'])[^"'\n]+(?=["'])/g, (named) =>
    code.includes(named) ? inner + named : named,
  );
  return fileOf(text, tree.get(path)?.executable);
}

async function reachesOut(project: Tree, folder: string, language: string): Promise<boolean> {
  const files = subtree(project, folder);
  const isCode = language === 'python' ? /\.py$/ : /\.[cm]?[jt]sx?$/;
  const [here, above] = [modulesIn(project, [folder]), modulesIn(project, foldersUp(folder).slice(1))];
  for (const [path, { size }] of files) {
    if (size > MB || !isCode.test(path)) continue;
    const text = await readText(files, path);
    if (language === 'python') {
      const depth = path.split('/').length - 1;
      const isOutside = ([, dots = '', name = '']: string[]): boolean =>
        dots === '' ? above.has(name) && !here.has(name) : dots.length > depth;
      if ([...text.matchAll(PYTHON_IMPORT)].some(isOutside)) return true;
    } else {
      const isOutside = ([, target = '']: string[]): boolean => posix.join(path, '..', target).startsWith('..');
      if ([...text.matchAll(SCRIPT_PATH)].some(isOutside)) return true;
      if (SUBPATH_IMPORT.test(text) && !files.has('package.json')) return true;
    }
  }
  return false;
}

/** The names that Python could import from these folders. */
function modulesIn(project: Tree, folders: string[]): Set<string> {
  const paths = folders.flatMap((folder) => [...subtree(project, folder).keys()]);
  return new Set(paths.filter((path) => path.endsWith('.py')).map((path) => path.split(/[./]/, 1)[0] as string));
}
