import type { Route, Server } from '../../bundle/fixture.ts';
import { HANG } from '../../signature/trace.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { faultOf, scriptRoutes } from '../ticket/draft/routes.ts';
import { progressIn } from '../ticket/gate/hang.ts';
import type { Exchange } from '../ticket/har.ts';
import { asLastPage } from './bodies.ts';
import { searchDeliveries } from './callers/delivered.ts';
import type { Setup } from './callers/setups.ts';
import { isIdle, type Missed } from './explain.ts';
import type { Lab, Trial } from './lab.ts';
import { fittingSignature } from './match.ts';
import { planFor, reproduce } from './reproduce.ts';
import type { Reproduction } from './reproduction.ts';
import { searchFaults } from './search/search.ts';
import { concludeStated } from './stated.ts';
import { inLab } from './world/subject.ts';
import type { World } from './world/world.ts';

type Outcome = Reproduction | Missed;

interface Trying extends Setup {
  lab: Lab;
  world: World;
  exchanges: Exchange[];
  /** The routes of the stated responses that are no errors. */
  sound: Route[];
  /** The plainest run against the stated responses, once there has been one. */
  stated?: ScenarioRun;
}

/** Looks for the failure with one setup. Each step guesses more than the one before it. */
export async function trySetup(lab: Lab, world: World, setup: Setup, exchanges: Exchange[]): Promise<Outcome> {
  const healthy = exchanges.filter((exchange) => !faultOf(exchange));
  const sound = scriptRoutes(healthy, { ...planFor(lab, exchanges), repeatAs: asLastPage }).routes;
  const trying: Trying = { ...setup, lab, world, exchanges, sound };
  return (await withInputsAlone(trying)) ?? withLearnedServer(trying);
}

async function withInputsAlone(trying: Trying): Promise<Outcome | undefined> {
  const { lab, world, sender, scenario, sound, exchanges } = trying;
  const delivered = sender && (await searchDeliveries(lab, world, sender, scenario, sound));
  if (delivered) return delivered;
  if (exchanges.length === 0 && (sender || mayCall(lab.draft))) return undefined;
  const found = await asStated(trying);
  return found ?? (trying.stated && isIdle(lab.draft, trying.stated) ? { run: trying.stated } : undefined);
}

/** With healthy answers to the requests that no input answers. */
async function withLearnedServer(trying: Trying): Promise<Outcome> {
  const { lab, world, sender, scenario, sound, exchanges, stated } = trying;
  const { draft } = lab;
  const healthy = await world.learn(inLab(lab, scenario), sound);
  const { run } = healthy;
  const failsAnyway = !healthy.ranOut && fittingSignature(draft, run) !== undefined;
  if (isIdle(draft, run) || (failsAnyway && sender?.isUnsure)) return { run };

  const wasUnanswered = stated?.report?.requests.some(({ source }) => source === 'unscripted');
  // Some requests are made only after a fault.
  if (wasUnanswered && exchanges.some(faultOf))
    await world.learn(inLab(lab, scenario), scriptRoutes(exchanges, planFor(lab, exchanges)).routes);
  const isOffline = run.report?.requests.length === 0;
  const found = failsAnyway || wasUnanswered || (isOffline && !stated) ? await asStated(trying) : undefined;
  if (found) return found;
  if (isOffline || failsAnyway || !run.report || isAnyHang(draft)) return { run: trying.stated ?? run };
  return withFaults(trying, healthy.isProbed || wasUnanswered ? undefined : healthy);
}

/** `known` is a plain run against the healthy server as it now stands. */
async function withFaults(trying: Trying, known: Trial | undefined): Promise<Outcome> {
  const { lab, world, scenario, sound } = trying;
  const server: Server = { routes: [...sound, ...world.routes] };
  const trial = known ?? (await lab.try('against a healthy server', scenario, server, { isSearch: true }));
  const searched = await searchFaults(lab, world.vendor, scenario, server, trial);
  if ('fixture' in searched) return searched;
  const found = !trying.stated && lab.hasTime ? await asStated(trying) : undefined;
  return found ?? { run: trial.run, searched };
}

async function asStated(trying: Trying): Promise<Reproduction | undefined> {
  const { lab, world, scenario, exchanges } = trying;
  const { first, found } = await reproduce(lab, scenario, exchanges, world.routes);
  trying.stated = first;
  return found && concludeStated(lab, world, exchanges, found);
}

/** With no marker of progress, any server that stalls would do. */
function isAnyHang({ signature, evidence }: Draft): boolean {
  return signature.exception_type === HANG && signature.top_frames.length === 0 && !progressIn(evidence);
}

/** Code that names no client is run as it is first, which saves a probe. */
function mayCall({ app }: Draft): boolean {
  return app.files.some(
    ({ program, source }) => program.packages.length > 0 || /http|fetch|urllib|socket/i.test(source.text),
  );
}
