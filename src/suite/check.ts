import { readTreeUnfetched } from '../bundle/disk.ts';
import { type CaseResult, caseResult, type Effect, type FailOn, type SuiteReport } from '../bundle/suite-report.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, classify, type FaultcaseError } from '../core/errors.ts';
import { requireValid, step } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { restoreArchives } from '../ecosystem/restore.ts';
import { type InPlace, NotInvolved, Substitution } from '../pipeline/substitute/substitution.ts';
import { HANG } from '../signature/trace.ts';
import { defaultJobs, runTrials } from '../trials/trials.ts';
import type { Substitute } from '../verify/substitute.ts';
import { verifyWith } from '../verify/verify.ts';
import { bugsOf, effectOf } from './bugs.ts';
import { decideGate } from './gate.ts';
import { History } from './history.ts';
import { STORED_CHECKS } from './import/stored.ts';
import { type Judged, judgeInPlace, judgeStored } from './judge.ts';
import { departureOf } from './lint.ts';
import type { SuiteOptions } from './options.ts';
import { readBaseline } from './reports.ts';
import { withStates } from './states.ts';
import { type BrokenCase, type Case, Suite } from './store.ts';

export interface CheckOptions extends SuiteOptions, InPlace {
  /** An earlier report. */
  baseline?: string;
  failOn?: FailOn;
  shard?: { index: number; count: number };
  /** False leaves the history as it is. */
  write?: boolean;
}

type Checked = Judged & Pick<CaseResult, 'verdict'>;

interface Setting {
  substitution: Substitution | undefined;
  /** By its folder, why a case lacks an archive. */
  unfetched: Map<string, FaultcaseError>;
}

/** Checks the cases that the patterns name, or all of them. It changes nothing in the suite but its history. */
export async function checkSuite(patterns: string[], options: CheckOptions): Promise<SuiteReport> {
  requireValid(options);
  const { shard = null, jobs = defaultJobs(), signal } = options;
  const suite = await Suite.open(options.suite);
  const [baseline, history] = [
    await readBaseline(options.baseline, options),
    await History.read(suite.root, options.history),
  ];
  const all = await suite.cases(patterns);
  const mine = all.filter((_, at) => !shard || at % shard.count === shard.index - 1);
  return withScratch(async (scratch) => {
    const substitution = await Substitution.read(options, scratch, [
      options.unpacked?.file ?? suite.root,
      history.path,
    ]);
    const on = substitution?.description ?? null;
    const unfetched = await restoreArchives(
      mine.map(({ folder }) => folder),
      options,
    );
    const bugs = bugsOf(all);
    let done = 0;
    const trial = (each: Case | BrokenCase) => async (stop: AbortSignal) => {
      const inner = { ...options, signal: stop, jobs: Math.max(1, Math.floor(jobs / mine.length)) };
      const result = await checkCase(each, { substitution, unfetched }, inner);
      step(options, `${Math.min(++done, mine.length)} of ${mine.length}: ${each.id} ${result.status}`);
      return { ...result, ...bugs.get(each.id) };
    };
    const results = await runTrials({ trials: mine.map(trial), jobs, disturbed: mayBeDisturbed, signal });
    if (!shard) substitution?.noteUnused();
    const cases = await withStates(results, on, history, options);
    const present = new Set(await suite.ids());
    const isGone = (id: string): boolean => !present.has(id) && (shard?.index ?? 1) === 1;
    return decideGate({ on, shard, ids: all.map(({ id }) => id), cases }, { ...options, baseline }, isGone);
  });
}

async function checkCase(each: Case | BrokenCase, setting: Setting, options: CheckOptions): Promise<CaseResult> {
  const start = performance.now();
  const { key, kind, title, expect } = each.record ?? {};
  const judged = await judge(each, setting, options).catch((thrown): Checked => {
    options.signal?.throwIfAborted();
    if (thrown instanceof NotInvolved) return { status: 'skipped', reason: thrown.message };
    if (thrown instanceof ContentError) return { status: 'failed', reason: thrown.problems[0] as string };
    const { kind, message, hint } = classify(thrown);
    return { status: 'error', reason: message, error: { kind, message, hint } };
  });
  const effect = await effectOfBuild(each, judged, setting, options);
  const duration_ms = Math.round(performance.now() - start);
  return caseResult({ id: each.id, key, kind, title, expect, ...judged, effect, duration_ms });
}

async function judge(
  each: Case | BrokenCase,
  { substitution, unfetched }: Setting,
  options: CheckOptions,
): Promise<Checked> {
  if (!each.record) throw each.refusal ?? new ContentError(each.problem);
  const { folder, record } = each;
  if (unfetched.has(folder)) throw unfetched.get(folder);
  const files = await readTreeUnfetched(folder);
  const departure = await departureOf(record, files);
  if (record.kind !== 'bundle') {
    const judged = await STORED_CHECKS[record.kind](files);
    return judged.status !== 'failed' && departure ? { status: 'failed', reason: departure } : judged;
  }
  if (departure) return { status: 'failed', reason: departure };
  const substitute = substitution?.of({ withPatch: record.expect === 'patched', home: record.source });
  const verdict = await verifyCase(each, substitute, options);
  return { ...(substitute ? judgeInPlace : judgeStored)(record, verdict), verdict };
}

/** Null where `--with` does not bear on the case. */
async function effectOfBuild(
  each: Case | BrokenCase,
  checked: Checked,
  { substitution }: Setting,
  options: CheckOptions,
): Promise<Effect | null> {
  if (!options.with?.length || checked.status === 'skipped') return null;
  if (!each.record?.signature) return null;
  const effect = effectOf(each.record, checked);
  const { patch_target: target, bundle_sha256: hash = null } = checked.verdict ?? {};
  const isWorkedAround = target === 'customer_code' || target === 'code_and_pin';
  if (effect !== 'still_fixed' || !isWorkedAround || substitution?.replacedCodeOf(hash)) return effect;
  // The customer's own patch hides the bug, so only a run without it shows whether the build has fixed it.
  const bare = await verifyCase(each, substitution?.of({ withPatch: false }), options).catch((error) => {
    options.signal?.throwIfAborted();
    // Without its patch the case may not use the package at all.
    if (classify(error).kind === 'internal') throw error;
  });
  if (!bare || bare.error || bare.result === 'FAILED_UNPROVEN') return 'undecided';
  return bare.result === 'VERIFIED' ? 'fixed' : 'needs_patch';
}

function verifyCase(
  { folder, record }: Case,
  substitute: Substitute | undefined,
  options: CheckOptions,
): Promise<Verdict> {
  const onProgress: CheckOptions['onProgress'] = (event) => event.kind === 'notice' && options.onProgress?.(event);
  return verifyWith(folder, { ...options, runs: record.trials ?? options.runs, onProgress, write: false }, substitute);
}

/** A timeout or a hang may only mean that the other cases kept the machine busy. */
function mayBeDisturbed({ verdict, status, bug }: CaseResult): boolean {
  if (!verdict || (status === 'passed' && bug !== 'present')) return false;
  const runs = [...verdict.pre, ...verdict.post, verdict.control?.pre, verdict.control?.post];
  return runs.some((run) => run?.reason && (run.exit === null || run.observed?.exception_type === HANG));
}
