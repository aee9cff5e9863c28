import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { Route, Server } from '../../bundle/fixture.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { faultOf, type RoutePlan, scriptRoutes } from '../ticket/draft/routes.ts';
import type { Exchange } from '../ticket/har.ts';
import { asEmptyPage, asLastPage, isJson, markedAsVaried, routeWithOtherValues, withOtherValues } from './bodies.ts';
import type { Lab } from './lab.ts';
import { type Observed, observe, printedBy } from './observe.ts';
import type { Reproduced } from './reproduce.ts';
import { inLab } from './world/subject.ts';
import type { World } from './world/world.ts';

/** What the unpatched code does once the fault is taken away. */
export interface Healthy extends Observed {
  plan: RoutePlan;
  control: Observed;
}

/** Takes away each suspect in turn, until the code passes. Undefined where no way to pass is found. */
export async function findHealthy(
  lab: Lab,
  world: World,
  exchanges: Exchange[],
  found: Reproduced,
): Promise<Healthy | undefined> {
  const { scenario } = found;
  const candidates = suspects(exchanges, found.served);
  // What the inputs state comes first. A success of our own making is put only in the place of a plain error.
  const plain = candidates.slice(0, found.served.some(faultOf) ? 1 : 0);
  for (const [i, faults] of [...candidates, ...plain].entries()) {
    const rest = exchanges.filter((exchange) => !faults.has(exchange));
    const mayInfer = i >= candidates.length;
    if (rest.length === 0 && !mayInfer) continue;
    const setting = `without ${[...new Set(faults.values())].join(' and ')}`;
    const hasNext = rest.some((exchange) => asLastPage(exchange) !== exchange);
    let plan: RoutePlan = { ...found.plan, faults, repeatAs: hasNext ? asLastPage : undefined };
    const server = (): Server => ({ routes: [...scriptRoutes(rest, plan).routes, ...world.routes] });
    if (
      mayInfer &&
      (await world.learn(inLab(lab, { ...scenario, mustRun: [] }), scriptRoutes(rest, plan).routes)).run.exit !== 0
    )
      continue;
    let { observed, isEndless } = await observe(lab, setting, scenario, server());
    // Other code reads on until a page is empty.
    if (isEndless && rest.some((exchange) => asEmptyPage(exchange) !== exchange)) {
      plan = { ...plan, repeatAs: (exchange) => asEmptyPage(asLastPage(exchange)) };
      ({ observed } = await observe(lab, `${setting}, and with an empty last page`, scenario, server()));
    }
    if (!observed) continue;
    if (plan.repeatAs) lab.draft.ledger.infer('A page that is repeated past the recorded ones is made the last page.');
    return {
      ...observed,
      plan,
      control: (await varied(lab, rest, plan, world.routes, scenario, observed)) ?? observed,
    };
  }
  return undefined;
}

/** A 404 that the code expects is no fault, and a 200 can be one, so the last responses before the failure are tried. */
export function suspects(exchanges: Exchange[], served: Exchange[]): Map<Exchange, string>[] {
  const lastBad = served.findLast(faultOf);
  const last = served.at(-1);
  const named = (keep: (exchange: Exchange) => boolean): [Exchange, string][] =>
    exchanges
      .filter((exchange) => faultOf(exchange) && keep(exchange))
      .map((exchange) => [exchange, faultOf(exchange) as string]);
  const passes = (exchange: Exchange): boolean => isTransient(faultOf(exchange) ?? '');
  const like = (exchange: Exchange): boolean =>
    exchange.status === lastBad?.status && exchange.url.pathname === lastBad.url.pathname;
  return [
    ...(lastBad ? [new Map(named((exchange) => passes(exchange) || like(exchange)))] : []),
    ...(last && !faultOf(last)
      ? [
          new Map([
            ...named(passes),
            [last, last.status === 200 && !isJson(last) ? 'unreadable_response' : 'unexpected_response'],
          ]),
        ]
      : []),
  ];
}

async function varied(
  lab: Lab,
  rest: Exchange[],
  plan: RoutePlan,
  inferred: Route[],
  scenario: Scenario,
  { behaviour }: Observed,
): Promise<Observed | undefined> {
  const printed = printedBy(behaviour);
  const others = rest.map((exchange) => withOtherValues(exchange, printed));
  const more = inferred.map((route) => routeWithOtherValues(route, printed));
  if (others.every((exchange, i) => exchange === rest[i]) && more.every((route, i) => route === inferred[i]))
    return undefined;
  const originals = new Map(others.map((exchange, i) => [exchange, rest[i] as Exchange]));
  const evidenceId = (exchange: Exchange): string => plan.evidenceId(originals.get(exchange) as Exchange);
  const routes = scriptRoutes(others, { ...plan, evidenceId }).routes.map(markedAsVaried);
  return (await observe(lab, 'against a healthy server with other values', scenario, { routes: [...routes, ...more] }))
    .observed;
}
