import type { Manifest } from '../bundle/manifest.ts';
import { type RunReport, runReportSchema } from '../bundle/run-report.ts';
import type { Tree } from '../bundle/tree.ts';
import { infrastructureError } from '../core/errors.ts';
import { tryParseJson } from '../core/json.ts';
import { DEFAULT_RUN_LIMITS, formatBytes, GB, MB, type RunLimits } from '../core/limits.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { excerpt, gist, lastLines } from '../core/text.ts';
import type { Limit, Prepared, RunRecord } from '../runner/runner.ts';
import { compareFailure } from '../signature/compare.ts';
import { type Failure, failureSchema, type Signature } from '../signature/failure.ts';
import { type CommandRun, commandReader } from './command-runs.ts';
import { repeat } from './repeat.ts';
import { defaultJobs, runTrials, type Share } from './trials.ts';

// A stranger's bundle may ask for this much. Only the user may ask for more.
const CEILING = { timeoutMs: 30 * 60_000, memoryBytes: 4 * GB };
const SERVICE_ERROR = /^\[faultcase\] the harness broke: ServiceError: (.*)/m;

/** One run of a scenario, with its result files read. */
export interface ScenarioRun {
  exit: number | null;
  stopped?: Limit;
  durationMs: number;
  failure?: Failure;
  report?: RunReport;
  /** In place of a report, where the failure is read from the output. */
  command?: CommandRun;
  /** How it ended, in words. */
  ending: string;
  /** All that it printed, where the plan asks to keep that. */
  output?: { stdout: string; stderr: string };
}

/** Gives a function that takes each run of a series in turn, and says whether it is the last. */
export type Until = () => (run: ScenarioRun) => boolean;

export interface RunPlan {
  limits: RunLimits;
  overlay?: Tree;
  keepOutput?: boolean;
  /** The failure that is looked for. */
  signature?: Signature;
}

export function limitsFor({ limits }: Pick<Manifest, 'limits'>, options: ExecutionOptions): RunLimits {
  const asked = (value: number | undefined, unit: number, ceiling: number): number | undefined =>
    value && Math.min(value * unit, ceiling);
  return {
    timeoutMs:
      options.timeoutMs ?? asked(limits.timeout_seconds, 1000, CEILING.timeoutMs) ?? DEFAULT_RUN_LIMITS.timeoutMs,
    memoryBytes:
      options.maxMemoryBytes ?? asked(limits.memory_mb, MB, CEILING.memoryBytes) ?? DEFAULT_RUN_LIMITS.memoryBytes,
    processes: options.maxProcesses ?? DEFAULT_RUN_LIMITS.processes,
    outputBytes: options.maxOutputBytes ?? DEFAULT_RUN_LIMITS.outputBytes,
  };
}

/** Runs the scenario `count` times, or `until` there are enough, and then the control once where asked. */
export async function runScenario(
  prepared: Prepared,
  plan: RunPlan & { count: number; control?: boolean; until?: Until; share?: Share },
  options: ExecutionOptions,
): Promise<ScenarioRun[]> {
  const { count, control, until, share } = plan;
  const { jobs = defaultJobs(), signal } = options;
  const runOnce = await scenarioRunner(prepared, plan);
  const series = until ? await runUntil((stop) => runOnce(stop), until, { count, jobs, signal }) : [];
  const kinds: boolean[] = [...Array(until ? 0 : count).fill(false), ...(control ? [true] : [])];
  const trials = kinds.map((isControl) => (stop: AbortSignal) => runOnce(stop, isControl));
  return [...series, ...(await runTrials({ trials, disturbed, areAlike: true, jobs, share, signal }))];
}

/** One run in place of another would bias the count, so a series that may have been disturbed starts again, alone. */
async function runUntil(
  attempt: (signal: AbortSignal) => Promise<ScenarioRun>,
  until: Until,
  plan: { count: number; jobs: number; signal?: AbortSignal },
): Promise<ScenarioRun[]> {
  const [runs, isEnough] = [[] as ScenarioRun[], until()];
  const onResult = (run: ScenarioRun): boolean => {
    runs.push(run);
    return isEnough(run);
  };
  await repeat({ ...plan, attempt, onResult });
  const last = runs.at(-1);
  return plan.jobs > 1 && last && disturbed(last) ? runUntil(attempt, until, { ...plan, jobs: 1 }) : runs;
}

export function matches({ exit, failure }: ScenarioRun, signature: Signature): boolean {
  return exit === 1 && failure !== undefined && compareFailure(signature, failure).matches;
}

function disturbed({ stopped, failure }: ScenarioRun): boolean {
  return stopped === 'timeout' || failure?.exception_type === 'faultcase.Hang';
}

/** Gives a function that runs the scenario, or its control, once. */
export async function scenarioRunner(
  prepared: Prepared,
  { limits, overlay, keepOutput, signature }: RunPlan,
): Promise<(signal: AbortSignal, control?: boolean) => Promise<ScenarioRun>> {
  const readOutput = prepared.job.manifest.observe === 'output' ? await commandReader(prepared.job) : undefined;
  const runs = new WeakMap<RunRecord, ScenarioRun>();
  const read = (record: RunRecord): ScenarioRun => {
    if (!runs.has(record)) runs.set(record, readRun(record, limits, readOutput?.(record)));
    return runs.get(record) as ScenarioRun;
  };
  // A bare exit or a missing result could have any cause.
  const isTelling = signature !== undefined && !signature.exception_type.startsWith('faultcase.');
  const isExpected = (record: RunRecord): boolean =>
    isTelling && read(record).report !== undefined && matches(read(record), signature);
  return async (signal, control) => {
    const record = await prepared.run({
      limits,
      control,
      overlay,
      tailOnly: !keepOutput && !readOutput,
      isExpected,
      signal,
    });
    const { stdout, stderr, exit, stopped } = record;
    const unserved = exit === 2 && !stopped ? SERVICE_ERROR.exec(stderr)?.[1] : undefined;
    if (unserved)
      throw infrastructureError(unserved, 'Check the service in case.yaml, and its image in repro/Dockerfile.');
    return { ...read(record), ...(keepOutput && { output: { stdout, stderr } }) };
  };
}

function readRun(record: RunRecord, limits: RunLimits, command: CommandRun | undefined): ScenarioRun {
  const { exit, stopped, durationMs } = record;
  if (command) {
    // Where its output was judged, the stop is not how it ended.
    const judged = { exit: command.exit, stopped: command.failure ? undefined : stopped };
    const ending = describeEnding({ ...record, ...judged }, command.failure, limits);
    return { ...judged, durationMs, failure: command.failure, command, ending };
  }
  const failure = tryParseJson(record.observed, failureSchema);
  const report = tryParseJson(record.report, runReportSchema);
  return { exit, stopped, durationMs, failure, report, ending: describeEnding(record, failure, limits) };
}

function describeEnding(
  { exit, stopped, stderr, observed }: RunRecord,
  failure: Failure | undefined,
  limits: RunLimits,
): string {
  const printed =
    stderr.trim() &&
    `: ${excerpt(/^.*(Error|harness broke).*$/m.exec(lastLines(stderr, 30))?.[0] ?? lastLines(stderr, 1))}`;
  if (stopped) return describeStop(stopped, limits);
  if (exit !== 0 && exit !== 1) return `exited ${exit}, which is neither a pass nor a failure${printed}`;
  if (failure) return `failed with ${failure.exception_type}: ${gist(failure.message)}`;
  if (exit === 0) return 'passed';
  return `exited 1 ${observed === undefined ? 'without writing' : 'and wrote something that is not'} a failure to $FAULTCASE_OBSERVED${printed}`;
}

export function describeStop(stopped: Limit, limits: RunLimits): string {
  return {
    timeout: `was stopped after ${limits.timeoutMs / 1000} s (--timeout)`,
    memory: `ran out of its ${formatBytes(limits.memoryBytes)} of memory (--max-memory)`,
    output: `printed more than ${formatBytes(limits.outputBytes)} (--max-output)`,
    processes: `started more than ${limits.processes} processes and threads (--max-processes)`,
  }[stopped];
}

/** By the program's own clock, which counts the idle time that was skipped. */
export function elapsedMs({ durationMs, report }: ScenarioRun): number {
  return durationMs + (report?.idle_ms ?? 0);
}
