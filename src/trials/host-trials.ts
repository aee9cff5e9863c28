import { DEFAULT_RUN_LIMITS, type RunLimits } from '../core/limits.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { slashed } from '../core/paths.ts';
import { escapeRegex, excerpt, gist } from '../core/text.ts';
import { NotStarted, shellExit } from '../runner/local/group.ts';
import { supervise } from '../runner/local/supervise.ts';
import { type CommandOutput, type Criteria, statedFailure, unmetChecks } from '../signature/command/criteria.ts';
import { APP_ROOT, type Shown, tracesIn } from '../signature/command/failures.ts';
import { failuresShown } from '../signature/command/judge.ts';
import { killerOf } from '../signature/command/killed.ts';
import { compareLogged } from '../signature/compare.ts';
import type { Failure, Signature } from '../signature/failure.ts';
import { failedStart } from './failed-start.ts';
import { describeStop } from './scenario-runs.ts';
import { keyOf, type Sighting, STATED, type Trial, undecided } from './trial.ts';

const NOT_INSTALLED = /^(?:ERR_)?MODULE_NOT_FOUND$|^ModuleNotFoundError$/;
const IN_APP = new RegExp(`(?:file://)?${APP_ROOT}(?:(/)|(?![\\w-]))`, 'g');
const REMEMBERED = { outputs: 100, characters: 20_000 };

/** What the user says the failure is. With none of it, any failure may be the one. */
export interface Question extends Criteria {
  golden?: Signature;
}

export interface HostCommand {
  command: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** Paths that differ between trials, such as a scratch copy's, each with the name that all trials share. */
  aliases?: Record<string, string>;
}

export type HostTrial = (command: HostCommand, signal: AbortSignal) => Promise<Trial>;

type Reading = Pick<Trial, 'ending' | 'failures'>;

/** Runs the user's own commands on this machine, with no isolation, and reads each run as `capture` would. */
export function hostTrials(question: Question, options: ExecutionOptions): HostTrial {
  const limits: RunLimits = {
    timeoutMs: options.timeoutMs ?? DEFAULT_RUN_LIMITS.timeoutMs,
    outputBytes: options.maxOutputBytes ?? DEFAULT_RUN_LIMITS.outputBytes,
    memoryBytes: options.maxMemoryBytes ?? Infinity,
    processes: options.maxProcesses ?? Infinity,
  };
  // Most trials print what an earlier one did, and reading that costs as much as starting a process.
  const remembered = new Map<string, Reading>();
  const read = (output: CommandOutput, killedBy: string | undefined): Reading => {
    const isShort = output.stdout.length + output.stderr.length < REMEMBERED.characters;
    const key = isShort ? JSON.stringify([output, killedBy]) : '';
    const reading = remembered.get(key) ?? readOutput(output, killedBy ?? killerOf(output), question);
    if (isShort && remembered.size < REMEMBERED.outputs) remembered.set(key, reading);
    return reading;
  };
  return async ({ command, cwd, env, aliases }, signal) => {
    const ended = await supervise({ command, cwd, env, limits, signal }).catch((error) => {
      if (!(error instanceof NotStarted)) throw error;
      return error.why;
    });
    if (typeof ended === 'string') {
      const reading = undecided('NotStarted', `did not start: ${command[0]} ${ended}`);
      return { exit: null, durationMs: 0, stdout: '', stderr: '', ...reading };
    }
    const { stopped, killedBy, durationMs, stdout, stderr } = ended;
    if (stopped)
      return { exit: null, durationMs, stdout, stderr, ...undecided('Stopped', describeStop(stopped, limits)) };
    const exit = shellExit(ended.exit, killedBy);
    const renamed = (text: string): string => rename(text, { ...aliases, [cwd]: APP_ROOT });
    const isStated = question.fails_when && statedFailure({ stdout, stderr, exit }, question.fails_when);
    // A predicate is about the text as it was printed.
    const output =
      isStated || question.expect ? { stdout, stderr } : { stdout: renamed(stdout), stderr: renamed(stderr) };
    return { exit, durationMs, stdout, stderr, ...read({ ...output, exit }, killedBy) };
  };
}

function rename(text: string, given: Record<string, string>): string {
  // On Windows, a module's URL has another spelling of its path.
  const inUrls = Object.entries(given).map(([path, name]) => [slashed(path).replace(/^[A-Za-z]:/, '/$&'), name]);
  const names: Record<string, string> = { ...Object.fromEntries(inUrls), ...given };
  const paths = Object.keys(names).filter((path) => path.length > 1 && text.includes(path));
  if (paths.length === 0) return text;
  const any = paths.sort((a, b) => b.length - a.length).map(escapeRegex);
  return text.replace(new RegExp(`(?:${any.join('|')})(?![\\w-])`, 'g'), (path) => names[path] as string);
}

function readOutput(output: CommandOutput, killedBy: string | undefined, question: Question): Reading {
  if (killedBy && output.exit !== question.fails_when?.exit_code)
    return undecided('Stopped', `was killed by ${killedBy}`);
  const unstarted = failedStart(output, question.fails_when);
  if (unstarted) return undecided('NotStarted', `did not start: ${excerpt(relative(unstarted))}`);
  const failures = sightingsIn(output, question).map(({ failure, ...sighting }) => ({
    ...sighting,
    failure: { ...failure, message: relative(failure.message) },
  }));
  const first = failures[0]?.failure;
  return { failures, ending: first ? `failed with ${first.exception_type}: ${gist(first.message)}` : 'passed' };
}

/** The name that all trials share for their folder is no path on the user's machine. */
function relative(text: string): string {
  return text.replace(IN_APP, (_, slash) => (slash ? '' : '.'));
}

function sightingsIn(output: CommandOutput, { fails_when, expect, golden }: Question): Sighting[] {
  const sighted = (shown: Shown[], eligible: boolean): Sighting[] =>
    shown.map(({ failure, identifying }) => ({
      key: keyOf(failure, identifying),
      failure,
      eligible: eligible && !isNotInstalled(failure),
    }));
  const asStated = (failure: Failure): Sighting[] => [{ key: STATED, failure, eligible: true }];
  const stated = statedFailure(output, fails_when);
  const unstated = (): Shown[] => fatalOf(failuresShown(output, {}));
  if (golden) {
    const shown = [...unstated(), ...tracesIn(output)];
    const same = shown.find(({ failure }) => compareLogged(golden, failure).matches);
    return same && (stated || !fails_when) ? asStated(same.failure) : sighted(unstated(), false);
  }
  if (stated) {
    // Any crash exits 1, so where only an exit code is stated, a trace says which failure it is.
    const crashes = failuresShown(output, { fails_when }).filter(({ crashed, isTest }) => crashed || isTest);
    return crashes.length > 0 ? sighted(crashes, true) : asStated(stated);
  }
  const shown = unstated();
  const [unmet] = shown.some(({ crashed }) => crashed) ? [] : unmetChecks(output, expect);
  if (unmet && !fails_when) return asStated(unmet);
  return sighted(unmet ? [{ failure: unmet, identifying: [] }] : shown, !fails_when && !expect);
}

/** What every failing run prints beside its crash, such as a logged warning or a last line, would join unrelated failures. */
function fatalOf(shown: Shown[]): Shown[] {
  const fatal = shown.filter(({ crashed, isTest }) => crashed || isTest);
  return fatal.length > 0 ? fatal : shown.slice(0, 1);
}

/** A program that could not load what it needs has shown no bug, unless the user says that this is it. */
function isNotInstalled({ code = '', exception_type }: Failure): boolean {
  return NOT_INSTALLED.test(code) || NOT_INSTALLED.test(exception_type);
}
