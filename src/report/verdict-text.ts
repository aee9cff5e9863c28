import type { Oracle } from '../bundle/manifest.ts';
import type { FlakyFigures, Verdict, VerdictRun, VerdictVariation } from '../bundle/verdict.ts';
import { excerpt, gist, percent } from '../core/text.ts';
import { discrepancyOf, failingRun } from '../verify/discrepancy.ts';
import { textOf } from './analysis.ts';
import { outcomeWord, type Paint, plain } from './terminal.ts';
import { settlementOf } from './unproven-text.ts';

const LONGEST_CAUSE = 1000;

export const ORACLES: Record<Oracle, string> = {
  asserted: "the scenario's own checks",
  reference: 'it must do what the unpatched code does with the fault removed',
  data_flow: "it must send the customer's own values, and give back the server's",
  no_failure: 'the right result is not known, so no fix is proven until you state it',
};

export const VARIATION_MARKS: Record<VerdictVariation['status'], Parameters<Paint>> = {
  passed: ['green', '✓'],
  failed: ['red', '✗'],
  unproven: ['yellow', '?'],
  accepted: ['yellow', '~'],
  not_covered: ['yellow', '-'],
};

/** The lines that go before a verdict. */
export function renderCause(cause: string | undefined, paint: Paint): string[] {
  return cause ? [`${paint('bold', 'Cause:')} ${plain(excerpt(textOf(cause), LONGEST_CAUSE))}`, ''] : [];
}

export function renderVerdict(verdict: Verdict, paint: Paint, headline: string = verdict.result): string {
  const { pre, post, control, flaky, oracle, result, static_problems: problems } = verdict;
  const marks = (runs: VerdictRun[]): string =>
    runs.map((run) => (run.reason ? paint('red', '✗') : paint('green', '✓'))).join(' ');
  const observed = failingRun(verdict)?.observed ?? pre.find((run) => run.observed)?.observed;
  const [before, after] = flaky
    ? [
        `${flaky.matches} of ${pre.length} failed`,
        `${post.filter(({ reason }) => !reason).length} of ${post.length} passed`,
      ]
    : [marks(pre), marks(post)];
  const unscripted = new Set([...pre, ...post, control?.pre, control?.post].flatMap((run) => run?.unscripted ?? []));
  const rows: [label: string, text: string | false | null | undefined][] = [
    [
      'before',
      pre.length > 0 &&
        `${before}  ${plain(observed ? `${observed.exception_type}: ${gist(observed.message, 90)}` : (pre[0]?.reason ?? ''))}`,
    ],
    ['after', post.length > 0 && `${after}  ${plain(verdict.in_place ?? `${verdict.patch_target} patch`)}`],
    ['flaky', flaky && describeFlaky(flaky)],
    ['control', control && `${marks([control.pre, ...(control.post ? [control.post] : [])])}  a healthy server`],
    ...verdict.variations.map(({ status, detail }): [string, string] => [
      'varied',
      `${paint(...VARIATION_MARKS[status])} ${plain(detail)}`,
    ]),
    ['oracle', oracle && `${oracle} (${ORACLES[oracle]})`],
    [
      'runner',
      pre.length > 0 &&
        plain([verdict.runner, verdict.platform, verdict.image?.split('@')[0]].filter(Boolean).join(', ')),
    ],
    ...problems.slice(1).map((problem): [string, string] => ['also', plain(problem)]),
    ...[...unscripted].map((request): [string, string] => ['request', plain(request)]),
    ...verdict.guards
      .filter(({ status }) => status === 'flagged')
      .map(({ name, detail }): [string, string] => ['flagged', plain(`${name}: ${detail}`)]),
  ];
  const settlement = settlementOf(verdict);
  const colour =
    headline.startsWith('FAILED') && !settlement ? 'red' : result.startsWith('VERIFIED') ? 'green' : 'yellow';
  return [
    `${outcomeWord(paint, colour, headline)}  ${plain(verdict.reason)}`,
    ...rows.filter(([, text]) => text).map(([label, text]) => `  ${paint('dim', label.padEnd(8))} ${text}`),
    ...(settlement
      ? [
          settlement.says,
          ...settlement.lines
            .trimEnd()
            .split('\n')
            .map((line) => `  ${plain(line)}`),
        ]
      : []),
    ...(verdict.error?.hint ? [plain(verdict.error.hint)] : []),
  ].join('\n');
}

export function describeFlaky(figures: FlakyFigures): string | undefined {
  const { rate_at_least: rate, clean_runs_needed: needed, false_pass_at_most: chance } = figures;
  if (needed === null) return undefined;
  const risk =
    chance === null ? '' : `; a patch with no effect passes them with a chance of at most ${percent(chance)}`;
  return `it fails in at least ${percent(rate)} of runs, so a fix needs ${needed} clean runs${risk}`;
}

/** More rows, for a verdict that does not hold. */
export function renderDiscrepancy(verdict: Verdict, next: string | undefined, paint: Paint): string {
  const isUndeclared = verdict.result === 'FAILED_FLAKY' && !verdict.flaky && verdict.fixed === null;
  const advice = isUndeclared && 'if that is the nature of this failure, add "flaky": true to bundle.json';
  const hasMore =
    verdict.pre.length > 0 && !['FAILED_NO_PATCH', 'FAILED_UNPROVEN', 'FAILED_VARIATION'].includes(verdict.result);
  const rows = Object.entries({ ...(hasMore && discrepancyOf(verdict)), next, flaky: advice });
  return rows.map(([label, text]) => (text ? `\n  ${paint('dim', label.padEnd(8))} ${plain(text)}` : '')).join('');
}
