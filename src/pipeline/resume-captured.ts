import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { readTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import { manifestSchema } from '../bundle/manifest.ts';
import { readManifest } from '../bundle/read.ts';
import { changedPaths, filterTree, mergeTrees, subtree, treeOf } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { usageError } from '../core/errors.ts';
import type { GivenFile } from '../core/given-file.ts';
import { formatJson, tryParseJson } from '../core/json.ts';
import { isSecretName } from '../scrub/around.ts';
import { verifyBundle } from '../verify/verify.ts';
import { addChange, isLock } from './capture/fix.ts';
import { applyGiven } from './capture/given-patch.ts';
import { packagesOf } from './capture/language.ts';
import { unrelatedIn } from './capture/retry/unrelated.ts';
import { coverNewHosts } from './emit/certificates.ts';
import { update } from './emit/output.ts';
import { noteScrubbed, scrubberFor, scrubFix, warnOfLeaks } from './emit/secrets.ts';
import type { RunOptions, RunResult } from './run-options.ts';

export async function isCaptured(out: string): Promise<boolean> {
  const text = await readFile(join(out, PATHS.manifest), 'utf8').catch(() => '');
  return tryParseJson(text.replace(/^\ufeff/, ''), manifestSchema)?.observe === 'output';
}

/** Verifies a captured bundle as the user has left it, with a new fix if one is given. */
export async function resumeCaptured(
  patch: GivenFile | undefined,
  { out, ...options }: RunOptions,
): Promise<RunResult> {
  const { adapter = 'builtin' } = options;
  if (adapter !== 'builtin')
    throw usageError(`--adapter ${adapter} cannot work on a captured command.`, 'Give the fix with --patch.');
  const bundle = await readTree(out);
  const manifest = await readManifest(bundle);
  const packages = packagesOf(manifest.language);
  let fixed = packages ? await coverNewHosts(bundle) : bundle;
  if (patch) {
    const scrubber = await scrubberFor(bundle, patch, options);
    const before = subtree(bundle, PATHS.app);
    const isLeftOut = (path: string): boolean => isLock(path, packages) || isSecretName(path);
    const patched = await applyGiven(scrubFix(patch, scrubber), before, '', isLeftOut);
    const app = filterTree(patched, (path) => before.has(path) || !isSecretName(path));
    noteScrubbed(scrubber, options);
    const changed = changedPaths(before, app).findLast((path) =>
      packages?.authoring.manifestName.test(posix.basename(path)),
    );
    const folder = changed?.replace(/\/?[^/]*$/, '') ?? '';
    fixed = await addChange(
      fixed,
      { name: patch.name, raw: [before, app], app, folder, isChecked: true },
      packages,
      options,
    );
    await warnOfLeaks(fixed, scrubber, options);
  }
  await update(bundle, fixed, out);
  const verify = (): Promise<Verdict> =>
    verifyBundle(out, { ...options, runner: options.runner ?? 'auto', patch: undefined });
  let verdict = await verify();
  const unrelated = manifest.unrelated_tests
    ? undefined
    : await unrelatedIn(verdict, subtree(fixed, PATHS.app), options);
  if (unrelated) {
    const listed = treeOf({ [PATHS.manifest]: formatJson({ ...manifest, unrelated_tests: unrelated }) });
    await update(fixed, mergeTrees(fixed, listed), out);
    verdict = await verify();
  }
  return { outcome: 'bundle', out, verdict, captured: true };
}
