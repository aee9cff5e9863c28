import type { Fixture } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import type { Signature } from '../../../signature/failure.ts';
import type { Exchange } from '../../intake/har.ts';
import type { Experiment, Lab } from './lab.ts';
import type { Match } from './match.ts';

/** What an adapter adds to a draft. */
export interface Reproduction {
  scenario: Scenario;
  fixture: Omit<Fixture, 'format_version'>;
  signature: Signature;
  experiments: Experiment[];
  /** The experiments in which the code failed as the customer's did, and in which it passed without the fault. */
  failingRun: string;
  healthyRun?: string;
  /** The faulty responses that the inputs state and the failing run was given. */
  faults: Exchange[];
  /** The fault that a search found, where the inputs state none. */
  found?: Finding;
  /** The server refused the request for what it held. */
  isRejection: boolean;
  /** Of the failing run. */
  report: RunReport;
  requestCount: number;
  runtimeVersion: string;
}

export interface Finding {
  /** Completes "when ...". */
  what: string;
  /** What the server sent was within the rules. */
  isSound?: boolean;
  /** Other faults with which the code failed in the same way. */
  others: { what: string; runId: string }[];
}

/** The parts of a reproduction that follow from its failing run. */
export function fromMatch(lab: Lab, { scenario, signature, runId, report }: Match): Omit<Reproduction, 'fixture'> {
  return {
    scenario,
    signature,
    experiments: lab.experiments,
    failingRun: runId,
    faults: [],
    isRejection: false,
    report,
    requestCount: report.requests.length,
    runtimeVersion: report.runtime_version,
  };
}
