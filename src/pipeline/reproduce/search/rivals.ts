import type { Family } from '../../../bundle/faults/fault.ts';
import { step } from '../../../core/options.ts';
import { plural } from '../../../core/text.ts';
import { faultIn } from '../compile/replies.ts';
import { isGuess, replacing } from '../entries.ts';
import { type Experiment, reproduces } from '../experiment.ts';
import type { Change } from './change.ts';
import { attemptsAt } from './refinements.ts';
import { nameOf, type Searched, type Tried, tryChanges } from './search.ts';

const MOST_HINTED = 2;
/** The fault that stands for its family, where the inputs point to none in it. */
const PLAINEST = ['http_503', 'reset', 'refused', 'expired_certificate'];

/** Other causes that explain the log as well as the one that was found. */
export async function findRivals(experiment: Experiment, { found, tried, untried }: Searched): Promise<Tried[]> {
  const { rule } = found ?? {};
  if (!found || !rule || !isGuess(rule) || experiment.isEndless) return [];
  const matched = tried.filter((each) => each !== found && reproduces(each.outcome) && nameOf(each) !== nameOf(found));
  // An error that states the status, or quotes the server, leaves no doubt of the kind.
  const { symptoms, message } = experiment.clues;
  if (symptoms.status || JSON.stringify(rule).includes(JSON.stringify(message).slice(-21, -1))) return matched;
  const known = new Set(tried.map(nameOf));
  const fresh = untried.filter(
    (change) =>
      change.rule && !change.waitMs && !/stall/.test(nameOf(change)) && known.size < known.add(nameOf(change)).size,
  );
  const hinted = fresh.filter(({ weight }) => weight > 1).slice(0, MOST_HINTED);
  // An error about a field's value comes from no failed connection.
  const unrelated =
    rule.set || rule.unset
      ? []
      : fresh.filter((change) => PLAINEST.includes(nameOf(change)) && familyOf(change) !== familyOf(found));
  // A client that retries must be outlasted by a rival too.
  const outlasted = tried.filter(
    ({ rule: other, outcome }) => other?.times && attemptsAt(outcome, other) > other.times,
  );
  const changes = [...new Set([...hinted, ...unrelated, ...outlasted.slice(0, MOST_HINTED)])].map((change) => {
    const lasting = change.rule && { ...change.rule, times: rule.times };
    return lasting && change.rule?.times
      ? { ...change, rule: lasting, case: replacing(change.case, change.rule, lasting) }
      : change;
  });
  if (changes.length > 0)
    step(experiment.lab.options, `Trying ${plural(changes.length, 'other fault')}, to see whether they match too`);
  return [...matched, ...(await tryChanges(experiment, changes)).filter(({ outcome }) => reproduces(outcome))];
}

export function familyOf({ rule }: Change): Family {
  return (rule && faultIn(rule)?.family) ?? 'answer';
}
