import { PATHS } from '../bundle/layout.ts';
import type { AppliedPatch, ChangedLine } from '../bundle/patch.ts';
import type { RunReport } from '../bundle/run-report.ts';
import type { Guard } from '../bundle/verdict.ts';
import { guard } from './findings.ts';
import { codeLines, commentMark } from './source-lines.ts';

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
