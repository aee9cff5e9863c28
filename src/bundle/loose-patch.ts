import { type ApplyPatchOptions, applyPatch, type StructuredPatch } from 'diff';
import { ContentError } from '../core/errors.ts';
import { editableText } from '../core/lossless.ts';
import { decodeText, excerpt } from '../core/text.ts';
import { isAddable } from './patch-parse.ts';
import { fileOf, readBytes, type Tree } from './tree.ts';

export interface Placing {
  /** From a path in the diff to one in the tree. */
  locate(path: string): string;
  /** The files whose hunks have nothing to apply to. */
  isLeftOut?(path: string): boolean;
}

/** Applies a person's diff as git would: in order, with its renames and copies. A change of mode is passed over. */
export async function applyLoosely(
  name: string,
  patches: StructuredPatch[],
  files: Tree,
  { locate, isLeftOut }: Placing,
): Promise<Tree> {
  const after = new Map(files);
  for (const patch of patches) {
    const [from, to] = [patch.oldFileName, patch.newFileName].map((path) =>
      path && path !== '/dev/null' ? locate(path) : undefined,
    );
    const fail = (problem: string): never => {
      throw new ContentError(`${name}: ${to ?? from ?? 'a hunk'}: ${problem}`);
    };
    if (from && !after.has(from) && isLeftOut?.(from)) continue;
    if (isUnstorable(patch) || (!from && !to)) fail('links, binary diffs and hunks that name no file are not accepted');
    // `diff -u old new` names two files and means one.
    const source = patch.isCreate ? undefined : from && to && !after.has(from) && after.has(to) ? to : from;
    const target = patch.isDelete ? undefined : patch.isRename || patch.isCopy || !source ? to : to && source;
    if (source && !after.has(source)) fail('no such file');
    if (target && target !== source && (after.has(target) || !isAddable(target))) fail('cannot be added');
    const before = source ? await readBytes(after, source) : Buffer.alloc(0);
    const patched = applyHunks(before, patch) ?? fail(whyNot(patch, before));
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

function whyNot(patch: StructuredPatch, bytes: Buffer): string {
  const absent = absentLine(patch, decodeText(bytes));
  return `does not apply${absent ? `, since the file has no line "${absent}"` : ''}`;
}

/** The start of the first line that the hunks expect and the text lacks. */
export function absentLine({ hunks }: StructuredPatch, text: string): string | undefined {
  const expected = hunks.flatMap(({ lines }) => lines).filter((line) => /^[- ]/.test(line));
  const absent = expected.map((line) => line.slice(1).trim()).find((line) => !text.includes(line));
  return absent && excerpt(absent, 80);
}

/** A bundle holds no link or submodule, and its patch is text. */
export function isUnstorable({ isBinary, newMode = '100644' }: StructuredPatch): boolean {
  return isBinary === true || !newMode.startsWith('100');
}
