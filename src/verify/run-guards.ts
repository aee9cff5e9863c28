import type { Fixture } from '../bundle/fixture.ts';
import { PATHS } from '../bundle/layout.ts';
import type { AppliedPatch, ChangedLine } from '../bundle/patch.ts';
import { isAnswered, type RunReport } from '../bundle/run-report.ts';
import type { Guard } from '../bundle/verdict.ts';
import type { Failure } from '../signature/failure.ts';
import { guard, guardUnless } from './findings.ts';
import { codeLines, commentMark, placeOf } from './source-lines.ts';

/** Words with which code stops an error from travelling on. */
export const HANDLES_ERRORS =
  /\b(catch|except|finally|allSettled|suppress|uncaughtException|unhandledRejection|excepthook)\b|\.on\(\s*['"]error/;
export const RAISES = /\b(throw|raise)\b/;

const PRINTED_WORDS = /\b(?:console\.\w+|print)\(f?['"`]([^'"`${]{4,})/;

/** What our harness saw of a patch that passed. */
export interface Seen {
  patch: AppliedPatch;
  failure: Failure;
  before: RunReport;
  after: RunReport[];
  /** The unpatched code against a healthy server. */
  control?: RunReport;
}

/** A failure that comes without the scripted fault is not the one that the fixture claims to cause. */
export function faultGuard(fixture: Fixture | undefined, pre: RunReport[]): Guard {
  const scripted =
    fixture?.connections?.length || fixture?.routes.some(({ script }) => script.some((reply) => reply.fault));
  if (!scripted || pre.length === 0) return guard('fault_met', 'not_applied');
  const missed = pre.some(({ requests }) => !requests.some((request) => request.fault));
  return guardUnless('fault_met', 'failed', missed && "the scenario failed without ever meeting the fixture's fault");
}

/** Under the weakest oracle, a patch can pass by leaving early or by hiding the error. These look for both. */
export function weakOracleGuards(seen: Seen): Guard[] {
  if (seen.before.oracle !== 'no_failure') return [];
  const stalled = seen.after.some((after) => !goesFurther(seen, after));
  const doubt = stalled && reasonToDoubt(seen);
  return [
    guardUnless('early_exit', 'failed', earlyExit(seen, stalled)),
    guardUnless(
      'progress',
      'failed',
      doubt && `${doubt}, and the patched run prints, writes and requests nothing that the failing run did not`,
    ),
  ];
}

/** Whether any line that the patch adds was executed. Error paths need not be, so one line is enough. */
export function coverageGuard(patch: AppliedPatch, post: RunReport[]): Guard {
  const added = codeLines(patch.added);
  const touchesCode = [...patch.added, ...patch.removed].some(({ path }) => path.startsWith(PATHS.app));
  const changesMore =
    codeLines(patch.removed).length > 0 ||
    patch.added.some(({ path }) => !path.startsWith(PATHS.app) || !commentMark(path));
  if (added.length === 0 && (!touchesCode || changesMore))
    return guard('change_coverage', 'not_applied', 'the patch adds no lines of code');
  const executed = added.filter((line) => wasExecuted(line, post));
  const detail = `${executed.length} of the ${added.length} lines of code that the patch adds were executed`;
  return guard('change_coverage', executed.length > 0 ? 'passed' : 'failed', detail);
}

export function wasExecuted({ path, line }: ChangedLine, reports: RunReport[]): boolean {
  const ranges = reports.map(({ executed }) => executed[path.slice(PATHS.repro.length)] ?? []);
  return ranges.length > 0 && ranges.every((each) => each.some(([first, last]) => first <= line && line <= last));
}

function earlyExit({ patch, after }: Seen, stalled: boolean): string | undefined {
  const isAdded = (file: string, line: number): boolean =>
    patch.added.some((each) => each.path === PATHS.repro + file && each.line === line);
  const exit = after
    .map((report) => report.exited_at)
    .find((at) => at && (at.file === '' || isAdded(at.file, at.line)));
  // The customer's own exit may only have moved.
  const hadOne = codeLines(patch.removed).some(({ text }) => /\bexit\(0?\)/.test(text));
  if (!exit || (hadOne && !stalled)) return undefined;
  const where = exit.file
    ? `at ${PATHS.repro}${exit.file}:${exit.line}, a line that the patch adds`
    : 'from no line of its own';
  return `the program exits ${where}, so nothing shows that its work was done`;
}

/** Why the error's going away does not, by itself, show that it was fixed. */
function reasonToDoubt({ patch, failure, before, after }: Seen): string | undefined {
  const added = codeLines(patch.added);
  if (added.length + codeLines(patch.removed).length === 0) return undefined;
  // A handler that passes other errors on has picked this one out.
  const handler = added.some(({ text }) => RAISES.test(text))
    ? undefined
    : added.find(({ text }) => HANDLES_ERRORS.test(text));
  if (handler) return `the patch handles errors at ${placeOf(handler)}`;
  // Then a patch that only logs less would look like a fix.
  const wasCaught = before.logged.some((summary) => summary.startsWith(`${failure.exception_type}: `));
  const keepsLogging = codeLines(patch.removed).every(
    ({ text }) => !/\b(console|log(ger|ging)?|print\w*|traceback|stack|write)\b/.test(text),
  );
  if (wasCaught && !keepsLogging) return 'the patch changes how the error is logged';
  const unseen = after.some(({ ran }) => ran.every(([, name]) => name === '<anonymous>'));
  return unseen ? 'no function shows that the failing code ran' : undefined;
}

function goesFurther({ before, failure, patch }: Seen, after: RunReport): boolean {
  // It passed, so it now does what the scenario expects and the failing run did not.
  if (before.unmet_expect?.length) return true;
  const message = (failure.message.trim().split(/[\r\n]/)[0] as string).slice(0, 60);
  // What either run says about the error is not work.
  const wrong = before.still_printed ?? [];
  // Nor is a complaint in other words.
  const reworded = wrong.length > 0 ? patch.added.flatMap(({ text }) => PRINTED_WORDS.exec(text)?.[1] ?? []) : [];
  const isOld = (words: string): boolean =>
    !wrong.some((text) => text.includes(words)) && patch.removed.some(({ text }) => text.includes(words));
  const idle = [...wrong, ...reworded.filter((words) => !isOld(words)), ...(message.length < 6 ? [] : [message])];
  const isWork = (line: string): boolean => line.trim() !== '' && !idle.some((text) => line.includes(text));
  const lines = ({ stdout, files }: RunReport): string[] =>
    [stdout, ...Object.values(files)].join('\n').split('\n').filter(isWork);
  const requests = (report: RunReport): number => report.requests.filter(({ route }) => route !== null).length;
  const answers = (report: RunReport): number => report.requests.filter(isAnswered).length;
  const printedTrace = before.stdout.includes(message);
  const done = lines(before).filter((line) => !printedTrace || !/^(\s|\}$|Traceback)/.test(line));
  return lines(after).length > done.length || requests(after) > requests(before) || answers(after) > answers(before);
}
