import type { RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { compareFailure, signatureProblem } from '../../../signature/compare.ts';
import { ANONYMOUS, type Frame, type Signature } from '../../../signature/failure.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import { argumentsOf } from '../../draft/arguments.ts';
import type { Draft } from '../../draft/draft.ts';
import { faultOf, type RoutePlan, scriptRoutes } from '../../draft/routes.ts';
import type { Exchange } from '../../intake/har.ts';
import { type Attempt, furtherAttempts } from './attempts.ts';
import { explainMiss } from './explain.ts';
import type { Lab, Trial } from './lab.ts';

/** A run of the customer's code that failed as their log says. */
export interface Reproduced {
  runId: string;
  scenario: Scenario;
  plan: RoutePlan;
  signature: Signature;
  report: RunReport;
  /** The exchanges whose responses it was given, in order. */
  served: Exchange[];
  repeat: Trial['repeat'];
}

/** Runs the code against the responses that the inputs state, and refuses where that does not give the failure. */
export async function reproduce(lab: Lab, exchanges: Exchange[]): Promise<Reproduced> {
  const { draft } = lab;
  const faults = new Map(
    exchanges.flatMap((exchange) => (faultOf(exchange) ? [[exchange, faultOf(exchange) as string] as const] : [])),
  );
  let first: ScenarioRun | undefined;
  const attempts: Attempt[] = [
    { setting: exchanges.length > 0 ? 'with the stated responses' : 'with no server', env: draft.env },
  ];
  for (const { setting, assumption, inOrder, env } of attempts) {
    const plan: RoutePlan = {
      inOrder,
      faults,
      known: exchanges,
      evidenceId: (exchange) => draft.ledger.idOf(exchange),
    };
    const { routes, origins } = scriptRoutes(exchanges, plan);
    const scenario: Scenario = {
      entry: `app/${draft.app.entry.path}`,
      args: argumentsOf(draft.app.entry.path, draft.evidence.commands),
      env,
      plainErrors: draft.evidence.failure.frames.length === 0,
      mustRun: codeThatFailed(draft.signature.top_frames),
      mustRequest: false,
      tolerate: [],
    };
    let { id, run, repeat } = await lab.try(setting, scenario, routes);
    if (!first) attempts.push(...furtherAttempts(draft, exchanges, run.report));
    first ??= run;
    const logged = run.report?.logged ?? [];
    scenario.tolerate = logged.filter((summary) => !isTheFailure(summary, draft));
    if (!fittingSignature(draft, run) && scenario.tolerate.length > 0 && scenario.tolerate.length < logged.length) {
      ({ id, run, repeat } = await lab.try(`${setting}, ignoring the other errors that it logs`, scenario, routes));
    }
    const signature = fittingSignature(draft, run);
    // A failure that follows a request which we could not answer is our doing, even if it looks the same.
    if (!signature || !run.report || run.report.requests.at(-1)?.route === null) continue;
    if (assumption) draft.ledger.infer(assumption);
    if (signature !== draft.signature)
      draft.ledger.infer(
        'The signature leaves out the frames of packages whose versions no input states, since ours differ.',
      );
    const served = run.report.requests.flatMap(({ route, reply }) => origins[route ?? -1]?.[reply ?? -1] ?? []);
    return {
      runId: id,
      scenario: { ...scenario, mustRun: run.report.ran, mustRequest: served.length > 0 },
      plan,
      signature,
      report: run.report,
      served,
      repeat,
    };
  }
  throw explainMiss(draft, first as ScenarioRun);
}

/** The innermost function of the customer's that has a name, and the module of the package that they called. */
function codeThatFailed(frames: Frame[]): Frame[] {
  const isApp = ([module]: Frame): boolean => module.startsWith('app/');
  const innermost = frames.findLastIndex(isApp);
  const own =
    frames.findLast((frame) => isApp(frame) && !frame[1].startsWith('<')) ??
    (frames[innermost] && [frames[innermost][0], ANONYMOUS]);
  const called = frames[innermost + 1];
  return [...(own ? [own as Frame] : []), ...(called ? [[called[0], '*'] as Frame] : [])];
}

/** `summary` is `Type: first line`, with every number as 0. */
function isTheFailure(summary: string, { evidence: { failure } }: Draft): boolean {
  return summary.startsWith(
    `${failure.type}: ${(failure.message.split('\n')[0] as string).replace(/\d+/g, '0').slice(0, 16).trimEnd()}`,
  );
}

/** The customer's signature if the run matches it; else that signature without frames whose versions we had to guess. */
function fittingSignature({ signature, evidence }: Draft, { exit, failure }: ScenarioRun): Signature | undefined {
  if (exit !== 1 || !failure) return undefined;
  const owners = evidence.failure.frames.map((frame) => evidence.authoring.ownerOf(frame));
  const guessed = owners.flatMap((owner) =>
    owner.kind === 'library' && !evidence.versionOf(owner.name) ? [owner.module] : [],
  );
  const sure = { ...signature, top_frames: signature.top_frames.filter(([module]) => !guessed.includes(module)) };
  return [signature, sure].find((each) => !signatureProblem(each) && compareFailure(each, failure).matches);
}
