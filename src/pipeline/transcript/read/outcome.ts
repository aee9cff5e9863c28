import { stripVTControlCharacters } from 'node:util';
import { MB } from '../../../core/limits.ts';
import { excerpt } from '../../../core/text.ts';
import { linesIn, tracesIn } from '../../../signature/command/failures.ts';
import { type Counts, readCounts } from '../../../signature/counts/counts.ts';
import { type Call, hasEnded, type NotRun } from './call.ts';
import type { Rerun } from './shell/rerun.ts';

/**
 * `test` and `program` are failures of the project's code. `unrecorded` ran it, with no word on how that went.
 * `shell` is any other command's, `machine` is of the agent's own computer, and `agent` is of the session itself.
 */
export type Kind = 'test' | 'program' | 'unrecorded' | 'shell' | 'machine' | 'agent' | NotRun;

const TESTS = /\b(?:tests?|pytest|unittest|vitest|jest|mocha|ava|tox|rspec|phpunit)\b|[/ ]test_|_test\./;
const MAY_SHOW_FAILURE = /(?<!\b0 )fail(?! 0)|error|exception|not ok|panic|✖|not found|no module named/i;
const NO_PROGRAM =
  /command not found|^(?:\S*sh|env): (?:(?:line )?\d+: )?\S+: (?:not found|No such file)|shim binary not found|is not recognized as (?:an internal|the name)|No module named '?(?:pytest|pip)'?$|externally-managed-environment|bad interpreter/im;
const NO_RESOURCE =
  /No space left on device|ENOSPC|Could not resolve host|Temporary failure in name resolution|EAI_AGAIN|Network is unreachable|Cannot connect to the Docker daemon|failed in sandbox|sandbox-exec: /;
const NO_RIGHT = /\bE(?:ACCES|PERM|ROFS|NOTFOUND)\b|permission denied|Operation not permitted|Read-only file system/i;
const JUDGED = MB / 4;

/** How a call went. `failed` is also what the output shows where a pipe hid the exit code. */
export function outcomeOf(call: Call, rerun: Rerun | undefined): 'passed' | 'failed' | 'unknown' {
  const { status, command = '', output } = call;
  if (!rerun) return status === 'failed' ? 'failed' : 'unknown';
  if (!hasEnded(status)) return 'unknown';
  const echoed = command.includes('$?')
    ? /(?:^|\bexit\D{0,12}|\b(?:rc|code|status)\W{1,3})(\d{1,3})\W*$/i.exec(
        output.trimEnd().slice(-200).split('\n').at(-1) ?? '',
      )?.[1]
    : undefined;
  if (echoed) return echoed === '0' ? 'passed' : 'failed';
  if (status === 'failed' && !rerun.isMasked) return 'failed';
  const text = ends(output);
  const isSure = status === 'ok' && !rerun.isMasked;
  if (MAY_SHOW_FAILURE.test(text)) {
    const counts = readCounts(text);
    if (hasFailed(counts)) return 'failed';
    const isFatal = (): boolean =>
      tracesIn({ stdout: text, stderr: '' }).some(({ crashed, isTest }) => crashed || isTest);
    if (
      !isSure &&
      !counts &&
      (isFatal() || NO_PROGRAM.test(text) || /^npm (?:error|ERR!)|^\s*(?:not ok \d|FAIL(?:ED)?\b)/m.test(text))
    )
      return 'failed';
  }
  // `tests | grep FAIL` fails where the tests pass.
  if (status === 'failed' && text.trim() !== '' && !readCounts(text)) return 'failed';
  // The last lines of a test run may say nothing either way.
  const showsPass = TESTS.test(rerun.command) ? /\b(?:pass(?:ed|ing)?|ok|success\w*|fail 0)\b|[✓✔]/i : /\S/;
  return isSure || showsPass.test(text) ? 'passed' : 'unknown';
}

/** Of a call that did not go well. */
export function describe(
  { status, tool, command, output, exit }: Call,
  rerun: Rerun | undefined,
): { kind: Kind; message: string } {
  const text = ends(output);
  const line = (pattern: RegExp): string | undefined => text.split('\n').findLast((each) => pattern.test(each));
  if (status === 'unrecorded') return { kind: status, message: 'The transcript does not say how it ended.' };
  if (status === 'unanswered') return { kind: status, message: 'The transcript ends without its result.' };
  if (!hasEnded(status))
    return { kind: status, message: excerpt(text.replace(/<\/?tool_use_error>|^Script error:/g, ''), 2000) };
  if (command === undefined) return { kind: tool === 'session' ? 'agent' : 'machine', message: excerpt(text, 2000) };

  const result = { stdout: text, stderr: '', exit };
  const [trace] = rerun ? tracesIn(result) : [];
  const counts = rerun && readCounts(text, 'tests');
  const isOwn = hasFailed(counts) || trace?.failure.frames.some(([module]) => module.startsWith('app/'));
  const machine = hasFailed(counts)
    ? undefined
    : (line(NO_RESOURCE) ?? (isOwn ? undefined : (line(NO_PROGRAM) ?? line(NO_RIGHT))));
  if (machine) return { kind: 'machine', message: excerpt(machine, 2000) };
  const { exception_type: type, message } = trace?.failure ?? {};
  return {
    kind: !rerun ? 'shell' : counts || TESTS.test(rerun.command) ? 'test' : 'program',
    message: excerpt(trace ? `${type}: ${message}` : (linesIn(result)[0]?.message ?? ''), 2000),
  };
}

export function runsTests({ command }: Rerun): boolean {
  return TESTS.test(command);
}

function hasFailed(counts: Counts | undefined): boolean {
  return counts !== undefined && counts.failed + counts.unloaded.length > 0;
}

/** A failure shows at one end of a long output. */
function ends(output: string): string {
  return stripVTControlCharacters(
    output.length > 2 * JUDGED ? `${output.slice(0, JUDGED)}\n${output.slice(-JUDGED)}` : output,
  );
}
