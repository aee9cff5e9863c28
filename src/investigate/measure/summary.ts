import type { Measurement, TrialRecord } from '../../bundle/measurement.ts';
import { percent, plural } from '../../core/text.ts';
import { intervalOf } from '../../trials/statistics.ts';
import { Census, isTarget, outcomeOf } from '../../trials/trial.ts';
import { contrast } from './contrast.ts';
import type { Saved } from './evidence.ts';

const MOST_GROUPS = 100;

type Failures = TrialRecord['failures'];
type Counted = Omit<Measurement, 'result' | 'reason'>;

/** All that the kept trials say. */
export async function summarise(saved: Saved, baseline?: Saved): Promise<Measurement> {
  const { planned, records } = saved;
  const failure = planned.failure ?? targetOf(records);
  const those = (outcome: string): TrialRecord[] => records.filter((each) => outcomeOf(each, failure?.key) === outcome);
  const [trials, matched] = [records.length, those('match')];
  // A count that was cut off where it reached a threshold, or where a person lost patience, is no fair sample.
  const isWhole = planned.status === 'complete';
  const counted: Counted = {
    ...planned,
    failure,
    trials,
    matches: matched.length,
    passes: those('pass').length,
    rate: isWhole ? matched.length / trials : null,
    interval: isWhole ? intervalOf(matched.length, trials) : null,
    duration_ms: durationsOf(records),
    other_failures: groupsOf(those('other'), (failures) => failures.slice(0, 1)),
    also_failed: groupsOf(matched, (failures) => failures.filter(({ key }) => !isTarget(key, failure?.key))),
    by_variable: byVariable(records, new Set(matched)),
    difference: failure && (await contrast(saved, baseline, failure.key)),
  };
  return { ...counted, ...conclude(counted) };
}

export function targetOf(records: TrialRecord[]): Measurement['failure'] {
  const census = new Census<Failures[number]>();
  for (const record of records) census.add(record);
  return census.target ? { key: census.target.key, headline: census.target.headline } : null;
}

function conclude(counted: Counted): Pick<Measurement, 'result' | 'reason'> {
  const { status, runs, trials, matches, passes, rate, interval, other_failures: others } = counted;
  const tally = `${matches} of ${plural(trials, 'trial')}`;
  const cut = `It was interrupted after ${trials} of ${plural(runs, 'trial')}`;
  if (matches > 0) {
    const share =
      interval &&
      `${percent(rate ?? 0)}, and with 95% confidence ${percent(interval.low)} to ${percent(interval.high)}`;
    const why = status === 'interrupted' ? cut : 'It stopped there';
    const reason = `The failure showed in ${tally}${share ? `: ${share}` : `. ${why}, so that is a count and no rate`}.`;
    return { result: 'seen', reason };
  }
  if (passes < trials) {
    const reason = `The failure did not show, but ${trials - passes} of ${plural(trials, 'trial')} did not pass either: ${others[0]?.headline}`;
    return { result: 'inconclusive', reason };
  }
  if (!interval) return { result: 'inconclusive', reason: `${cut}, which all passed.` };
  const left = `The failure may still happen in up to ${percent(interval.high)} of runs.`;
  return { result: 'not_seen', reason: `${trials === 1 ? 'The one trial' : `All ${trials} trials`} passed. ${left}` };
}

function durationsOf(records: TrialRecord[]): Measurement['duration_ms'] {
  const sorted = Float64Array.from(records, (each) => each.duration_ms).sort();
  const at = (share: number): number => sorted[Math.max(0, Math.ceil(sorted.length * share) - 1)] as number;
  return sorted.length > 0 ? { min: at(0), median: at(0.5), p95: at(0.95), max: at(1) } : null;
}

function groupsOf(records: TrialRecord[], chosen: (failures: Failures) => Failures): Measurement['other_failures'] {
  const groups = new Map<string, Measurement['other_failures'][number]>();
  for (const { trial, failures } of records) {
    for (const { key, headline } of chosen(failures)) {
      const group = groups.get(key) ?? { key, headline, count: 0, first_trial: trial };
      groups.set(key, group);
      group.count++;
    }
  }
  return [...groups.values()].sort((a, b) => b.count - a.count).slice(0, MOST_GROUPS);
}

function byVariable(records: TrialRecord[], matched: Set<TrialRecord>): Measurement['by_variable'] {
  const rows = new Map<string, Measurement['by_variable'][number]>();
  for (const record of records) {
    for (const [name, value] of Object.entries(record.variables)) {
      const row = rows.get(`${name}=${value}`) ?? { name, value, trials: 0, matches: 0 };
      rows.set(`${name}=${value}`, row);
      row.trials++;
      if (matched.has(record)) row.matches++;
    }
  }
  return [...rows.values()]
    .filter(({ trials }) => trials < records.length)
    .sort((a, b) => a.name.localeCompare(b.name));
}
