import { readTree } from '../../bundle/disk.ts';
import { evidenceSchema } from '../../bundle/evidence.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { withOwnPatch } from '../../bundle/patch.ts';
import { readManifest } from '../../bundle/read.ts';
import { mergeTrees, subtree, treeOf, underFolder } from '../../bundle/tree.ts';
import type { Verdict } from '../../bundle/verdict.ts';
import { formatJson } from '../../core/json.ts';
import { type ExecutionOptions, notice, step } from '../../core/options.ts';
import { authoringFor } from '../../ecosystem/authorings.ts';
import { openRunner } from '../../runner/open.ts';
import type { Reproduction } from '../reproduce/builtin.ts';
import { type Gain, gainRoutes } from '../fix/added-routes.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { describeInferred } from '../ticket/draft/routes.ts';
import { update } from './output.ts';

/** Gives the bundle in `out` the routes for want of which its patch failed. False where it is left as it was. */
export async function addMissingRoutes(
  out: string,
  verdict: Verdict,
  vendor: Vendor,
  options: ExecutionOptions,
): Promise<boolean> {
  const isOurs = verdict.guards.some(({ name, status }) => name === 'our_harness' && status === 'passed');
  if (!isOurs || verdict.result !== 'FAILED_POST' || !verdict.post.some(({ unscripted }) => unscripted)) return false;
  const bundle = await readTree(out);
  const manifest = await readManifest(bundle);
  const authoring = authoringFor(manifest.language);
  if (!authoring) return false;
  step(options, 'The patched code makes requests that no route answers. Working out healthy responses');
  const repro = subtree((await withOwnPatch(bundle)).tree, PATHS.repro);
  const runner = await openRunner(verdict.runner as ExecutionOptions['runner'] & string, options);
  const gain = await runner
    .prepare({ context: repro, manifest })
    .then((prepared) => gainRoutes({ repro, prepared, manifest, authoring }, vendor, options))
    .finally(() => runner.close());
  if (!gain) return false;

  const inferred = gain.routes.flatMap(describeInferred);
  for (const assumption of inferred) notice(options, `Inferred: ${assumption}`);
  const evidence = bundle.has(PATHS.evidence) ? await readVersioned(bundle, PATHS.evidence, evidenceSchema) : undefined;
  const noted = treeOf(
    evidence ? { [PATHS.evidence]: formatJson({ ...evidence, inferred: [...evidence.inferred, ...inferred] }) } : {},
  );
  await update(bundle, mergeTrees(bundle, underFolder(PATHS.repro, gain.files), noted), out);
  return true;
}

/** A draft and its reproduction with the routes that a pin needs. */
export function withGain(draft: Draft, reproduction: Reproduction, gain: Gain | undefined): [Draft, Reproduction] {
  if (!gain) return [draft, reproduction];
  for (const inferred of gain.routes.flatMap(describeInferred)) draft.ledger.infer(inferred);
  return [
    { ...draft, files: mergeTrees(draft.files, gain.files) },
    { ...reproduction, fixture: gain.fixture },
  ];
}
