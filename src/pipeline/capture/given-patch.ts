import { posix } from 'node:path';
import type { StructuredPatch } from 'diff';
import { PATHS } from '../../bundle/layout.ts';
import { applyLoosely } from '../../bundle/loose-patch.ts';
import { parseLoosePatch } from '../../bundle/loose-patch-parse.ts';
import { fileOf, type Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { decodeText, toLf } from '../../core/text.ts';

const DIFF = /^--- .*\n\+\+\+ .*\n@@ |^diff --git /m;

/**
 * The project after a fix as a person gives it: a diff from the project, a folder above it or the command's folder,
 * or a corrected copy of one file. `isLeftOut` names the files whose hunks have nothing to apply to.
 */
export async function applyGiven(
  { name, bytes }: GivenFile,
  files: Tree,
  folder: string,
  isLeftOut: (path: string) => boolean,
): Promise<Tree> {
  const text = decodeText(bytes);
  if (text.trim() === '') throw new ContentError(`${name}: is empty`);
  if (!DIFF.test(toLf(text))) {
    const [path, other] = [...files.keys()].filter((each) => posix.basename(each) === name);
    if (!path || other)
      throw new ContentError(`${name}: is neither a unified diff nor named as exactly one file of the project`);
    return new Map(files).set(path, fileOf(bytes, files.get(path)?.executable));
  }
  const patches = parseLoosePatch(name, text);
  return applyLoosely(name, patches, files, { locate: locator(patches, files, folder), isLeftOut });
}

/** One way to read all of a diff's paths: the one under which most of them are files of the project. */
function locator(patches: StructuredPatch[], files: Tree, folder: string): (path: string) => string {
  const bare = (path: string): string =>
    posix
      .normalize(path)
      .replace(/^[ab]\//, '')
      .replace(new RegExp(`^${PATHS.app}`), '');
  const named = patches.flatMap(({ oldFileName = '', newFileName = '' }) => [oldFileName, newFileName]);
  const ending = `/${bare(named.find((path) => path !== '/dev/null') ?? '')}`;
  const [inner, other] = [...files.keys()].filter((path) => path.endsWith(ending));
  const readings = [
    bare,
    (path: string): string => posix.join(folder, bare(path)),
    (path: string): string => posix.normalize(path),
    (path: string): string => posix.join(inner && !other ? inner.slice(0, -ending.length) : '', bare(path)),
    ...Array.from(
      { length: 12 },
      (_, i) => (path: string) =>
        bare(path)
          .split('/')
          .slice(i + 1)
          .join('/'),
    ),
  ];
  const scores = readings.map((read) => named.filter((path) => files.has(read(path))).length);
  return readings[scores.indexOf(Math.max(...scores))] as (path: string) => string;
}
