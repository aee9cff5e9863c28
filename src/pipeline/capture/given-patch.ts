import { posix } from 'node:path';
import { type ApplyPatchOptions, applyPatch, parsePatch, type StructuredPatch } from 'diff';
import { PATHS } from '../../bundle/layout.ts';
import { isPlainPath } from '../../bundle/patch-parse.ts';
import { fileOf, readBytes, type Tree } from '../../bundle/tree.ts';
import { ContentError, messageOf } from '../../core/errors.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { editableText } from '../../core/lossless.ts';
import { decodeText, toLf, withFinalNewline } from '../../core/text.ts';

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
  const text = withFinalNewline(toLf(decodeText(bytes)));
  const after = new Map(files);
  if (text.trim() === '') throw new ContentError(`${name}: is empty`);
  if (!DIFF.test(text)) {
    const [path, other] = [...files.keys()].filter((each) => posix.basename(each) === name);
    if (!path || other)
      throw new ContentError(`${name}: is neither a unified diff nor named as exactly one file of the project`);
    return after.set(path, fileOf(bytes, files.get(path)?.executable));
  }
  const patches = parse(name, text);
  const locate = locator(patches, files, folder);
  for (const patch of patches) {
    const [from, to] = [patch.oldFileName, patch.newFileName].map((path) =>
      path && path !== '/dev/null' ? locate(path) : undefined,
    );
    const fail = (problem: string): never => {
      throw new ContentError(`${name}: ${to ?? from ?? 'a hunk'}: ${problem}`);
    };
    if (from && !files.has(from) && isLeftOut(from)) continue;
    if (patch.isBinary || (!from && !to)) fail('binary diffs, and hunks that name no file, are not accepted');
    // `diff -u old new` names two files and means one.
    const source = patch.isCreate ? undefined : from && to && !after.has(from) && after.has(to) ? to : from;
    const target = patch.isDelete ? undefined : patch.isRename || patch.isCopy || !source ? to : to && source;
    if (source && !after.has(source)) fail('no such file in the project');
    if (target && target !== source && (after.has(target) || !isPlainPath(target)))
      fail('cannot be added to the project');
    const patched =
      applyHunks(source ? await readBytes(after, source) : Buffer.alloc(0), patch) ?? fail('does not apply');
    const executable = after.get(source ?? '')?.executable;
    if (source && !patch.isCopy) after.delete(source);
    if (target) after.set(target, fileOf(patched, executable));
  }
  return after;
}

/** The file keeps its encoding and its line endings. A hunk may have moved, and its lines must all be there. */
export function applyHunks(bytes: Buffer, patch: StructuredPatch): Buffer | undefined {
  if (patch.hunks.length === 0) return bytes;
  const read = editableText(bytes);
  const mark = read?.text.startsWith('\ufeff') ? '\ufeff' : '';
  const hunks = patch.hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map((line) => line.replace(/(?<=^.)\ufeff/, '')),
  }));
  const apply = (compareLine?: ApplyPatchOptions['compareLine']): string | false =>
    read ? applyPatch(read.text.slice(mark.length), { ...patch, hunks }, { compareLine }) : false;
  // Mail and editors change the spaces at the end of a line.
  const exact = apply();
  const patched = exact === false ? apply((_, line, __, wanted) => line?.trimEnd() === wanted.trimEnd()) : exact;
  return typeof patched === 'string' ? read?.encode(mark + patched) : undefined;
}

function parse(name: string, text: string): StructuredPatch[] {
  // A mailed patch ends in a signature.
  const body = text.replace(/^-- \n.*\n*$(?![\s\S])/m, '');
  let problem: unknown;
  // Blank lines at the end may be a hunk's last, or none of the diff's.
  for (const each of [body, `${body.trimEnd()}\n`]) {
    try {
      return parsePatch(each);
    } catch (error) {
      problem ??= error;
    }
  }
  throw new ContentError(`${name}: is not a whole unified diff: ${messageOf(problem)}`);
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
