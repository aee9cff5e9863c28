import { addressOf, type Case, type Rule } from '../../bundle/case.ts';
import { mergeTrees } from '../../bundle/tree.ts';
import type { Gain } from '../fix/added-routes.ts';
import { rulesOf } from '../reproduce/compile/rules.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { describeInferred } from '../ticket/draft/routes.ts';

/** A draft and its reproduction with the routes that a pin needs. */
export function withGain(draft: Draft, reproduction: Reproduction, gain: Gain | undefined): [Draft, Reproduction] {
  if (!gain) return [draft, reproduction];
  for (const inferred of gain.routes.flatMap(describeInferred)) draft.ledger.infer(inferred);
  return [
    { ...draft, files: mergeTrees(draft.files, gain.files) },
    { ...reproduction, case: withGainedRules(reproduction.case, gain), fixture: gain.fixture },
  ];
}

/** The case with the healthy answers that a fix needs, each in the place of our earlier one for that address. */
export function withGainedRules(given: Case, { routes }: Gain): Case {
  const gained = routes.flatMap((route) => rulesOf(route, route.source.kind === 'stated' ? 'stated' : 'inferred'));
  const placeOf = (rule: Rule): string => {
    const { method, origin, path } = addressOf(rule);
    return `${method} ${origin?.replace(/^\w+/, '')}${path}`;
  };
  const stays = (rule: Rule): boolean =>
    rule.source !== 'inferred' ||
    rule.json === undefined ||
    rule.status !== undefined ||
    !gained.some((each) => placeOf(each) === placeOf(rule));
  return {
    ...given,
    server: given.server?.filter(stays),
    healthy: [...(given.healthy ?? []).filter(stays), ...gained],
  };
}
