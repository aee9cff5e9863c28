import type { Case, Rule } from '../../../bundle/case.ts';
import type { Server } from '../../../bundle/fixture.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import { compileProgram, withoutDemands } from '../compile/program.ts';
import type { Experiment, Outcome } from '../experiment.ts';
import type { Match } from '../match.ts';

const PATIENCE_MS = 35_000;

/** A server against which the unpatched code passes. */
export interface Observed {
  runId: string;
  run: ScenarioRun;
  setting: string;
  case: Case;
  server: Server;
}

/** A reproduction, and what brings it on. */
export interface Judged {
  outcome: Outcome & { match: Match };
  causes: Rule[];
  /** The server without them. */
  healthy?: Observed;
  /** The same, where a real server could be so. */
  control?: Observed;
}

/** Gives nothing where the code does not pass. `isEndless`: it was stopped for asking without end. */
export async function observeCase(
  experiment: Experiment,
  given: Case,
  setting: string,
  tolerate?: string[],
  extraMs = PATIENCE_MS,
): Promise<{ observed?: Observed; run: ScenarioRun; isEndless: boolean; isUnanswered: boolean }> {
  const { lab } = experiment;
  const { scenario, files } = await compileProgram(lab.draft, given);
  const { server } = experiment.compileServer(given, []);
  const settings = { files, isSearch: true, extraMs };
  const plain = withoutDemands({ ...scenario, ...(tolerate && { tolerate }) });
  const { id, run } = await lab.try(setting, plain, server, settings);
  // Code that shrugs off our "no route" answer passes, but not as it would against the real server.
  const isUnanswered = run.report?.requests.some(({ source }) => source === 'unscripted') === true;
  const observed = { runId: id, run, setting, case: experiment.completed(given), server };
  return {
    observed: run.exit === 0 && !isUnanswered ? observed : undefined,
    run,
    isEndless: /^the program made more than/.test(run.failure?.message ?? ''),
    isUnanswered,
  };
}
