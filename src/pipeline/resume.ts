import { brokenCitations } from '../bundle/citations.ts';
import { readTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import type { Manifest } from '../bundle/manifest.ts';
import { readManifest } from '../bundle/read.ts';
import type { Tree } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, usageError } from '../core/errors.ts';
import type { GivenFile } from '../core/given-file.ts';
import type { ExecutionOptions } from '../core/options.ts';
import type { Authoring } from '../ecosystem/authoring.ts';
import { authoringFor } from '../ecosystem/authorings.ts';
import { verifyBundle } from '../verify/verify.ts';
import { coverNewHosts } from './emit/certificates.ts';
import { addFix, type GivenFix } from './emit/fix.ts';
import { addMissingRoutes } from './emit/gained.ts';
import { update } from './emit/output.ts';
import { writeReply } from './emit/reply.ts';
import { noteScrubbed, scrubberFor, scrubFix, warnOfLeaks } from './emit/secrets.ts';
import { readVendor, type Vendor } from './reproduce/baseline/vendor.ts';
import type { RunOptions } from './run-options.ts';

/** Verifies the bundle in `options.out` as the user has left it, with a new fix if one is given. */
export async function resumeBundle(patch: GivenFile | undefined, options: RunOptions): Promise<Verdict> {
  const bundle = await readTree(options.out);
  ContentError.throwIfAny(await brokenCitations(bundle));
  const scrubber = await scrubberFor(bundle, patch, options);
  const fix = patch && scrubFix(patch, scrubber);
  const vendor = await readVendor(options, scrubber);
  noteScrubbed(scrubber, options);
  const fixed = await withFix(await coverNewHosts(bundle), await readManifest(bundle), fix, options);
  await warnOfLeaks(fixed, scrubber, options);
  await update(bundle, fixed, options.out);
  return verified({ ...options, runner: options.runner ?? 'auto' }, vendor);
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

/** Verifies the bundle in `out`, gives it any routes that only its patch needs, and brings its reply up to date. */
export async function verified(
  { out, patch, ...options }: RunOptions & { coverage?: boolean },
  vendor: Vendor,
): Promise<Verdict> {
  let verdict = await verifyBundle(out, options);
  if (await addMissingRoutes(out, verdict, vendor, options)) verdict = await verifyBundle(out, options);
  await writeReply(out, verdict, options);
  return verdict;
}
