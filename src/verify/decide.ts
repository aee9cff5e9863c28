import { FORMAT_VERSION } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import type { PatchTarget } from '../bundle/manifest.ts';
import { describeUnscripted } from '../bundle/run-report.ts';
import type { Guard, Verdict, VerdictPreRun, VerdictResult, VerdictRun } from '../bundle/verdict.ts';
import { percent } from '../core/text.ts';
import { excusedIn, failingIn } from '../signature/command/unrelated.ts';
import { alignFrames, compareFailure, describeDifferences } from '../signature/compare.ts';
import type { Signature } from '../signature/failure.ts';
import type { ScenarioRun } from '../trials/scenario-runs.ts';
import { cleanRunsFor, countsOf, type FlakyPlan, figuresOf, MOST_OTHERS } from './flaky.ts';
import { type Judgement, oracleBefore } from './judge/judgement.ts';
import { timelineOf } from './timeline.ts';

/** All that a verification has found so far. A phase that has not run is absent. */
export interface Facts {
  bundle: string;
  runner: string;
  runs: number;
  reproOnly: boolean;
  staticProblems: string[];
  guards: Guard[];
  flaky?: FlakyPlan;
  signature?: Signature;
  golden?: Signature;
  patchTarget: PatchTarget | null;
  hasPatch: boolean;
  /** What the second phase runs in place of the bundle's own code or packages. */
  inPlace?: string;
  pre?: Phase;
  post?: Phase;
  judgement?: Judgement;
  bundleSha256: string | null;
  patchSha256: string | null;
  image: string | null;
  platform: string | null;
  infrastructure?: { message: string; hint?: string };
}

export interface Phase {
  runs: ScenarioRun[];
  control?: ScenarioRun;
  /** Why its image could not be built or started. */
  unbuildable?: string;
}

export interface Outcome {
  result: VerdictResult;
  reason: string;
}

const MOST_TESTS_NAMED = 200;

/** What a guard's failure means. Any other failed guard is a static problem already. */
const GUARD_RESULTS: Record<string, VerdictResult> = {
  fault_met: 'FAILED_PRE',
  never_ends: 'FAILED_PRE',
  needs_customer_code: 'FAILED_CONTROL',
  tests_ran: 'FAILED_POST',
  unrelated_tests: 'FAILED_POST',
  assertions_kept: 'FAILED_POST',
  tests_can_fail: 'FAILED_POST',
  silences_check: 'FAILED_POST',
  forged_summary: 'FAILED_POST',
  early_exit: 'FAILED_POST',
  detects_test: 'FAILED_POST',
  needs_patch_to_run: 'FAILED_CONTROL',
  change_coverage: 'FAILED_CHANGE_COVERAGE',
};

/** The verdict, from the facts alone. */
export function decide(facts: Facts): Verdict {
  const { signature, golden, pre, post, flaky, judgement, infrastructure } = facts;
  const outcome = outcomeOf(facts);
  if (!outcome) throw new Error('a verdict was asked for before every phase had run');
  const matching = signature && pre ? pre.runs.filter((run) => !mismatch(run, signature)) : [];
  const isSeenFlaky = flaky !== undefined && matching.length > 0;
  const preRuns = signature ? (pre?.runs ?? []).map((run, i) => preRun(run, i, signature, flaky && matching[0])) : [];
  const observed = isSeenFlaky ? matching : (pre?.runs.filter((run) => run.exit === 1 && run.failure) ?? []);
  const clean = post?.runs.every(passes) ? post.runs.length : undefined;
  const differs = (run: ScenarioRun): unknown =>
    (signature && mismatch(run, signature)) || (golden && goldenMismatch(run, golden));
  return {
    format_version: FORMAT_VERSION,
    bundle: facts.bundle,
    runner: facts.runner,
    runs_per_phase: facts.runs,
    static_problems: facts.staticProblems,
    comparator_version: signature?.comparator_version ?? null,
    patch_target: facts.patchTarget,
    ...(facts.inPlace && { in_place: facts.inPlace }),
    pre: preRuns,
    post: post?.runs.map(passingRun) ?? [],
    control: pre?.control
      ? { pre: passingRun(pre.control, 0), post: post?.control ? passingRun(post.control, 0) : null }
      : null,
    ...(flaky && signature && pre && { flaky: figuresOf(flaky, countsOf(pre.runs, signature), clean) }),
    ...outcome,
    reproduced: pre
      ? matching.length > 0 && (isSeenFlaky || matching.length === pre.runs.length) && outcome.result !== 'FAILED_PRE'
      : null,
    same_bug: observed.length > 0 ? !observed.some(differs) : null,
    fixed: post && !infrastructure ? outcome.result === 'VERIFIED' : null,
    oracle: judgement?.oracle ?? (observed[0] ? oracleBefore(observed[0], pre?.control !== undefined) : null),
    variations: judgement?.variations ?? [],
    ...(outcome.result === 'FAILED_UNPROVEN' && { unproven: judgement?.unproven }),
    guards: facts.guards,
    bundle_sha256: facts.bundleSha256,
    patch_sha256: facts.patchSha256,
    image: facts.image,
    platform: facts.platform,
    ...(infrastructure && { error: { kind: 'infrastructure' as const, ...infrastructure } }),
  };
}

/** Undefined while the facts so far hold and a phase has yet to run. */
export function outcomeOf(facts: Facts): Outcome | undefined {
  const { infrastructure, staticProblems, signature, pre, post } = facts;
  if (infrastructure) return { result: 'INFRA_ERROR', reason: infrastructure.message };
  if (staticProblems[0] !== undefined) return { result: 'FAILED_STATIC', reason: staticProblems[0] };
  if (!pre || !signature) return undefined;
  const before = judgeBefore(facts, pre, signature);
  if (before) return before;
  if (post) return judgeAfter(facts, post, pre, signature);
  const guarded = failedGuard(facts);
  if (guarded) return guarded;
  const reproduces = `The failure reproduced in ${tally(countsOf(pre.runs, signature).match, pre.runs.length)}`;
  if (facts.reproOnly) return { result: 'VERIFIED_REPRO_ONLY', reason: `${reproduces}. No fix was checked.` };
  if (facts.hasPatch) return undefined;
  const why =
    facts.patchTarget === 'server_contract'
      ? 'the bundle blames the server, which proves no fix'
      : 'the bundle has no patch';
  return { result: 'FAILED_NO_PATCH', reason: `${reproduces}, but ${why}.` };
}

export function exitCodeOf({ result }: Pick<Verdict, 'result'>): 0 | 1 | 2 {
  return result === 'INFRA_ERROR' ? 2 : result === 'VERIFIED' || result === 'VERIFIED_REPRO_ONLY' ? 0 : 1;
}

function judgeBefore(facts: Facts, pre: Phase, signature: Signature): Outcome | undefined {
  const { runs, golden, flaky } = facts;
  if (pre.unbuildable) return { result: 'FAILED_PRE', reason: pre.unbuildable };
  const matching = pre.runs.filter((run) => !mismatch(run, signature));
  const odd = pre.runs.filter((run) => mismatch(run, signature));
  const other = (flaky ? odd.find((run) => !passes(run)) : undefined) ?? odd[0];
  const ending = other ? mismatch(other, signature) : 'never ran';
  if (matching.length === 0) {
    const count = flaky ? ` The failure showed in none of ${pre.runs.length} runs.` : '';
    return { result: 'FAILED_PRE', reason: `Before the patch, the scenario ${ending}.${count}` };
  }
  const counts = countsOf(pre.runs, signature);
  const seen = `Before the patch, the failure reproduced in ${tally(matching.length, flaky ? pre.runs.length : runs)}.`;
  if (flaky ? counts.other >= MOST_OTHERS : matching.length < runs)
    return { result: 'FAILED_FLAKY', reason: `${seen} Another ${ending}.` };
  if (flaky && facts.hasPatch && !facts.reproOnly && cleanRunsFor(flaky, counts) > flaky.mostRuns) {
    const limit = `limits.flaky_runs in ${PATHS.manifest} allows ${flaky.mostRuns}`;
    return {
      result: 'FAILED_FLAKY',
      reason: `${seen} A fix needs ${cleanRunsFor(flaky, counts)} clean runs, and ${limit}.`,
    };
  }
  const different = golden && matching.map((run) => goldenMismatch(run, golden)).find(Boolean);
  if (different) return { result: 'FAILED_GOLDEN_MISMATCH', reason: `The scenario ${different}.` };
  if (pre.control && !passes(pre.control)) {
    const reason = `Against a healthy server the unpatched code ${pre.control.ending}, so the fault is not shown to be the cause.`;
    return { result: 'FAILED_CONTROL', reason };
  }
  return undefined;
}

function judgeAfter(facts: Facts, post: Phase, pre: Phase, signature: Signature): Outcome {
  const { flaky, inPlace } = facts;
  const counts = countsOf(pre.runs, signature);
  const runs = flaky ? cleanRunsFor(flaky, counts) : facts.runs;
  const after = inPlace ? `With ${inPlace}` : 'After the patch';
  if (post.unbuildable) return { result: 'FAILED_POST', reason: `${after}, ${post.unbuildable}` };
  const passed = post.runs.filter(passes).length;
  const ending = endingOf(post.runs.find((run) => !passes(run)));
  if (facts.judgement?.objection) return facts.judgement.objection;
  if (passed === 0) return { result: 'FAILED_POST', reason: `${after}, the scenario ${ending}.` };
  if (flaky && passed < runs)
    return { result: 'FAILED_POST', reason: `${after}, run ${passed + 1} of the ${runs} that must pass ${ending}.` };
  if (passed < runs) {
    return {
      result: 'FAILED_FLAKY',
      reason: `${after}, the scenario passed in ${tally(passed, runs)}. Another ${ending}.`,
    };
  }
  if (facts.pre?.control && !(post.control && passes(post.control))) {
    const reason = `Against a healthy server, the patched code ${endingOf(post.control)}.`;
    return { result: 'FAILED_CONTROL', reason };
  }
  const reason = `The failure reproduced in ${tally(counts.match, pre.runs.length)}, and with ${inPlace ?? 'the patch'} the scenario passed in ${tally(runs, runs)}.`;
  const left = flaky && figuresOf(flaky, counts, runs).rate_after_at_most;
  const doubt = left ? ` It may still happen, in up to ${percent(left)} of runs.` : '';
  return failedGuard(facts) ?? { result: 'VERIFIED', reason: reason + doubt };
}

/** An error that follows a request which the mock could not answer says more about the fixture than the patch. */
function endingOf(run: ScenarioRun | undefined): string {
  const last = run?.report?.requests.at(-1);
  if (last?.source !== 'unscripted') return run?.ending ?? 'never ran';
  const request = last.method === 'CONNECT' ? new URL(last.url).origin : `${last.method} ${last.url}`;
  return `asked for ${request}, which no route answers. If that is right, add one to ${PATHS.fixture}`;
}

function failedGuard({ guards }: Facts): Outcome | undefined {
  const failed = guards.find(({ status }) => status === 'failed');
  return failed && { result: GUARD_RESULTS[failed.name] ?? 'FAILED_STATIC', reason: `Not proven: ${failed.detail}.` };
}

/** How a run differs from the failure that the signature describes; undefined where it does not. */
export function mismatch(run: ScenarioRun, signature: Signature, name = 'the signature'): string | undefined {
  if (run.exit !== 1 || !run.failure) return run.ending;
  const comparison = compareFailure(signature, run.failure);
  if (comparison.matches) return undefined;
  // Docker refuses the fork, and does not say that it did.
  if (/^spawn\w* .*EAGAIN$|^can't start new thread$|^\[Errno 11\] Resource temporarily/.test(run.failure.message))
    return `${run.ending}, perhaps at its limit on processes and threads (--max-processes)`;
  return `failed, but not as ${name} says (${describeDifferences(comparison)})`;
}

/** A golden signature comes from another machine, where the app may have had another root. */
function goldenMismatch({ failure, ...run }: ScenarioRun, golden: Signature): string | undefined {
  const aligned = failure && { ...failure, frames: alignFrames(golden, failure.frames) };
  return mismatch({ ...run, failure: aligned }, golden, 'the golden signature');
}

export function passes({ exit, failure }: ScenarioRun): boolean {
  return exit === 0 && !failure;
}

/** `firstMatch` is that of a flaky bundle, where a pass is no fault. */
function preRun(run: ScenarioRun, index: number, signature: Signature, firstMatch?: ScenarioRun): VerdictPreRun {
  const differs = mismatch(run, signature);
  const reason = firstMatch && passes(run) ? undefined : differs;
  return { ...describeRun(run, index, reason, run === firstMatch), signature_match: differs === undefined };
}

function passingRun(run: ScenarioRun, index: number): VerdictRun {
  return describeRun(run, index, passes(run) ? undefined : run.ending);
}

function describeRun(
  { exit, durationMs, failure, report, command }: ScenarioRun,
  index: number,
  reason: string | undefined,
  isTelling = false,
): VerdictRun {
  const unscripted = [
    ...new Set(report?.requests.filter(({ source }) => source === 'unscripted').map(describeUnscripted)),
  ].slice(0, 10);
  const tests = command?.tests;
  const names = [...failingIn(tests), ...excusedIn(tests)];
  const failing = names.length > 0 && names.length <= MOST_TESTS_NAMED ? names : undefined;
  const failed = (tests?.failed ?? 0) + (tests?.excused?.tests.length ?? 0);
  return {
    run: index + 1,
    exit,
    duration_ms: durationMs,
    ...(reason !== undefined && { reason }),
    ...(failure && {
      observed: { ...failure, message: failure.message.slice(0, 2000), frames: failure.frames.slice(-50) },
    }),
    ...(tests && { tests: { passed: tests.passed, failed, skipped: tests.skipped, ...(failing && { failing }) } }),
    ...((index === 0 || isTelling || reason) && report?.requests.length ? { requests: timelineOf(report) } : {}),
    ...(unscripted.length > 0 && { unscripted }),
  };
}

function tally(count: number, runs: number): string {
  return `${count} of ${runs} ${runs === 1 ? 'run' : 'runs'}`;
}
