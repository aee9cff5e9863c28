import { mergeTrees, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { excerpt } from '../../core/text.ts';
import type { Release } from '../../ecosystem/authoring.ts';
import type { Prepared, Runner } from '../../runner/runner.ts';
import type { Signature } from '../../signature/failure.ts';
import { limitsFor, matches, runScenario, type ScenarioRun } from '../../trials/scenario-runs.ts';
import { passes } from '../../verify/decide.ts';
import type { Vendor } from '../reproduce/baseline/vendor.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import { assemble, type Draft } from '../ticket/draft/draft.ts';
import { type Gain, gainRoutes } from './added-routes.ts';
import { reasonToDoubt } from './hiding.ts';
import type { Candidate } from './order.ts';
import { reportedRefusal } from './server-fault.ts';

export interface Bench {
  draft: Draft;
  reproduction: Reproduction;
  locked: Release[];
  runtimeVersion: string;
  runner: Runner;
  vendor: Vendor;
  options: ExecutionOptions;
}

export interface Outcome {
  /**
   * `doubted` is a pass that may only hide the failure. `unanswered` ended on a request that the fixture lacks.
   * `unchanged` failed as the customer's version does, and `failed` in some other way.
   */
  result: 'passed' | 'doubted' | 'unanswered' | 'unchanged' | 'failed';
  /** What the code did, in words. */
  ending: string;
  /** The routes that it needed in order to pass. */
  gain?: Gain;
  /** The error with which it reports the server's refusal, and which the scenario must then allow. */
  reported?: string;
}

/** Runs the scenario, and then its control, with one version changed. */
export async function tryPin(bench: Bench, { name, version }: Candidate): Promise<Outcome> {
  const { draft, reproduction, options } = bench;
  const { authoring, failure } = draft.evidence;
  const failed = (ending: string): Outcome => ({ result: 'failed', ending });
  try {
    const lock = await authoring.relock(draft.files, { [name]: version }, options);
    const unfit = await unfitForRuntime(bench, lock);
    if (unfit) return failed(`was not run: ${unfit.name} ${unfit.version} needs a runtime of ${unfit.runtimes}`);
    const { repro, prepared: built } = await prepare(bench, mergeTrees(draft.files, lock));
    let prepared = built;
    let { run, stderr } = await runOnce(bench, prepared, false);
    const isUnanswered = run.report?.requests.some(({ source }) => source === 'unscripted');
    const gain = isUnanswered
      ? await gainRoutes({ repro, prepared, manifest: draft.manifest, authoring }, bench.vendor, options)
      : undefined;
    if (gain) {
      prepared = { ...built, run: (request) => built.run({ ...request, overlay: gain.files }) };
      ({ run, stderr } = await runOnce(bench, prepared, false));
    }
    const nature = authoring.natureOf(failure);
    if (isUnchanged(run, reproduction.signature)) return { result: 'unchanged', ending: run.ending };
    const reported = run.report && run.failure && reportedRefusal(run.report, run.failure.message, nature);
    if (reported) {
      prepared = tolerating(bench, built, reported, gain);
      ({ run, stderr } = await runOnce(bench, prepared, false));
    }
    if (!passes(run) || !run.report) return missOf(run);
    const servesNull = /\bnull\b/.test(JSON.stringify(reproduction.fixture.routes));
    const [innermost] = failure.frames.slice(-1);
    const crashedInPackage =
      reproduction.report.logged.length === 0 && innermost && authoring.ownerOf(innermost).kind === 'library';
    const seen = { before: reproduction.report, after: run.report, stderr, servesNull, crashedInPackage };
    const doubt = !reported && reasonToDoubt({ ...seen, nature, message: failure.message });
    if (doubt) return { result: 'doubted', ending: `ended with no error, but ${doubt}` };
    const ending = reported ? "reported the server's refusal and passed" : 'passed';
    if (!reproduction.fixture.control) return { result: 'passed', ending, gain, reported };
    const control = (await runOnce(bench, prepared, true)).run;
    return passes(control)
      ? { result: 'passed', ending: `${ending}, and so did the control`, gain, reported }
      : failed(`passed, but against a healthy server it ${missOf(control).ending}`);
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    return failed(`was not run: ${excerpt(error.message)}`);
  }
}

/** Frames move from one version to the next, so they are not compared. */
function isUnchanged(run: ScenarioRun, signature: Signature): boolean {
  return matches(run, { ...signature, top_frames: [] });
}

function tolerating({ draft, reproduction }: Bench, built: Prepared, error: string, gain: Gain | undefined): Prepared {
  const { ecosystem, renderTest } = draft.evidence.authoring;
  const { scenario } = reproduction;
  const test = renderTest({ ...scenario, tolerate: [...scenario.tolerate, error] });
  const overlay = mergeTrees(gain?.files ?? new Map(), treeOf({ [ecosystem.testFile]: test }));
  return { ...built, run: (request) => built.run({ ...request, overlay }) };
}

/** A release that suits the runtime may still bring in one that does not. */
async function unfitForRuntime({ draft, locked, runtimeVersion }: Bench, lock: Tree): Promise<Release | undefined> {
  const { lockedPackages, admits } = draft.evidence.authoring;
  const isNew = ({ name, version }: Release): boolean =>
    !locked.some((each) => each.name === name && each.version === version);
  const releases = await lockedPackages(mergeTrees(draft.files, lock));
  return releases.find((each) => each.runtimes && isNew(each) && !admits(each.runtimes, runtimeVersion));
}

async function prepare(
  { draft, reproduction, runner }: Bench,
  files: Tree,
): Promise<{ repro: Tree; prepared: Prepared }> {
  const repro = assemble({ ...draft, files }, reproduction.scenario, reproduction.fixture);
  return { repro, prepared: await runner.prepare({ context: repro, manifest: draft.manifest, draft: true }) };
}

async function runOnce(
  { draft, options }: Bench,
  prepared: Prepared,
  control: boolean,
): Promise<{ run: ScenarioRun; stderr: string }> {
  // A run's report leaves out its warnings.
  const plan = { count: control ? 0 : 1, control, limits: limitsFor(draft.manifest, options), keepOutput: true };
  const [run] = (await runScenario(prepared, plan, options)) as [ScenarioRun];
  return { run, stderr: run.output?.stderr ?? '' };
}

function missOf({ report, ending }: ScenarioRun): Outcome {
  const last = report?.requests.at(-1);
  if (last?.source !== 'unscripted') return { result: 'failed', ending };
  const request = last.method === 'CONNECT' ? new URL(last.url).origin : `${last.method} ${last.url}`;
  return { result: 'unanswered', ending: `went on to ask for ${request}, which no route answers` };
}
