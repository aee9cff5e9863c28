import { isTransient } from '../../../bundle/faults/catalogue.ts';
import type { Fixture } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { type ExecutionOptions, step } from '../../../core/options.ts';
import type { Runner } from '../../../runner/runner.ts';
import type { Signature } from '../../../signature/failure.ts';
import type { Draft } from '../../draft/draft.ts';
import { faultOf, scriptRoutes } from '../../draft/routes.ts';
import type { Exchange } from '../../intake/har.ts';
import { tellsApart } from './behaviour.ts';
import { findHealthy, suspects } from './healthy.ts';
import { type Experiment, Lab } from './lab.ts';
import { bindRejection } from './rejections.ts';
import { reproduce } from './reproduce.ts';

/** What an adapter adds to a draft. */
export interface Reproduction {
  scenario: Scenario;
  fixture: Pick<Fixture, 'routes' | 'control'>;
  signature: Signature;
  experiments: Experiment[];
  /** The experiments in which the code failed as the customer's did, and in which it passed without the fault. */
  failingRun: string;
  healthyRun?: string;
  /** The faulty responses that the failing run was given. */
  faults: Exchange[];
  /** The server refused the request for what it held. */
  isRejection: boolean;
  /** Of the failing run. */
  report: RunReport;
  requestCount: number;
  runtimeVersion: string;
}

/** Runs the customer's code, unchanged, against the responses that the inputs state. No model is involved. */
export async function runBuiltin(draft: Draft, runner: Runner, options: ExecutionOptions): Promise<Reproduction> {
  const lab = new Lab(draft, runner, options);
  // An error's status is evidence without its body. A success is not.
  const exchanges = draft.evidence.exchanges.filter((exchange) => exchange.body || exchange.status >= 300);
  step(options, `Running the customer's code on the ${runner.name} runner`);
  const found = await reproduce(lab, exchanges);
  if (found.served.length > 0) step(options, 'Reproduced. Running it again without the fault');
  const healthy = await findHealthy(lab, exchanges, found);

  // With no healthy run to go by, only a response that is plainly an error is called a fault.
  const plain = found.served.some(faultOf) ? suspects(exchanges, found.served)[0] : undefined;
  const plan = healthy?.plan ?? { ...found.plan, faults: plain ?? new Map() };
  const faults = [...new Set(found.served.filter((exchange) => plan.faults.has(exchange)))];
  const scenario = { ...found.scenario, control: healthy?.control.behaviour };
  // After a lasting answer such as a 404, a right fix skips or falls back, and so need not end as a healthy run does.
  if (
    healthy &&
    faults.every((fault) => isTransient(plan.faults.get(fault) ?? '')) &&
    tellsApart(healthy.behaviour, found.report)
  ) {
    Object.assign(scenario, { reference: healthy.behaviour, mustRun: [] });
  }
  if (!healthy && faults.length > 0) {
    draft.ledger.infer(
      'The code passed with none of the stated responses, so a fix that needs a healthy one cannot pass until repro/fixture.json has it.',
    );
  }
  const bound = await bindRejection(exchanges, plan, found);
  if (bound)
    draft.ledger.infer('The server rejects the very request that the failing code sends, every time, and no other.');
  const routes = bound ?? scriptRoutes(exchanges, plan).routes;
  for (const { match, source } of routes) {
    if (source.kind === 'inferred')
      draft.ledger.infer(`${match.method ?? '*'} ${match.host}${match.path} ${source.why}.`);
  }
  return {
    scenario,
    fixture: { routes, control: healthy && { routes: healthy.control.routes } },
    signature: found.signature,
    experiments: lab.experiments,
    failingRun: found.runId,
    healthyRun: healthy?.runId,
    faults,
    isRejection: bound !== undefined,
    report: found.report,
    requestCount: found.report.requests.length,
    runtimeVersion: found.report.runtime_version,
  };
}
