import type { MockResponse, Route, Server } from '../../../bundle/fixture.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { step } from '../../../core/options.ts';
import { codeSpan } from '../../../core/text.ts';
import type { Lab } from '../lab.ts';
import { tryToMatch } from '../match.ts';
import { judgedBy, type Observed, observe } from '../observe.ts';
import { fromMatch, type Reproduction } from '../reproduction.ts';
import { cluesIn } from '../search/clues.ts';
import { spoiltFields } from '../search/guesses.ts';
import { inLab } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import type { Sender, Sending } from './sender.ts';

// Just past the usual tolerance first, so that a fix which widens it can pass.
const STALE_MINUTES = [6, 60, 1500];

/** `isSame`: it means what the plain request does, so a fixed handler does the same with it. */
type Variant = [what: string, Sending, isSame: boolean];

/** Looks for a request that makes the customer's server fail, beside one that does not. */
export async function searchDeliveries(
  lab: Lab,
  world: World,
  sender: Sender,
  scenario: Scenario,
  stated: Route[],
): Promise<Reproduction | undefined> {
  const { body, deliver, forged } = sender;
  const serverFor = (sending: Sending, withForged: boolean): Server => ({
    routes: [...stated, ...world.routes],
    deliveries: [deliver(sending), ...(withForged && forged ? [forged] : [])],
  });
  const plainest = { body, isCompact: true };
  lab.deliveries = [deliver(plainest)];
  const passes = (await world.learn(inLab(lab, scenario), stated)).run.exit === 0;
  const observed = async (setting: string, withForged: boolean): Promise<Observed | undefined> =>
    (await observe(lab, setting, scenario, serverFor(plainest, withForged))).observed;
  const guarded = passes && forged ? await observed('given compact JSON, and then a wrong signature', true) : undefined;
  const healthy = guarded ?? (passes ? await observed('given compact JSON', false) : undefined);
  // Where nothing passes, a signature that we guessed may be all that is wrong.
  if (!healthy && sender.isUnsure) return undefined;

  for (const [what, sending, isSame] of variants(lab, body, forged !== undefined, healthy !== undefined)) {
    if (!lab.hasTime) break;
    step(lab.options, `Trying a request: ${what}`);
    const server = serverFor(sending, healthy ? guarded !== undefined : true);
    const { match } = await tryToMatch(lab, `when ${codeSpan(what)}`, scenario, server, { isSearch: true });
    if (!match) continue;
    const failsAtStart = match.report.unmet.some((each) => each.includes('never listened'));
    return {
      ...fromMatch(lab, match),
      scenario: judgedBy(match, isSame ? healthy : undefined, healthy),
      fixture: { ...server, control: healthy?.server },
      healthyRun: healthy?.runId,
      found: failsAtStart ? undefined : { what: healthy ? what : 'it is sent a sound request', others: [] },
    };
  }
  lab.deliveries = healthy?.server.deliveries ?? lab.deliveries;
  return undefined;
}

function variants(lab: Lab, body: unknown, isSigned: boolean, hasHealthy: boolean): Variant[] {
  const indented: Variant = ['the sender indents its JSON, so that writing it again gives other bytes', { body }, true];
  if (!hasHealthy) return [indented];
  const healthy = { status: 200, json: body as MockResponse['json'] };
  const fields = spoiltFields(healthy, cluesIn(lab.draft)).map(
    ({ fault }): Variant => [`the sender ${fault.says}`, { body: fault.spoilt }, false],
  );
  const withNote = (note: string): Sending => ({ body: { ...(body as object), note } });
  const stale = (isSigned ? STALE_MINUTES : []).map(
    (minutes): Variant => [`the signature is ${minutes} minutes old`, { body, ageSeconds: minutes * 60 }, false],
  );
  const others: Variant[] = [
    indented,
    ...fields,
    ['the body holds text that is not ASCII', withNote('Zo\u00eb \u2713'), false],
    ['the body is 200 KB long', withNote('x'.repeat(200_000)), false],
  ];
  return /time|old|stale|toleran/i.test(lab.draft.evidence.failure.message)
    ? [...stale, ...others]
    : [...others, ...stale.slice(0, 1)];
}
