import type { Case, Rule } from '../../../bundle/case.ts';
import type { Server } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Behaviour, Scenario } from '../../../bundle/scenario.ts';
import type { Tree } from '../../../bundle/tree.ts';
import { routeWithOtherValues } from '../bodies.ts';
import { compileProgram } from '../compile/program.ts';
import type { Experiment, Outcome } from '../experiment.ts';
import type { Lab, Trial } from '../lab.ts';
import type { Match } from '../match.ts';
import { commonBehaviour, tellsApart } from './behaviour.ts';

// Enough to see what differs from one run to the next.
const MORE_RUNS = 2;
const PATIENCE_MS = 35_000;

/** What the unpatched code does against a server with which it passes. */
export interface Observed {
  runId: string;
  server: Server;
  behaviour: Behaviour;
}

/** A reproduction, and what a fix is held to. */
export interface Judged {
  outcome: Outcome & { match: Match };
  /** The rules that bring the failure on. */
  causes: Rule[];
  /** What the unpatched code does without them. */
  healthy?: Observed;
  /** The same, where a fix must do as much in spite of them. */
  reference?: Observed;
  control?: Observed;
}

/** Gives nothing where the code does not pass every time. `isEndless`: it was stopped for asking without end. */
export async function observeCase(
  experiment: Experiment,
  given: Case,
  setting: string,
  tolerate?: string[],
): Promise<{ observed?: Observed; isEndless: boolean; isUnanswered: boolean }> {
  const { lab } = experiment;
  const { scenario, files } = await compileProgram(lab.draft, given);
  const { server } = experiment.compileServer(given, []);
  const settings = { files, isSearch: true, extraMs: PATIENCE_MS };
  const trial = await lab.try(setting, plain({ ...scenario, ...(tolerate && { tolerate }) }), server, settings);
  const { failure, report } = trial.run;
  return {
    observed: await observeMore(lab, trial, server),
    isEndless: /^the program made more than/.test(failure?.message ?? ''),
    isUnanswered: report?.requests.some(({ source }) => source === 'unscripted') === true,
  };
}

/** The control: the same server with other values, if the code passes with those too. */
export async function observeControl(lab: Lab, scenario: Scenario, files: Tree, healthy: Observed): Promise<Observed> {
  const routes = healthy.server.routes.map((route) => routeWithOtherValues(route, printedBy(healthy.behaviour)));
  if (routes.every((route, i) => route === healthy.server.routes[i])) return healthy;
  const server = { ...healthy.server, routes };
  const trial = await lab.try('against a healthy server with other values', plain(scenario), server, { files });
  return (await observeMore(lab, trial, server)) ?? healthy;
}

/** Code that runs only after a fault cannot be required here, and nor can what a fix must do. */
function plain(scenario: Scenario): Scenario {
  return { ...scenario, mustRun: [], expect: undefined, absent: undefined };
}

async function observeMore(lab: Lab, { id, run, repeat }: Trial, server: Server): Promise<Observed | undefined> {
  if (run.exit !== 0) return undefined;
  const runs = [run, ...(await repeat(Math.min(MORE_RUNS, lab.options.runs ?? MORE_RUNS)))];
  const reports = runs.flatMap(({ exit, report }): RunReport[] => (exit === 0 && report ? [report] : []));
  // Code that shrugs off our "no route" answer passes, but not as it would against the real server.
  const unanswered = reports.some(({ requests }) => requests.some(({ source }) => source === 'unscripted'));
  if (reports.length < runs.length || unanswered) return undefined;
  return { runId: id, server, behaviour: commonBehaviour(reports) };
}

function printedBy({ prints, writes }: Behaviour): string {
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
