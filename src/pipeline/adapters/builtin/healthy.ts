import { isTransient } from '../../../bundle/faults/catalogue.ts';
import type { Route } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Behaviour, Scenario } from '../../../bundle/scenario.ts';
import { faultOf, type RoutePlan, scriptRoutes } from '../../draft/routes.ts';
import type { Exchange } from '../../intake/har.ts';
import { commonBehaviour } from './behaviour.ts';
import { asEmptyPage, asLastPage, isJson, withOtherValues } from './bodies.ts';
import type { Lab } from './lab.ts';
import type { Reproduced } from './reproduce.ts';

// Enough to see what differs from one run to the next.
const MORE_RUNS = 2;

/** What the unpatched code does once the fault is taken away. */
export interface Healthy {
  runId: string;
  plan: RoutePlan;
  behaviour: Behaviour;
  control: { routes: Route[]; behaviour: Behaviour };
}

/** Takes away each suspect in turn, until the code passes. Undefined where no input shows a way to pass. */
export async function findHealthy(lab: Lab, exchanges: Exchange[], found: Reproduced): Promise<Healthy | undefined> {
  for (const faults of suspects(exchanges, found.served)) {
    const rest = exchanges.filter((exchange) => !faults.has(exchange));
    if (rest.length === 0) continue;
    const names = [...new Set(faults.values())].join(' and ');
    const hasNext = rest.some((exchange) => asLastPage(exchange) !== exchange);
    let plan: RoutePlan = { ...found.plan, faults, repeatAs: hasNext ? asLastPage : undefined };
    let reference = await observe(lab, `without ${names}`, found.scenario, scriptRoutes(rest, plan).routes);
    // Other code reads on until a page is empty.
    if (!reference && lab.wasEndless && rest.some((exchange) => asEmptyPage(exchange) !== exchange)) {
      plan = { ...plan, repeatAs: (exchange) => asEmptyPage(asLastPage(exchange)) };
      reference = await observe(
        lab,
        `without ${names}, and with an empty last page`,
        found.scenario,
        scriptRoutes(rest, plan).routes,
      );
    }
    if (!reference) continue;
    if (plan.repeatAs) lab.draft.ledger.infer('A page that is repeated past the recorded ones is made the last page.');
    const { routes } = scriptRoutes(rest, plan);
    const control = (await varied(lab, rest, plan, found.scenario, reference.behaviour)) ?? {
      routes,
      behaviour: reference.behaviour,
    };
    return { ...reference, plan, control };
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
  scenario: Scenario,
  { prints, writes }: Behaviour,
): Promise<Healthy['control'] | undefined> {
  const printed = [...prints, ...Object.values(writes).flat()].join('\n');
  const others = rest.map((exchange) => withOtherValues(exchange, printed));
  if (others.every((exchange, i) => exchange === rest[i])) return undefined;
  const evidenceId = (exchange: Exchange): string => plan.evidenceId(rest[others.indexOf(exchange)] as Exchange);
  const routes = scriptRoutes(others, { ...plan, evidenceId }).routes.map((route): Route => {
    const from = route.source.kind === 'observed' ? `gives ${route.source.evidence.join(', ')}` : route.source.why;
    return { ...route, source: { kind: 'inferred', why: `${from}, with other values` } };
  });
  const seen = await observe(lab, 'against a healthy server with other values', scenario, routes);
  return seen && { routes, behaviour: seen.behaviour };
}

async function observe(
  lab: Lab,
  setting: string,
  scenario: Scenario,
  routes: Route[],
): Promise<{ runId: string; behaviour: Behaviour } | undefined> {
  // Code that runs only after a fault cannot be required here.
  const { id, run, repeat } = await lab.try(setting, { ...scenario, mustRun: [] }, routes);
  if (run.exit !== 0) return undefined;
  const runs = [run, ...(await repeat(MORE_RUNS))];
  const reports = runs.flatMap(({ exit, report }): RunReport[] => (exit === 0 && report ? [report] : []));
  // Code that shrugs off our "no route" answer passes, but not as it would against the real server.
  const unanswered = reports.some(({ requests }) => requests.some(({ route }) => route === null));
  return reports.length === runs.length && !unanswered ? { runId: id, behaviour: commonBehaviour(reports) } : undefined;
}
