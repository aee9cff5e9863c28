import { existsSync } from 'node:fs';
import { archiveAt } from '../../../bundle/archive/open.ts';
import { PATHS } from '../../../bundle/layout.ts';
import { withLease } from '../../../bundle/lease.ts';
import { hashBundle } from '../../../bundle/read.ts';
import { filterTree, mergeTrees, readText, type Tree, treeOf } from '../../../bundle/tree.ts';
import type { Verdict } from '../../../bundle/verdict.ts';
import { usageError } from '../../../core/errors.ts';
import { formatJson } from '../../../core/json.ts';
import { publish } from '../../../pipeline/emit/output.ts';
import type { Runner } from '../../../runner/runner.ts';
import { inspectAuthorship } from '../../../verify/author-guards.ts';
import { Findings } from '../../../verify/findings.ts';
import { inspectFix } from '../../../verify/fix.ts';
import type { Bundle } from '../../../verify/inspect.ts';
import { verifyTree } from '../../../verify/verify.ts';
import { withSubject } from '../../replay/subject.ts';
import { requireOutput } from '../output.ts';
import type { Minimization, MinimizeOptions } from '../result.ts';
import { searchAndWrite } from '../search.ts';
import { jsonBodies } from './bodies.ts';
import { annotated, bytesOf, sizesOf } from './describe.ts';
import { findingOf, isAsGood, quickVerdict } from './judge.ts';
import { examineOriginal, WITHOUT_FIX } from './original.ts';
import { bundlePasses } from './passes.ts';
import { reusing } from './reuse.ts';

/** Shrinks a bundle while it verifies as it did, and writes the result as a new folder. */
export async function minimizeBundle(given: string, options: MinimizeOptions): Promise<Minimization> {
  const source = archiveAt(given)?.file ?? given;
  if (existsSync(source)) await requireOutput(options, source, 'bundle');
  const result = await withSubject(given, options, ({ bundle, runner }) => {
    if (!bundle.classic) return shrinkBundle(options.reproOnly ? withoutFix(bundle) : bundle, runner, options);
    const why = 'its own code reads its fixture, and each candidate would install from the network';
    throw usageError(`${given} is a classic bundle, which cannot be shrunk: ${why}.`, 'Make one with `faultcase run`.');
  });
  return 'done' in result ? result.done : { outcome: 'not_verified', reason: result.problems.join('\n') };
}

function withoutFix(bundle: Bundle): Bundle {
  return { ...bundle, tree: filterTree(bundle.tree, (path) => !path.startsWith('fix/') && path !== PATHS.reply) };
}

async function shrinkBundle(bundle: Bundle, runner: Runner, given: MinimizeOptions): Promise<Minimization> {
  const findings = new Findings();
  const { applied } = await inspectFix(bundle, undefined, findings);
  if (findings.problems.length > 0)
    return { outcome: 'not_verified', reason: findings.problems.join('\n'), hint: WITHOUT_FIX };
  const options = { ...given, reproOnly: !applied };
  const shared = reusing(runner, (await inspectAuthorship(bundle)).hasOurImage);
  const original = await examineOriginal(bundle, shared, options);
  if ('outcome' in original) return original;

  const { verdict: standard, runs, jobs, timeoutMs, failure, baseline } = original;
  let last = standard;
  const found = await searchAndWrite<Tree, Verdict>(
    {
      original: bundle.tree,
      passes: bundlePasses(bundle, applied),
      keyOf: hashBundle,
      bytesOf,
      sizesOf: (tree) => sizesOf(tree, bundle),
      jsonOf: async (tree) => (bundle.fixture ? jsonBodies(await readText(tree, PATHS.fixture)) : []),
      jobs,
      judge: async (tree, signal) =>
        findingOf(await quickVerdict(tree, shared, runs, { ...options, timeoutMs, signal }), standard),
      async check(tree) {
        // As `verify` would: on an image of its own, and with every run.
        last = await verifyTree(tree, runner, { ...options, runs: undefined });
        return isAsGood(last, standard) ? last : undefined;
      },
      async write(tree, verdict) {
        const saved = treeOf(verdict ? { [PATHS.verification]: formatJson(verdict) } : {});
        const whole = mergeTrees(await annotated(tree, tree !== bundle.tree), saved);
        await withLease(given.out, given, () => publish(whole, given.out, given.force === true));
      },
    },
    options,
  );
  if (!found)
    return { outcome: 'not_verified', reason: `Not even the original verifies again. ${last.reason}`, baseline };
  const { summary, check: verdict, unfit } = found;
  return {
    outcome: 'minimized',
    format: 'bundle',
    failure,
    ...summary,
    runs_per_candidate: runs,
    baseline,
    check: { trials: verdict.pre.length, matches: verdict.pre.filter((run) => run.signature_match).length },
    kept_for_verdict: unfit,
    verdict,
  };
}
