import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { isMeasurement, type Measurement, type Planned } from '../../bundle/measurement.ts';
import { inputsIn } from '../../bundle/overwrite.ts';
import { usageError } from '../../core/errors.ts';
import { notice, requireValid, step } from '../../core/options.ts';
import { plural } from '../../core/text.ts';
import { requireReplaceable } from '../../pipeline/emit/output.ts';
import { secretsAround } from '../../scrub/around.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { HANG } from '../../signature/trace.ts';
import { repeat } from '../../trials/repeat.ts';
import { cleanRunsNeeded } from '../../trials/statistics.ts';
import { Census, outcomeOf, type Trial } from '../../trials/trial.ts';
import { defaultJobs } from '../../trials/trials.ts';
import { bundleAttempt } from '../../verify/phases.ts';
import { type ReplayOptions, withSubject } from '../replay/subject.ts';
import { questionOf, type Tested } from '../tested.ts';
import { Evidence, readSaved, type Saved } from './evidence.ts';
import { combinationsOf, type HostOptions, onHost, type Repeatable } from './on-host.ts';
import { replacingMeasurement } from './replace.ts';
import { summarise, targetOf } from './summary.ts';

const RUNS = { byDefault: 20, mostByDefault: 1000 };
const PROGRESS_MS = 3000;

export interface MeasureOptions extends HostOptions, ReplayOptions {
  /** The folder for the evidence. */
  out?: string;
  force?: boolean;
  /** The folder of an earlier measurement, whose failure is the one in question. */
  baseline?: string;
  /** Stop once the failure has shown this often. */
  maxMatches?: number;
}

export type Measured = { problems: string[] } | { done: Measurement; out: string };

/** Runs a bundle or a command many times, and keeps each trial. After an interrupt it resolves to what it had. */
export async function measure(tested: Tested, options: MeasureOptions): Promise<Measured> {
  requireValid(options);
  const asked = await questionOf(tested, options);
  const { bundle = null, command = null } = tested;
  const baseline = options.baseline === undefined ? undefined : await readSaved(options.baseline);
  if (baseline && Boolean(baseline.planned.bundle) !== Boolean(bundle))
    throw usageError(`${baseline.folder} measured a ${bundle ? 'command' : 'bundle'}, so it cannot be the baseline.`);
  const isAsked = Object.values(asked).some(Boolean);
  if (baseline && isAsked && JSON.stringify(asked) !== JSON.stringify(baseline.planned.question))
    throw usageError(
      `${baseline.folder} says otherwise what the failure is.`,
      'Leave the predicates out, and its own apply.',
    );
  const question = baseline?.planned.question ?? asked;
  const { out = join('.faultcase', 'measurements', nameForNow()) } = options;
  const inputs = [...(bundle ? [bundle] : []), ...inputsIn(options)];
  await requireReplaceable(out, inputs, options.force ?? false, isMeasurement);
  const plan = {
    format_version: FORMAT_VERSION,
    bundle,
    command,
    question,
    ...fromBaseline(baseline, options),
  } as const;
  const run = (repeatable: Repeatable, runner: string | null, jobs: number): Promise<Measurement> =>
    replacingMeasurement(out, options, async (folder) => {
      const planned = { ...plan, runner, jobs: options.jobs ?? jobs, status: 'interrupted' } as const;
      return runTrials(
        repeatable,
        await Evidence.start(folder, planned, await scrubberFor(options)),
        baseline,
        options,
      );
    });
  // Runs of one command share a folder, and perhaps a port.
  if (command) return { done: await run(await onHost(command, question, options), null, 1), out };
  const outcome = await withSubject(bundle as string, options, async ({ bundle, tree, runner }) => {
    const attempt = await bundleAttempt(runner, bundle, { tree }, options);
    return run(
      { attempt, variablesOf: () => ({}) },
      runner.name,
      bundle.signature.exception_type === HANG ? 1 : defaultJobs(),
    );
  });
  return 'done' in outcome ? { ...outcome, out } : outcome;
}

async function runTrials(
  { attempt, variablesOf }: Repeatable,
  evidence: Evidence,
  baseline: Saved | undefined,
  options: MeasureOptions,
): Promise<Measurement> {
  const { planned, records, folder } = evidence;
  const { runs, jobs, runner } = planned;
  const { maxMatches = Infinity, signal } = options;
  const census = new Census();
  let saidAt = performance.now();
  const onResult = (trial: Trial, number: number): boolean => {
    census.add(trial);
    const target = (planned.failure ?? census.target)?.key;
    evidence.add(number, trial, variablesOf(number), target);
    if (performance.now() - saidAt > PROGRESS_MS) {
      step(options, `${records.length} of ${runs} trials; the failure showed in ${census.count(target)}`);
      saidAt = performance.now();
    }
    return census.count(target) >= maxMatches;
  };
  step(options, `${plural(runs, 'trial')}, ${jobs} at a time, on ${runner ? `the ${runner} runner` : 'this machine'}`);
  let failed: unknown;
  try {
    await repeat({ count: runs, jobs, attempt, onResult, signal }, onResult);
    planned.status = records.length < runs ? 'stopped_early' : 'complete';
  } catch (error) {
    failed = signal?.aborted ? undefined : error;
  }
  const measurement = await summarise(evidence, baseline);
  await evidence.finish(measurement);
  if (!failed) return measurement;
  if (folder === (options.out ?? folder))
    notice(options, `The ${plural(records.length, 'trial')} before the error are kept in ${folder}.`);
  throw failed;
}

/** The paths of this machine stay, since they lead its user to the code. */
async function scrubberFor({ scrub, cwd = process.cwd(), env = [] }: MeasureOptions): Promise<Scrubber> {
  const scrubber = new Scrubber(scrub);
  scrubber.spares = ({ kind }) => kind === 'home_folder';
  for (const text of [...(await secretsAround(cwd)), ...env]) scrubber.learn(text);
  return scrubber;
}

function fromBaseline(
  saved: Saved | undefined,
  options: MeasureOptions,
): Pick<Planned, 'runs' | 'failure' | 'baseline'> {
  const turns = combinationsOf(options.env);
  const runsFor = (wanted: number): number =>
    options.runs ?? Math.min(RUNS.mostByDefault, Math.ceil(Math.max(RUNS.byDefault, wanted) / turns) * turns);
  if (!saved) return { runs: runsFor(0), failure: null };
  const failure = saved.planned.failure ?? targetOf(saved.records);
  const trials = saved.records.length;
  const matches = saved.records.filter((each) => outcomeOf(each, failure?.key) === 'match').length;
  const needed = matches > 0 ? cleanRunsNeeded(matches, trials) : null;
  return { runs: runsFor(needed ?? 0), failure, baseline: { trials, matches, clean_runs_needed: needed } };
}

function nameForNow(): string {
  return `${new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}
