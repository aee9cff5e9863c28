import type { Bug, Effect } from '../bundle/suite-report.ts';

const EFFECTS: Record<Effect, string> = {
  brought_back: 'brought back',
  other_failure: 'fails in another way',
  undecided: 'not decided',
  fixed: 'fixed',
  still_open: 'still open',
  needs_patch: 'still needs its patch',
  still_fixed: 'still fixed',
};

/** A row for each thing that the build does to the bug, with the ids of those cases. */
export function rowsOf({ cases }: Bug): [effect: string, ids: string][] {
  const effects = [...new Set(cases.map(({ effect }) => effect))];
  const idsOf = (wanted: Effect): string[] => cases.filter(({ effect }) => effect === wanted).map(({ id }) => id);
  return effects.map((effect) => [EFFECTS[effect], idsOf(effect).join(', ')]);
}
