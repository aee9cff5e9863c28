import { stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { snapshotTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import type { RunReport } from '../bundle/run-report.ts';
import { filterTree, hashTree } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { writeAtomically } from '../core/atomic.ts';
import { classify, codeOf, usageError } from '../core/errors.ts';
import { formatJson } from '../core/json.ts';
import { type ExecutionOptions, notice, requireValid, step } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { plural } from '../core/text.ts';
import { openRunner } from '../runner/open.ts';
import { decide, type Facts, outcomeOf, type Phase } from './decide.ts';
import { Findings } from './findings.ts';
import { type Fix, inspectFix } from './fix.ts';
import { type Bundle, inspectBundle } from './inspect.ts';
import { phaseRunner, type RunPhase } from './phases.ts';
import { faultGuard, weakOracleGuards } from './run-guards.ts';

const DEFAULT_RUNS = 3;

export interface VerifyOptions extends ExecutionOptions {
  /** False leaves `fix/verification.json` as it is. */
  write?: boolean;
}

/**
 * Checks a bundle, runs it before and after its patch, and resolves to the verdict. An infrastructure error
 * is a verdict too, `INFRA_ERROR`. It rejects with a `FaultcaseError` only for wrong usage or a bug of ours.
 */
export async function verifyBundle(folder: string, options: VerifyOptions = {}): Promise<Verdict> {
  requireValid(options);
  await requireFolder(folder);
  const findings = new Findings();
  const facts: Facts = {
    bundle: basename(resolve(folder)),
    runner: options.runner ?? 'docker',
    runs: options.runs ?? DEFAULT_RUNS,
    reproOnly: options.reproOnly ?? false,
    staticProblems: findings.problems,
    guards: findings.guards,
    patchTarget: null,
    hasPatch: false,
    bundleSha256: null,
    patchSha256: null,
    image: null,
    platform: null,
  };
  try {
    await withScratch((scratch) => gather(folder, scratch, facts, findings, options));
  } catch (thrown) {
    options.signal?.throwIfAborted();
    const error = classify(thrown);
    if (error.kind !== 'infrastructure') throw error;
    facts.infrastructure = { message: error.message, hint: error.hint };
  }
  options.signal?.throwIfAborted();
  const verdict = decide(facts);
  // With no snapshot, fix/ might be a link that leads anywhere.
  if (options.write !== false && !facts.infrastructure && facts.bundleSha256) await save(folder, verdict, options);
  return verdict;
}

async function gather(
  folder: string,
  scratch: string,
  facts: Facts,
  findings: Findings,
  options: VerifyOptions,
): Promise<void> {
  step(options, 'Checking the bundle');
  const tree = await findings.read(() => snapshotTree(folder, scratch));
  if (!tree) return;
  facts.bundleSha256 = hashTree(filterTree(tree, (path) => path === PATHS.manifest || path.startsWith(PATHS.repro)));
  const bundle = await inspectBundle(tree, findings);
  if (!bundle) return;
  const fix: Fix = facts.reproOnly ? { target: null, sha256: null } : await inspectFix(bundle, undefined, findings);
  Object.assign(facts, {
    bundle: bundle.manifest.id,
    signature: bundle.signature,
    patchTarget: fix.target,
    patchSha256: fix.sha256,
    hasPatch: fix.applied !== undefined,
  } satisfies Partial<Facts>);
  if (outcomeOf(facts)) return;

  const runner = await openRunner(options.runner ?? 'docker', options);
  facts.runner = runner.name;
  try {
    await runPhases(phaseRunner(runner, bundle, options), bundle, fix, facts, options);
  } finally {
    await runner.close();
  }
}

async function runPhases(
  run: RunPhase,
  bundle: Bundle,
  { applied }: Fix,
  facts: Facts,
  options: VerifyOptions,
): Promise<void> {
  const plan = { count: facts.runs, control: bundle.manifest.control };
  const described = `${plural(plan.count, 'run')}${plan.control ? ' and the control' : ''}, on the ${facts.runner} runner`;
  step(options, `Before the patch: ${described}`);
  const { image = null, platform = null, ...pre } = await run({ ...plan, tree: bundle.tree });
  Object.assign(facts, { pre, image, platform });
  facts.guards.push(faultGuard(bundle.fixture, reportsOf(pre)));
  if (outcomeOf(facts) || !applied) return;

  step(options, `After the patch: ${described}`);
  facts.post = await run({ ...plan, tree: applied.tree });
  if (outcomeOf(facts)?.result !== 'VERIFIED') return;
  facts.guards.push(...weakOracleGuards(applied, reportsOf(pre), reportsOf(facts.post)));
}

function reportsOf({ runs }: Phase): RunReport[] {
  return runs.flatMap(({ report }) => report ?? []);
}

async function requireFolder(folder: string): Promise<void> {
  const has = (path: string): Promise<boolean> =>
    stat(join(folder, path)).then(
      () => true,
      (error) => codeOf(error) === 'EACCES',
    );
  if ((await has(PATHS.manifest)) || (await has(PATHS.repro))) return;
  const hint = 'Give the folder that `faultcase run` wrote.';
  if (await has(PATHS.refusal))
    throw usageError(`${folder} holds a refusal and no bundle.`, `See ${join(folder, PATHS.refusal)}.`);
  throw usageError(
    (await has('.'))
      ? `${folder} is not a bundle: it has neither ${PATHS.manifest} nor ${PATHS.repro}.`
      : `${folder} does not exist.`,
    hint,
  );
}

/** A bundle on a read-only disk still gets its verdict. */
async function save(folder: string, verdict: Verdict, options: VerifyOptions): Promise<void> {
  try {
    await writeAtomically(join(folder, PATHS.verification), formatJson(verdict));
  } catch (error) {
    notice(options, `The verdict was not saved to ${PATHS.verification} (${codeOf(error) ?? 'it cannot be written'}).`);
  }
}
