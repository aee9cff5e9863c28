import type { Fixture } from '../../bundle/fixture.ts';
import type { RunReport } from '../../bundle/run-report.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { filterTree, mergeTrees } from '../../bundle/tree.ts';
import type { Signature } from '../../signature/failure.ts';
import { HANG } from '../../signature/trace.ts';
import { describeInferred } from '../ticket/draft/routes.ts';
import type { Exchange } from '../ticket/har.ts';
import type { Setup } from './callers/setups.ts';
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
  /** Who thought of it, where no search did. */
  proposedBy?: string;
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

/** Notes in the draft what the reproduction assumes, and gives it the certificates that it needs. */
export async function finish(
  lab: Lab,
  { caller, assumption }: Omit<Setup, 'scenario'>,
  reproduction: Reproduction,
): Promise<Reproduction> {
  const { draft, deliveries } = lab;
  const { ledger, manifest } = draft;
  const { control, ...server } = { deliveries, ...reproduction.fixture };
  if (assumption) ledger.infer(assumption);
  if (caller) manifest.protected.push(`repro/app/${caller.path}`);
  if (reproduction.signature !== draft.signature)
    ledger.infer('The signature leaves out the frames of packages whose versions no input states, since ours differ.');
  for (const inferred of server.routes.flatMap(describeInferred)) ledger.infer(inferred);
  for (const { host, source } of server.connections ?? [])
    if (source.kind === 'inferred') ledger.infer(`${host} ${source.why}.`);
  draft.files = mergeTrees(
    filterTree(draft.files, (path) => !path.startsWith('tls/')),
    await lab.hosts.certificatesFor(server),
  );
  // A fix may take its time, so only a hang is watched for so closely.
  const stallSeconds = draft.signature.exception_type === HANG ? reproduction.scenario.stallSeconds : undefined;
  return {
    ...reproduction,
    scenario: { ...reproduction.scenario, stallSeconds },
    fixture: { ...server, control: control && { deliveries, ...control } },
  };
}
