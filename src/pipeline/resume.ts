import { brokenCitations } from '../bundle/citations.ts';
import { readTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import type { Manifest } from '../bundle/manifest.ts';
import { readManifest } from '../bundle/read.ts';
import type { Tree } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, usageError } from '../core/errors.ts';
import type { GivenFile } from '../core/given-file.ts';
import { type ExecutionOptions, step } from '../core/options.ts';
import type { Authoring } from '../ecosystem/authoring.ts';
import { authoringFor } from '../ecosystem/authorings.ts';
import { verifyBundle } from '../verify/verify.ts';
import { keepingComments, readBundleCase } from './emit/case.ts';
import { coverNewHosts } from './emit/certificates.ts';
import { addFix, type GivenFix } from './emit/fix.ts';
import { update } from './emit/output.ts';
import { noteScrubbed, scrubberFor, scrubCase, scrubFix, warnOfLeaks } from './emit/secrets.ts';
import { writeSummary } from './emit/summary/write.ts';
import { supplyForFix } from './fix-needs.ts';
import { asMistake } from './mistaken-inputs.ts';
import { remade } from './reopen.ts';
import { readVendor, type Vendor } from './reproduce/baseline/vendor.ts';
import type { RunOptions } from './run-options.ts';
import { Refused } from './ticket/gate/refusal.ts';

/** Verifies the bundle in `options.out` as the user has left it, with a new fix if one is given. */
export async function resumeBundle(patch: GivenFile | undefined, options: RunOptions): Promise<Verdict> {
  const bundle = await readTree(options.out);
  ContentError.throwIfAny(await brokenCitations(bundle));
  const scrubber = await scrubberFor(bundle, patch, options);
  const fix = patch && scrubFix(patch, scrubber);
  const vendor = await readVendor(options, scrubber);
  const scrubbed = await scrubCase(bundle, scrubber);
  noteScrubbed(scrubber, options);
  const compiled = await withCaseCompiled(scrubbed, vendor, options).catch((error) => Promise.reject(asMistake(error)));
  const fixed = await withFix(await coverNewHosts(compiled), await readManifest(compiled), fix, options);
  await warnOfLeaks(fixed, scrubber, options);
  await update(bundle, fixed, options.out);
  return verified({ ...options, runner: options.runner ?? 'auto' }, vendor);
}

/** The bundle made again, where its case has been edited or a flag adds to it. */
async function withCaseCompiled(bundle: Tree, vendor: Vendor, options: RunOptions): Promise<Tree> {
  const own = await readBundleCase(bundle);
  const isTold = options.entry !== undefined || options.args !== undefined;
  if (!own?.isEdited && !isTold) return bundle;
  if (own?.editedFiles.length)
    throw usageError(
      `${own.editedFiles.join(' and ')} would be made again from ${PATHS.case}, and ${own.editedFiles.length > 1 ? 'have' : 'has'} edits of yours.`,
      `Move those edits to ${PATHS.case} or another file, and delete the edited one; or undo the change to ${PATHS.case}.`,
    );
  step(options, `Making the bundle again from ${PATHS.case}`);
  try {
    return await keepingComments(bundle, await remade(bundle, own?.case ?? {}, vendor, options));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    throw usageError(
      `${PATHS.case} does not give the customer's failure. ${error.missing[0]?.why}`,
      'The bundle was left as it was.',
    );
  }
}

export async function withFix(
  bundle: Tree,
  manifest: Manifest,
  patch: GivenFix | undefined,
  options: ExecutionOptions,
): Promise<Tree> {
  return patch ? addFix(bundle, manifest, authoringOf(manifest), patch, options) : bundle;
}

export function authoringOf({ language }: Manifest): Authoring {
  const authoring = authoringFor(language);
  if (!authoring) throw usageError(`A fix cannot be added to a ${language} bundle.`, `Write ${PATHS.patch} by hand.`);
  return authoring;
}

/** Verifies the bundle in `out`, gives it what only its patch needs, and brings its reply up to date. */
export async function verified(
  { out, patch, ...options }: RunOptions & { coverage?: boolean },
  vendor: Vendor,
): Promise<Verdict> {
  let verdict = await verifyBundle(out, options);
  // First an import, and then an answer.
  for (let round = 0; round < 2 && (await supplyForFix(verdict, vendor, { ...options, out })); round++)
    verdict = await verifyBundle(out, options);
  await writeSummary(out, verdict, options);
  return verdict;
}
