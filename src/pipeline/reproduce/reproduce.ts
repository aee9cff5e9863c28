import type { Route } from '../../bundle/fixture.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import { plainFaults, type RoutePlan, scriptRoutes } from '../ticket/draft/routes.ts';
import type { Exchange } from '../ticket/har.ts';
import { type Attempt, furtherAttempts } from './attempts.ts';
import type { Lab } from './lab.ts';
import { type Match, tryToMatch } from './match.ts';

export interface Reproduced extends Match {
  plan: RoutePlan;
  /** The exchanges whose responses it was given, in order. */
  served: Exchange[];
}

export function planFor(lab: Lab, exchanges: Exchange[]): RoutePlan {
  return {
    faults: plainFaults(exchanges),
    known: exchanges,
    evidenceId: (exchange) => lab.draft.ledger.idOf(exchange),
  };
}

/** Runs the code against the responses that the inputs state, with `inferred` for the rest, and no other fault. */
export async function reproduce(
  lab: Lab,
  base: Scenario,
  exchanges: Exchange[],
  inferred: Route[],
): Promise<{ found?: Reproduced; first: ScenarioRun }> {
  const { draft } = lab;
  let first: ScenarioRun | undefined;
  const healthy = inferred.length > 0 ? 'against a healthy server' : 'with no server';
  const attempts: Attempt[] = [{ setting: exchanges.length > 0 ? 'with the stated responses' : healthy, changes: {} }];
  for (const { setting, assumption, inOrder, changes } of attempts) {
    const plan = { ...planFor(lab, exchanges), inOrder };
    const { routes, origins } = scriptRoutes(exchanges, plan);
    // A healthy twin would cure a stated fault at the client's first retry.
    const others = inferred.filter((route) => !routes.some((stated) => isTwin(stated, route)));
    const { trial, match } = await tryToMatch(
      lab,
      setting,
      { ...base, ...changes },
      { routes: [...routes, ...others] },
    );
    if (!first) attempts.push(...furtherAttempts(draft, base, exchanges, trial.run.report));
    first ??= trial.run;
    if (!match) continue;
    if (assumption) draft.ledger.infer(assumption);
    const served = match.report.requests.flatMap(({ route, reply }) => origins[route ?? -1]?.[reply ?? -1] ?? []);
    return { first, found: { ...match, plan, served } };
  }
  return { first: first as ScenarioRun };
}

/** Whether an inferred route would answer the requests of a stated one that has nothing but faults. */
export function isTwin({ match, script }: Route, { match: other }: Route): boolean {
  const [parts, pattern] = [match.path?.split('/') ?? [], other.path?.split('/')];
  return (
    script.every(({ fault }) => fault) &&
    (other.host ?? match.host) === match.host &&
    (!match.method || !other.method || match.method === other.method) &&
    (!pattern || (pattern.length === parts.length && pattern.every((part, i) => part === '*' || part === parts[i])))
  );
}
