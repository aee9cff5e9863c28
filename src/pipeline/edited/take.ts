// A fix that was made in `repro/app/` becomes the patch. The work is done on a copy, so an interruption loses nothing.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { readTree, writeTree } from '../../bundle/disk.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { withOwnPatch } from '../../bundle/patch.ts';
import { hashBundle, readManifest, readSavedVerdict } from '../../bundle/read.ts';
import { changedPaths, filterTree, type Tree } from '../../bundle/tree.ts';
import type { Verdict } from '../../bundle/verdict.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { ContentError, infrastructureError, usageError } from '../../core/errors.ts';
import { notice, step } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { quoteForUser } from '../../core/shell.ts';
import { someOf } from '../../core/text.ts';
import { isProtected } from '../../verify/patch-scope.ts';
import { verifyBundle } from '../../verify/verify.ts';
import { readCompiled } from '../emit/case.ts';
import { update } from '../emit/output.ts';
import type { RunOptions, RunResult } from '../run-options.ts';
import type { Reopening } from '../ticket/stored.ts';
import { type Edit, findEdit } from './find.ts';

type Resume = (options: RunOptions) => Promise<RunResult>;

const BY_HAND = `Copy your version elsewhere, undo the edit, and give the copy or a diff to --resume --patch.`;

/** Resumes the bundle in `options.out`, with an edit of its code as the fix where it is one. */
export async function takingEdit(options: RunOptions, resume: Resume): Promise<RunResult> {
  const { out } = options;
  // An author's work has its own copy of the code.
  if (options.reproOnly || !existsSync(join(out, PATHS.manifest)) || existsSync(join(out, WORKSPACE.state)))
    return resume(options);
  const bundle = await readTree(out);
  const edit = await findEdit(bundle, options);
  if (typeof edit === 'string') {
    const result = await resume(options);
    if (result.outcome === 'bundle') await explainEdit(result.verdict, options);
    return result;
  }
  if (edit.paths.length === 0) {
    await update(bundle, edit.restored, out);
    return resume(options);
  }
  if (await isOfReproduction(bundle, options)) {
    notice(options, `With your edit of ${namesOf(edit)} it still fails in the same way. So that is no fix, and stays.`);
    return resume(options);
  }
  return withScratch((scratch) => asFix(bundle, edit, scratch, options, resume));
}

/** Says what an edit has to do with a verdict that failed before its patch ran. True where `--resume` would take it. */
export async function explainEdit({ result, pre, static_problems }: Verdict, options: Reopening): Promise<boolean> {
  const isMisfit = static_problems.some((problem) => problem.startsWith(`${PATHS.patch}: ${PATHS.app}`));
  if ((result !== 'FAILED_PRE' && !isMisfit) || !existsSync(join(options.out, PATHS.manifest))) return false;
  const bundle = await readTree(options.out);
  const edit = await findEdit(bundle, options);
  if (typeof edit !== 'string') {
    notice(options, `${PATHS.app} has been edited. \`faultcase run --resume\` takes that as the fix.`);
    return true;
  }
  const passes = pre.length > 0 && pre.every(({ exit }) => exit === 0);
  if (edit === 'unknown' && (passes || isMisfit))
    notice(options, `If you fixed it in ${PATHS.app}: this bundle holds no other copy of the original. ${BY_HAND}`);
  const ours = await editedOfOurs(bundle);
  if (ours)
    notice(options, `No fix may change ${ours}, so your edit of it changes the reproduction. See ${PATHS.case}.`);
  return false;
}

async function editedOfOurs(bundle: Tree): Promise<string | undefined> {
  const manifest = await readManifest(bundle);
  const hashes = Object.entries((await readCompiled(bundle))?.made ?? {});
  return hashes.find(([path, hash]) => isProtected(manifest, path) && bundle.get(path)?.sha256 !== hash)?.[0];
}

/** It keeps the failure, and the fix that is to be verified was written for the code as it now is. */
async function isOfReproduction(bundle: Tree, options: RunOptions): Promise<boolean> {
  if (options.patch === undefined && !(await fitsOwnPatch(bundle))) return false;
  step(options, `Running ${PATHS.app} as you have left it`);
  const { reproduced } = await verifyOwn(options.out, options, { reproOnly: true, write: false });
  return reproduced === true;
}

async function asFix(
  bundle: Tree,
  edit: Edit,
  scratch: string,
  options: RunOptions,
  resume: Resume,
): Promise<RunResult> {
  const { out } = options;
  const unknown = (why: string): Error =>
    usageError(
      `The code that you edited in ${namesOf(edit)} cannot be restored: ${why}. Nothing was changed.`,
      BY_HAND,
    );
  if (!(await fitsOwnPatch(edit.restored))) throw unknown("the bundle's fix does not fit the ticket's code");
  const [copy, diff] = [join(scratch, 'copy', basename(resolve(out))), join(scratch, 'your edit')];
  await writeTree(edit.restored, copy);
  await writeFile(diff, edit.diff);
  // A verdict on the edited code says nothing of what the earlier fix is worth.
  const isStale = (await readSavedVerdict(copy))?.bundle_sha256 !== hashBundle(edit.restored);
  if (isStale && bundle.has(PATHS.patch)) await verifyOwn(copy, options);

  if (options.patch === undefined) step(options, `Taking your edit of ${namesOf(edit)} as the fix`);
  const result = await resume({ ...options, out: copy, patch: options.patch ?? diff }).catch((error) => {
    notice(options, `Your edit is still in ${PATHS.app}, and nothing was changed.`);
    throw error;
  });
  const verdict = result.outcome === 'bundle' ? decided(result.verdict) : undefined;
  if (verdict?.reproduced === false) throw unknown("here, the ticket's code does not give the failure");
  if (changedPaths(bundle, await readTree(out)).length > 0)
    throw usageError(`${out} was edited while it was being verified, so it was left as it is.`, 'Run this again.');
  options.signal?.throwIfAborted();

  const saved = freePathIn(join(out, PATHS.edits));
  await writeAtomically(saved, edit.diff);
  const unjudged = filterTree(bundle, (path) => path !== PATHS.verification);
  await update(unjudged, await readTree(copy), out);
  const fate = options.patch === undefined ? 'Your edit' : '--patch is the fix, so your edit was not tried. It';
  notice(options, `${PATHS.app} holds the customer's code again. ${fate} is kept in ${quoteForUser(saved)}.`);
  if (verdict?.result !== 'VERIFIED')
    notice(options, `To go on editing: patch -p1 -d ${quoteForUser(out)} -i ${PATHS.edits}${basename(saved)}`);
  return { ...result, out };
}

/** True also where it has none. */
async function fitsOwnPatch(bundle: Tree): Promise<boolean> {
  try {
    if (bundle.has(PATHS.patch)) await withOwnPatch(bundle);
    return true;
  } catch (error) {
    if (error instanceof ContentError) return false;
    throw error;
  }
}

async function verifyOwn(folder: string, options: RunOptions, more: object = {}): Promise<Verdict> {
  return decided(
    await verifyBundle(folder, { ...options, runner: options.runner ?? 'auto', patch: undefined, ...more }),
  );
}

function decided(verdict: Verdict): Verdict {
  if (verdict.error) throw infrastructureError(verdict.error.message, verdict.error.hint);
  return verdict;
}

function freePathIn(folder: string): string {
  let number = 1;
  while (existsSync(join(folder, `${number}.patch`))) number++;
  return join(folder, `${number}.patch`);
}

function namesOf({ paths }: Edit): string {
  return someOf(paths, 3);
}
