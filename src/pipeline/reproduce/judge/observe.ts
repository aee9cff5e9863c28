import type { Server } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Behaviour, Scenario } from '../../../bundle/scenario.ts';
import { commonBehaviour, tellsApart } from './behaviour.ts';
import { routeWithOtherValues } from '../bodies.ts';
import type { Lab, Trial } from '../lab.ts';
import type { Match } from '../match.ts';

// Enough to see what differs from one run to the next.
const MORE_RUNS = 2;

/** What the unpatched code does against a server with which it passes. */
export interface Observed {
  runId: string;
  server: Server;
  behaviour: Behaviour;
  reports: RunReport[];
}

/** Gives nothing where the code does not pass every time. `isEndless`: it was stopped for asking without end. */
export async function observe(
  lab: Lab,
  setting: string,
  scenario: Scenario,
  server: Server,
): Promise<{ observed?: Observed; isEndless: boolean }> {
  // Code that runs only after a fault cannot be required here.
  const trial = await lab.try(setting, { ...scenario, mustRun: [] }, server);
  const isEndless = /^the program made more than/.test(trial.run.failure?.message ?? '');
  return { observed: await observeMore(lab, trial, server), isEndless };
}

/** The same, from a first run that is already made. */
export async function observeMore(lab: Lab, { id, run, repeat }: Trial, server: Server): Promise<Observed | undefined> {
  if (run.exit !== 0) return undefined;
  const runs = [run, ...(await repeat(Math.min(MORE_RUNS, lab.options.runs ?? MORE_RUNS)))];
  const reports = runs.flatMap(({ exit, report }): RunReport[] => (exit === 0 && report ? [report] : []));
  // Code that shrugs off our "no route" answer passes, but not as it would against the real server.
  const unanswered = reports.some(({ requests }) => requests.some(({ source }) => source === 'unscripted'));
  if (reports.length < runs.length || unanswered) return undefined;
  return { runId: id, server, behaviour: commonBehaviour(reports), reports };
}

/** The control: the same server with other values, if the code passes with those too. */
export async function observeControl(lab: Lab, scenario: Scenario, healthy: Observed): Promise<Observed> {
  const { server, behaviour } = healthy;
  const routes = server.routes.map((route) => routeWithOtherValues(route, printedBy(behaviour)));
  if (routes.every((route, i) => route === server.routes[i])) return healthy;
  const { observed } = await observe(lab, 'against a healthy server with other values', scenario, {
    ...server,
    routes,
  });
  return observed ?? healthy;
}

export function printedBy({ prints, writes }: Behaviour): string {
  return [...prints, ...Object.values(writes).flat()].join('\n');
}

/** The scenario of a failing run with its oracle: `reference`, where that tells the failure from success, and the control. */
export function judgedBy(
  { scenario, report }: Match,
  reference: Observed | undefined,
  control: Observed | undefined,
): Scenario {
  const isTelling = reference && tellsApart(reference.behaviour, report);
  // The request that met the fault must still be made, which a right fix may do through another part of a package.
  const mustRun = scenario.mustRun.filter(([, name]) => name !== '*' || !report.requests.some(({ fault }) => fault));
  return {
    ...scenario,
    mustRun,
    control: control?.behaviour,
    ...(isTelling && { reference: reference.behaviour, mustRun: [] }),
  };
}
