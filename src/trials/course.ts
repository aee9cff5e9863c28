// What runs have in common when only their values differ.
import type { ScenarioRun } from './scenario-runs.ts';

/** More than this of one thing are "many", which time may decide. */
const MANY = 20;

/** The answers that it got, how much it printed, and how it ended. */
export function courseOf({ report, failure }: ScenarioRun): string {
  const kinds = (report?.requests ?? []).map(({ method, status, fault, source }) =>
    [method, status, fault, source].join(),
  );
  const times = [...new Set(kinds)]
    .sort()
    .map((kind) => [kind, Math.min(kinds.filter((each) => each === kind).length, MANY)]);
  const ending = report?.ended === 'failed' ? failure?.exception_type : report?.ended;
  return JSON.stringify([times, Math.min(report?.stdout.split('\n').length ?? 0, MANY), ending]);
}

/** How many of the reference's lines and requests it lacks, and how many more it has. */
export function departureOf(run: ScenarioRun, reference: ScenarioRun): string {
  const [own, others] = [effectsOf(run), effectsOf(reference)];
  const lacking = (some: Set<string>, all: Set<string>): number => [...all].filter((each) => !some.has(each)).length;
  return `${lacking(own, others)} ${lacking(others, own)}`;
}

function effectsOf({ report }: ScenarioRun): Set<string> {
  const requests = (report?.requests ?? []).map(({ method, url }) => `${method} ${url}`);
  return new Set([...(report?.stdout.split('\n') ?? []), ...requests]);
}
