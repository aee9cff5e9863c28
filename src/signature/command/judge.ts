import { compareFailure, signatureProblem } from '../compare.ts';
import { type Counts, readCounts } from '../counts/counts.ts';
import { KINDS } from '../counts/tool.ts';
import { deriveSignature } from '../derive.ts';
import type { Failure, Signature } from '../failure.ts';
import { literalText } from '../message.ts';
import { withSite } from '../site.ts';
import { EXIT, HANG } from '../trace.ts';
import { type CommandOutput, type Criteria, type FailsWhen, statedFailure, unmetChecks } from './criteria.ts';
import { linesIn, type Shown, textOf, tracesIn } from './failures.ts';
import { excusedIn, type JudgedCounts, withoutUnrelated } from './unrelated.ts';

const MOST_LINES_COMPARED = 200;
const NEVER_ENDS: Failure = { exception_type: HANG, message: 'the command never ends', frames: [] };

export interface Judgement {
  /** Absent where the run passed. */
  failure?: Failure;
  tests?: JudgedCounts;
}

/** The failures of a user's own run, each with its signature, the likeliest first. None where it did not fail. */
export function signaturesOf(output: CommandOutput, criteria: Criteria): { failure: Failure; signature: Signature }[] {
  return failuresShown(output, criteria)
    .map(({ failure, identifying, site }) => {
      const { exception_type: type, causes = [] } = failure;
      return { failure, signature: withSite(deriveSignature('', { ...failure, type, causes }, identifying), site) };
    })
    .filter(({ signature }) => !signatureProblem(signature));
}

/** The same, with those that are too vague for a signature. */
export function failuresShown(output: CommandOutput, { fails_when, expect }: Criteria): Shown[] {
  const plain = (failure: Failure | undefined): Shown[] => (failure ? [{ failure, identifying: [] }] : []);
  if (isHang(output)) return plain(NEVER_ENDS);
  const traces = tracesIn(output);
  if (fails_when) {
    const stated = statedFailure(output, fails_when);
    const crashes = crashesBehind(fails_when, traces);
    return stated && crashes.length > 0 ? crashes : plain(stated);
  }
  const tests = testsIn(output);
  if (hasBroken(output, tests)) return [...traces, ...plain(linesIn(output, tests?.names.failed[0])[0])];
  const unmet = unmetChecks(output, expect).flatMap(plain);
  if (unmet.length > 0 || tests) return unmet;
  // A pipe hides the exit code of the program before it.
  const fatal = traces.filter(({ crashed, isTest }) => crashed || isTest || output.exit === undefined);
  return fatal.length > 0 || output.exit === 0 ? fatal : plain(linesIn(output)[0]);
}

/** How one run of a captured command went. Of several failures, it has the signature's if that is among them. */
export function judgeCommand(output: CommandOutput, criteria: Criteria, signature: Signature): Judgement {
  const tests = withoutUnrelated(testsIn(output), criteria.unrelated_tests);
  return { tests, failure: isHang(output, tests) ? NEVER_ENDS : failureOf(output, criteria, signature, tests) };
}

/** A command that reports failed tests and then lingers has failed by those, however slow the machine is. */
export function isHang(output: CommandOutput, tests?: Counts): boolean {
  return output.isStopped === true && !hasBroken(output, tests ?? testsIn(output));
}

function failureOf(
  output: CommandOutput,
  { fails_when, expect }: Criteria,
  signature: Signature,
  tests: Counts | undefined,
): Failure | undefined {
  const traces = tracesIn(output);
  const stated = statedFailure(output, fails_when);
  if (stated && crashesBehind(fails_when, traces).length === 0) return stated;
  const isSame = (failure: Failure): boolean => compareFailure(signature, failure).matches;
  const same = traces.find(({ failure }) => isSame(failure));
  if (hasBroken(output, tests)) {
    const lines = linesIn(output);
    return same?.failure ?? likeSignature(lines, signature).find(isSame) ?? traces[0]?.failure ?? lines[0];
  }
  const unmet = unmetChecks(output, expect);
  // A right fix may log the error and go on, where tests or checks show that it did its work.
  const isVouchedFor = !same?.isTest && (expect !== undefined || (tests?.passed ?? 0) > 0);
  return (
    (isVouchedFor ? undefined : same?.failure) ??
    unmet.find(isSame) ??
    unmet[0] ??
    // Changing the exit code alone mends nothing.
    statedFailure(output, { ...fails_when, exit_code: undefined }) ??
    (tests?.passed ? undefined : sameLineAnyExit(output, signature))
  );
}

/** Any crash exits 1, so where only an exit code is stated, a trace says which failure it is. */
function crashesBehind({ exit_code, ...texts }: FailsWhen = {}, traces: Shown[]): Shown[] {
  const isAlone = exit_code && Object.values(texts).every((each) => !each?.length);
  return isAlone ? traces.filter(({ crashed, isTest }) => crashed || isTest) : [];
}

function sameLineAnyExit(output: CommandOutput, signature: Signature): Failure | undefined {
  const anyExit = { ...signature, code: undefined };
  // An honest fix of a silent failure is silent too.
  const lines = textOf(output).trim() === '' ? [] : likeSignature(linesIn(output), signature);
  return lines.find((line) => compareFailure(anyExit, line).matches);
}

/** The few lines that are worth a regular expression. */
function likeSignature(lines: Failure[], { exception_type, message_regex }: Signature): Failure[] {
  if (exception_type !== EXIT) return [];
  const words = literalText(message_regex).flatMap((text) => text.split(' '));
  return lines.filter(({ message }) => words.every((word) => message.includes(word))).slice(0, MOST_LINES_COMPARED);
}

function testsIn(output: CommandOutput): Counts | undefined {
  return readCounts(textOf(output), 'tests');
}

function hasBroken(output: CommandOutput, tests: JudgedCounts | undefined): boolean {
  if (tests !== undefined && tests.failed + tests.unloaded.length > 0) return true;
  if (output.exit === undefined || output.exit === 0) return false;
  const excused = excusedIn(tests).length;
  return excused === 0 || tests?.trouble !== undefined || failsBesideTests(output, excused);
}

/** A command may go on after its tests, and one exit code stands for all that it does. */
function failsBesideTests(output: CommandOutput, excused: number): boolean {
  const fatal = tracesIn(output).filter(({ crashed, isTest }) => crashed || isTest);
  // A test that panics, or a file that does not load, prints a crash of its own.
  const hasCrashed = fatal.length > excused && fatal.some(({ isTest }) => !isTest);
  return hasCrashed || KINDS.some((kind) => kind !== 'tests' && readCounts(textOf(output), kind)?.failed);
}
