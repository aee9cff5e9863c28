import type { Fixture } from '../bundle/fixture.ts';
import { PATHS } from '../bundle/layout.ts';
import type { AppliedPatch, ChangedLine } from '../bundle/patch.ts';
import type { RunReport } from '../bundle/run-report.ts';
import type { Guard } from '../bundle/verdict.ts';
import { guard, guardUnless } from './findings.ts';
import { codeLines, commentMark, placeOf } from './source-lines.ts';

/** Words with which code stops an error from travelling on. */
export const HANDLES_ERRORS =
  /\b(catch|except|finally|allSettled|suppress|uncaughtException|unhandledRejection|excepthook)\b|\.on\(\s*['"]error/;

/** A failure that comes without the scripted fault is not the one that the fixture claims to cause. */
export function faultGuard(fixture: Fixture | undefined, pre: RunReport[]): Guard {
  const scripted = fixture?.routes.some(({ script }) => script.some((reply) => reply.fault));
  if (!scripted || pre.length === 0) return guard('fault_met', 'not_applied');
  const missed = pre.some(({ requests }) => !requests.some((request) => request.fault));
  return guardUnless('fault_met', 'failed', missed && "the scenario failed without ever meeting the fixture's fault");
}

/** Under the weakest oracle, a patch can pass by leaving early or by hiding the error. These look for both. */
export function weakOracleGuards(patch: AppliedPatch, pre: RunReport[], post: RunReport[]): Guard[] {
  const [before] = pre;
  if (!before || post.length === 0 || post.some(({ oracle }) => oracle !== 'no_failure')) return [];
  const exit = post
    .map((report) => report.exited_at)
    .find((at) => at && (at.file === '' || isAdded(patch, at.file, at.line)));
  const where = exit?.file
    ? `at ${PATHS.repro}${exit.file}:${exit.line}, a line that the patch adds`
    : 'from no line of its own';
  const handler = codeLines(patch.added).find(({ text }) => HANDLES_ERRORS.test(text));
  const stalled = post.some((after) => !goesFurther(before, after));
  const unseen =
    post.some(({ ran }) => ran.every(([, name]) => name === '<anonymous>')) &&
    codeLines([...patch.added, ...patch.removed]).length > 0;
  const cause = handler
    ? `the patch handles errors at ${placeOf(handler)}`
    : unseen && 'no function shows that the failing code ran';
  return [
    guardUnless(
      'early_exit',
      'failed',
      exit ? `the program exits ${where}, so nothing shows that its work was done` : undefined,
    ),
    guardUnless(
      'progress',
      'failed',
      stalled &&
        cause &&
        `${cause}, and the patched run prints, writes and requests nothing that the failing run did not`,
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

function isAdded({ added }: AppliedPatch, file: string, line: number): boolean {
  return added.some((each) => each.path === PATHS.repro + file && each.line === line);
}

function goesFurther(before: RunReport, after: RunReport): boolean {
  const lines = ({ stdout, files }: RunReport): number =>
    [stdout, ...Object.values(files)]
      .join('\n')
      .split('\n')
      .filter((line) => line.trim()).length;
  const requests = (report: RunReport): number => report.requests.filter(({ route }) => route !== null).length;
  // What the failing run printed about its error is not work that a fixed one has to repeat.
  const withoutTrace = {
    ...before,
    stdout: before.stdout.replace(/^(\s.*|.*(Error|Exception|Traceback)\b.*|\})$/gm, ''),
  };
  return lines(after) > lines(withoutTrace) || requests(after) > requests(before);
}
