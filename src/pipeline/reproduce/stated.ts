import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { Route } from '../../bundle/fixture.ts';
import type { RunReport } from '../../bundle/run-report.ts';
import { step } from '../../core/options.ts';
import { faultOf, scriptRoutes } from '../ticket/draft/routes.ts';
import type { Exchange } from '../ticket/har.ts';
import { findHealthy, suspects } from './healthy.ts';
import type { Lab } from './lab.ts';
import { tryToMatch } from './match.ts';
import { judgedBy } from './observe.ts';
import { bindRejection } from './rejections.ts';
import { isTwin, type Reproduced } from './reproduce.ts';
import { fromMatch, type Reproduction } from './reproduction.ts';
import type { World } from './world/world.ts';

/** Finishes a reproduction that needed no fault but those that the inputs state: its oracle, control and recovery. */
export async function concludeStated(
  lab: Lab,
  world: World,
  exchanges: Exchange[],
  found: Reproduced,
): Promise<Reproduction> {
  if (found.served.length > 0) step(lab.options, 'Reproduced. Running it again without the fault');
  const healthy = await findHealthy(lab, world, exchanges, found);

  // With no healthy run to go by, only a response that is plainly an error is called a fault.
  const plain = found.served.some(faultOf) ? suspects(exchanges, found.served)[0] : undefined;
  const plan = healthy?.plan ?? { ...found.plan, faults: plain ?? new Map() };
  const faults = [...new Set(found.served.filter((exchange) => plan.faults.has(exchange)))];
  // After a lasting answer such as a 404, a right fix skips or falls back, and so need not end as a healthy run does.
  const isCurable = faults.every((fault) => isTransient(plan.faults.get(fault) ?? ''));
  if (!healthy && faults.length > 0) {
    lab.draft.ledger.infer(
      'The code passed with none of the stated responses, so a fix that needs a healthy one cannot pass until repro/fixture.json has it.',
    );
  }
  const served = found.report.requests.some(({ source }) => source === 'inferred');
  if (!healthy && faults.length === 0 && served && world.routes.length > 0)
    lab.draft.ledger.infer(
      'The code fails against responses that we made up, and passed against none. They may be the cause.',
    );
  const bound = await bindRejection(exchanges, plan, found);
  if (bound)
    lab.draft.ledger.infer(
      'The server rejects the very request that the failing code sends, every time, and no other.',
    );
  const stated = bound ?? scriptRoutes(exchanges, plan).routes;
  const hasTwin = (route: Route): boolean => world.routes.some((other) => isTwin(route, other));
  let routes = [...stated.map((route) => (hasTwin(route) ? outlasting(route, found.report) : route)), ...world.routes];
  if (stated.some(hasTwin) && !(await tryToMatch(lab, 'with a server that recovers', found.scenario, { routes })).match)
    routes = [...stated.map((route) => (hasTwin(route) ? { ...route, repeat: true } : route)), ...world.routes];
  return {
    ...fromMatch(lab, found),
    scenario: judgedBy(found, isCurable ? healthy : undefined, healthy?.control),
    fixture: { routes, control: healthy?.control.server },
    healthyRun: healthy?.runId,
    faults,
    isRejection: bound !== undefined,
  };
}

/** A fault that passes is given as often as the failing code asked. Any other stays, unless credentials expired. */
function outlasting(route: Route, { requests }: RunReport): Route {
  const last = route.script.at(-1) as Route['script'][0];
  const hasExpired = last.fault === 'http_401' && requests.some(({ status }) => status !== null && status < 300);
  if (route.repeat || !(isTransient(last.fault ?? '') || hasExpired)) return { ...route, repeat: true };
  const met = requests.filter(({ fault, url }) => fault === last.fault && new URL(url).pathname === route.match.path);
  return { ...route, script: [...route.script, ...met.slice(route.script.length).map(() => last)] };
}
