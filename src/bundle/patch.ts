import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';
import { ContentError } from '../core/errors.ts';
import { decodeText, excerpt } from '../core/text.ts';
import { PATHS } from './layout.ts';
import { applyLoosely } from './loose-patch.ts';
import { parseLoosePatch } from './loose-patch-parse.ts';
import { type FilePatch, parseStrictPatch } from './patch-parse.ts';
import { changedPaths, fileOf, readBytes, type Tree } from './tree.ts';

export interface ChangedLine {
  path: string;
  /** In the patched file for an added line, in the original for a removed one. */
  line: number;
  text: string;
}

export interface AppliedPatch {
  tree: Tree;
  added: ChangedLine[];
  removed: ChangedLine[];
}

/** Applies a patch to a copy of the tree. Every hunk must fit exactly where it says. */
export async function applyPatch(tree: Tree, name: string, bytes: Buffer): Promise<AppliedPatch> {
  const patched = new Map(tree);
  const applied: AppliedPatch = { tree: patched, added: [], removed: [] };
  for (const file of parseStrictPatch(name, bytes)) {
    const fail = (problem: string): never => {
      throw new ContentError(`${name}: ${file.path}: ${problem}`);
    };
    const existing = tree.get(file.path);
    if (file.change === 'add') {
      const clash = [...patched.keys()].find((path) => collides(path, file.path));
      if (clash) fail(`cannot be added, because the bundle has ${clash}`);
    } else if (!existing) fail('no such file in the bundle');
    const before = existing ? (await readBytes(tree, file.path)).toString('latin1') : '';
    const after = applyHunks(before, file, applied, fail);
    if (file.change !== 'remove') patched.set(file.path, fileOf(Buffer.from(after, 'latin1'), existing?.executable));
    else if (after === '') patched.delete(file.path);
    else fail('is deleted, but the patch does not remove all of its lines');
  }
  return applied;
}

/** The same for a diff that the user names. Nobody else will apply it, so it may be anything that git takes. */
export async function applyGivenPatch(tree: Tree, name: string, bytes: Buffer): Promise<AppliedPatch> {
  try {
    return await applyPatch(tree, name, bytes);
  } catch (exactly) {
    if (!(exactly instanceof ContentError)) throw exactly;
    const patches = parseLoosePatch(name, decodeText(bytes));
    const after = await applyLoosely(name, patches, tree, { locate: (path) => path.replace(/^[ab]\//, '') });
    return applyPatch(tree, name, await diffTrees(tree, after));
  }
}

/** The bundle with its own patch applied. */
export async function withOwnPatch(bundle: Tree): Promise<AppliedPatch> {
  return applyPatch(bundle, PATHS.patch, await readBytes(bundle, PATHS.patch));
}

/** The unified diff between two trees of text files. */
export async function diffTrees(before: Tree, after: Tree): Promise<Buffer> {
  let text = '';
  for (const path of changedPaths(before, after)) {
    const side = async (tree: Tree, prefix: string): Promise<[name: string, content: string]> =>
      tree.has(path) ? [prefix + path, (await readBytes(tree, path)).toString('latin1')] : ['/dev/null', ''];
    const [[from, old], [to, now]] = [await side(before, 'a/'), await side(after, 'b/')];
    const patch = structuredPatch('a', 'b', old, now, undefined, undefined, { context: 3 });
    // The library quotes unusual names; a trailing tab is how patch(1) learns where a name with spaces ends.
    const hunks = formatPatch(patch, FILE_HEADERS_ONLY).replace(/^(.*\n){2}/, '');
    const header = (name: string): string => Buffer.from(name + (name.includes(' ') ? '\t' : '')).toString('latin1');
    if (patch.hunks.length > 0) text += `--- ${header(from)}\n+++ ${header(to)}\n${hunks}`;
  }
  return Buffer.from(text, 'latin1');
}

function applyHunks(before: string, file: FilePatch, applied: AppliedPatch, fail: (problem: string) => never): string {
  const old = before === '' ? [] : before.split(/(?<=\n)/);
  const result: string[] = [];
  const readable = (text: string): string => Buffer.from(text, 'latin1').toString().trimEnd();
  let at = 0;
  for (const { offset, lines } of file.hunks) {
    if (offset < at || offset > old.length) fail(`the hunk at line ${offset + 1} is out of order or past the end`);
    while (at < offset) result.push(old[at++] as string);
    for (const { sign, text } of lines) {
      if (sign !== '+' && old[at++] !== text) {
        const [wanted, found] = [text, old[at - 1] ?? ''].map((line) => excerpt(readable(line), 60));
        const detail = wanted === found ? 'differs in white space or line ending' : `is "${found}", not "${wanted}"`;
        fail(`does not apply: line ${at} ${detail}`);
      }
      if (sign !== '-') result.push(text);
      if (sign === '+') applied.added.push({ path: file.path, line: result.length, text: readable(text) });
      if (sign === '-') applied.removed.push({ path: file.path, line: at, text: readable(text) });
    }
  }
  const lines = result.concat(old.slice(at));
  if (lines.slice(0, -1).some((line) => !line.endsWith('\n')))
    fail('a line in the middle is marked as having no newline');
  return lines.join('');
}

/** On a file system that ignores case, or where one is a folder of the other, two paths are one place. */
export function collides(a: string, b: string): boolean {
  const [x, y] = [`${foldPath(a)}/`, `${foldPath(b)}/`];
  return x.startsWith(y) || y.startsWith(x);
}

export function foldPath(path: string): string {
  return path.normalize('NFC').toLowerCase();
}
