import { FORMAT_VERSION } from '../bundle/format.ts';
import { type CaseResult, caseResult, type FailOn, type SuiteReport } from '../bundle/suite-report.ts';
import { plural } from '../core/text.ts';
import { groupByBug } from './bugs.ts';

/** The status of each case in an earlier report. */
export type Baseline = Map<string, CaseResult['status']>;

export interface Gate {
  baseline?: Baseline;
  failOn?: FailOn;
}

export type Checked = Pick<SuiteReport, 'on' | 'shard' | 'ids' | 'cases'>;

/** The report, from the results alone. `isGone` says whether a case of the baseline has left the suite. */
export function decideGate(checked: Checked, gate: Gate, isGone: (id: string) => boolean): SuiteReport {
  const { baseline, failOn = baseline ? 'new-failures' : 'any-failures' } = gate;
  const missing = [...(baseline?.keys() ?? [])]
    .filter(isGone)
    .map((id) => caseResult({ id, status: 'missing', reason: 'The baseline has it, and the suite does not.' }));
  const cases = [...checked.cases, ...missing]
    .map((each): CaseResult => {
      const change = baseline ? changeOf(baseline.get(each.id), each.status) : null;
      const counts = failOn === 'any-failures' || (failOn === 'new-failures' && change !== 'persistent');
      return { ...each, change, trips: each.status === 'failed' && counts };
    })
    .sort((a, b) => (a.id < b.id ? -1 : 1));
  const counts = { passed: 0, failed: 0, error: 0, skipped: 0, missing: 0 };
  for (const { status } of cases) counts[status]++;
  const { result, reason, error } = outcomeOf({ ...checked, cases }, counts, failOn);
  const bugs = groupByBug(cases);
  return { format_version: FORMAT_VERSION, result, reason, fail_on: failOn, ...checked, counts, cases, bugs, error };
}

export function exitCodeOfSuite({ result }: Pick<SuiteReport, 'result'>): 0 | 1 | 2 {
  return ({ PASSED: 0, FAILED: 1, UNDECIDED: 2 } as const)[result];
}

function changeOf(before: CaseResult['status'] | undefined, now: CaseResult['status']): CaseResult['change'] {
  if (now === 'missing') return 'missing';
  if (before === undefined) return 'new';
  if (now === 'failed') return before === 'failed' ? 'persistent' : 'newly_failing';
  if (now === 'passed') return before === 'failed' ? 'fixed' : 'unchanged';
  return 'undecided';
}

function outcomeOf(
  { cases, on, shard, ids }: Checked,
  counts: SuiteReport['counts'],
  failOn: FailOn,
): Pick<SuiteReport, 'result' | 'reason' | 'error'> {
  const tally = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${status === 'error' ? 'not decided' : status}`)
    .join(', ');
  const undecided = (message: string, hint?: string): ReturnType<typeof outcomeOf> => ({
    result: 'UNDECIDED',
    reason: message,
    error: { kind: 'usage', message, hint },
  });
  // A regression that was seen stands, whatever else could not be run.
  const tripped = cases.filter(({ trips }) => trips).length;
  if (tripped > 0) return { result: 'FAILED', reason: `${plural(tripped, 'case')} tripped the gate: ${tally}.` };
  if (counts.error > 0) {
    const { reason, error = { kind: 'infrastructure', message: reason } } = cases.find(
      ({ status }) => status === 'error',
    ) as CaseResult;
    return { result: 'UNDECIDED', reason: `${tally}.`, error };
  }
  if (ids.length === 0) return undecided('The suite has no cases.', 'Add one with `faultcase suite add BUNDLE`.');
  // Another shard may hold the cases that do run, and the merge asks again.
  const ran = cases.filter(({ status, kind }) => ['passed', 'failed'].includes(status) && (!on || kind === 'bundle'));
  if (ran.length === 0 && (shard?.count ?? 1) === 1)
    return undecided(on ? `No case could be run on ${on}.` : 'Every case was skipped.');
  const excuse = failOn === 'never' ? '--fail-on is never' : 'the baseline already had every failure';
  const tolerated = counts.failed > 0 ? ` The gate passes because ${excuse}.` : '';
  return { result: 'PASSED', reason: `${tally || 'This shard has no cases'}.${tolerated}` };
}
