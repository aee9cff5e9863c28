import type { Route } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import type { Lab, Trial } from '../lab.ts';
import { fittingSignature } from '../match.ts';
import { type ProbeSettings, probeFiles } from './probe.ts';

/** A program for which a healthy server is being worked out. */
export interface Subject {
  hasTime(): boolean;
  run(routes: Route[], probe?: ProbeSettings): Promise<Trial>;
  /** Makes the mock answer for the hosts that a run was turned away from. False where there is no new one. */
  learnHosts(report: RunReport): boolean;
  isTheFailure(run: ScenarioRun): boolean;
}

/** The customer's code. */
export function inLab(lab: Lab, scenario: Scenario): Subject {
  const { draft } = lab;
  return {
    hasTime: () => lab.hasTime,
    async run(routes, probe) {
      const files = probe && (await probeFiles(draft.evidence.authoring, draft.files, probe));
      return lab.try(probe ? '' : 'against a healthy server', scenario, { routes }, { isSearch: true, files });
    },
    learnHosts: (report) => lab.hosts.learn(report),
    isTheFailure: (run) => fittingSignature(draft, run) !== undefined,
  };
}
