import type { Bug, CaseResult, SuiteReport } from '../bundle/suite-report.ts';
import { excerpt } from '../core/text.ts';
import { rowsOf } from './bugs-text.ts';
import { type Colour, outcomeWord, type Paint, plain } from './terminal.ts';

const MARKS: Record<CaseResult['status'], [Colour, string]> = {
  passed: ['green', '✓'],
  failed: ['red', '✗'],
  error: ['yellow', '!'],
  skipped: ['dim', '-'],
  missing: ['dim', '?'],
};
const RESULTS: Record<SuiteReport['result'], Colour> = { PASSED: 'green', FAILED: 'red', UNDECIDED: 'yellow' };

export function renderSuiteReport(report: SuiteReport, paint: Paint): string {
  const { result, reason, cases, bugs, on, shard, error } = report;
  const scope = [on && !reason.includes(on) && `On ${on}.`, shard && `Shard ${shard.index}/${shard.count}.`].filter(
    Boolean,
  );
  return [
    ...cases.flatMap((each) => renderCase(each, paint)),
    ...(bugs.length > 0 ? ['', paint('bold', 'By bug'), ...bugs.flatMap((bug) => renderBug(bug, paint)), ''] : []),
    `${outcomeWord(paint, RESULTS[result], result)}  ${plain([reason, ...scope].join(' '))}`,
    ...(error?.hint ? [plain(error.hint)] : []),
  ].join('\n');
}

export function renderCase(each: CaseResult, paint: Paint): string[] {
  const { id, status, reason, expected, observed, next } = each;
  const tags = tagsOf(each);
  const details = Object.entries({ expected, observed, next }).filter(([, text]) => text) as [string, string][];
  return [
    `${paint(...MARKS[status])} ${plain(id)}${tags.length > 0 ? paint('dim', `  (${tags.join(', ')})`) : ''}`,
    ...(status === 'passed' ? [] : [`    ${plain(reason)}`]),
    ...details.map(([label, text]) => `    ${paint('dim', label.padEnd(8))} ${plain(text)}`),
  ];
}

function renderBug(bug: Bug, paint: Paint): string[] {
  const rows = rowsOf(bug).map(([effect, ids]) => `    ${paint('dim', `${effect}:`)} ${plain(ids)}`);
  return [`  ${plain(excerpt(bug.failure))}`, ...rows];
}

/** Its state and its change, where they are news. */
export function tagsOf({ state, change }: CaseResult): string[] {
  return [state !== 'fixed' && state, change !== 'unchanged' && change?.replace('_', ' ')].flatMap((tag) => tag || []);
}
