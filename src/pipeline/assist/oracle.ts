import type { Server } from '../../bundle/fixture.ts';
import { judgedBy, type Observed, observeControl } from '../reproduce/judge/observe.ts';
import { tryToMatch } from '../reproduce/match.ts';

declare const fromMatch: any, observeMore: any; // TEMP

import type { Reproduction } from '../reproduce/reproduction.ts';
import type { Desk } from './desk.ts';
import type { Matched } from './experiment.ts';
import { accountOf } from './run-account.ts';
import { hasFault, withoutFaults, withPassingFaults } from './script.ts';
import { SentBack } from './stage.ts';

/**
 * Settles what a fix will have to do. It is observed from the unpatched code wherever that can pass; what the author
 * states only adds to it. `mayFlip`: it is enough to say what the buggy code does.
 */
export async function settleOracle(desk: Desk, matched: Matched, mayFlip: boolean): Promise<Reproduction> {
  const { lab, match, when, account, fixture } = matched;
  const { control: healthy, ...server } = fixture;
  const { expect, absent } = match.scenario;
  const sendBack = (problem: string, run = account): SentBack => new SentBack(run, problem);
  if (when === '') throw sendBack('when: say in a few words what makes the code fail.');
  if (absent && !mayFlip)
    throw sendBack('buggy: not yet. Give healthy replies, or say with "expect" what fixed code does.');
  if (expect && !match.report.unmet_expect?.length)
    throw sendBack('expect: the failing run does all of that already, so it cannot tell a fix from the bug.');

  const plain = { ...match.scenario, expect: undefined, mustRun: [] };
  const observe = async (setting: string, some: Server, isNeeded: boolean): Promise<Observed | undefined> => {
    const { trial, match: failsAlike } = await tryToMatch(lab, setting, plain, some);
    const run = accountOf(desk, `Run ${trial.id}, ${setting}`, trial.run);
    if (failsAlike)
      throw sendBack(
        `The code fails in the same way ${setting}. Either no fault is the cause, or a reply that you call healthy is not.`,
        run,
      );
    const observed = await observeMore(lab, trial, some);
    if (!observed && isNeeded)
      throw sendBack(`The unpatched code must pass ${setting}, with every request answered, and does not.`, run);
    return observed;
  };
  const isFaulty = hasFault(server);
  const isCurable = server.routes.every((route) => !route.repeat || !hasFault({ routes: [route] }));
  const recovers = server.routes.some(({ script }) => script.some(({ fault }) => fault) && !script.at(-1)?.fault);
  const cured = isFaulty
    ? await observe('with the faults taken out', withoutFaults(server), recovers && isCurable && !healthy)
    : undefined;
  const base = healthy ? await observe('against the control', healthy, true) : cured;
  const control = base && (await (observeControl as any)(lab, plain, base));
  // A connection that never succeeds leaves a fix nothing to recover with.
  const isReachable = (server.connections ?? []).every(({ times }) => times !== undefined);
  const scenario = judgedBy(match, isCurable && isReachable ? cured : undefined, control);
  if (!(scenario.reference || expect || absent || control || server.deliveries?.length))
    throw sendBack(
      `It fails as the customer's did, and nothing says what a fix must do. ${mayFlip ? 'Add "buggy".' : 'Give healthy replies after the fault, or a control, or "expect".'}`,
    );
  return {
    ...fromMatch(lab, match),
    // An expectation that was only stated gives way to one that was observed.
    scenario: scenario.reference ? { ...scenario, expect: undefined } : scenario,
    fixture: { ...(scenario.reference ? withPassingFaults(server) : server), control: control?.server },
    healthyRun: isFaulty ? base?.runId : undefined,
    found: { what: when, proposedBy: desk.author, others: [] },
  };
}
