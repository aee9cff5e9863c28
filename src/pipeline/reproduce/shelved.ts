// A large recording stays packed away, since a fixture takes several times its size and every run loads all of it.
import type { Case } from '../../bundle/case.ts';
import { usageError } from '../../core/errors.ts';
import { formatBytes, MB } from '../../core/limits.ts';
import type { Exchange } from '../ticket/har.ts';
import { isPlainFault } from './compile/replies.ts';
import { recordedRules } from './compile/rules.ts';
import { without } from './entries.ts';
import { type Experiment, QUICK_MS } from './experiment.ts';
import { exchangesMade } from './select/exchanges.ts';
import { shownWords } from './select/own-words.ts';

const MOST_BODY_BYTES = 96 * MB;
const MOST_ROUNDS = 20;

/** The case with those of the shelved exchanges that it names, or else that its runs ask for. */
export async function withShelved(experiment: Experiment, start: Case): Promise<Case> {
  const { lab, recorded } = experiment;
  const { evidence, ledger } = lab.draft;
  const shelved = new Map(evidence.exchanges.flatMap((each) => (each.unpack ? [[ledger.idOf(each), each]] : [])));
  if (shelved.size === 0) return start;
  const take = (exchanges: Exchange[]): void => {
    for (const exchange of exchanges) recorded.set(ledger.idOf(exchange), Object.assign(exchange, exchange.unpack?.()));
    requireRoom([...recorded.values()]);
  };
  const named = [...(start.server ?? []), ...(start.healthy ?? [])].flatMap(
    ({ recorded: id = '' }) => shelved.get(id) ?? [],
  );
  take(named);
  if (named.length > 0) return start;

  const shown = shownWords(lab.draft, start);
  let [given, count] = [start, 0];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    // Without the faults, the code goes on to its later requests.
    for (const each of [given, without(given, given.server?.filter(isPlainFault) ?? [])])
      await experiment.run(each, '', { isSearch: true, extraMs: QUICK_MS });
    const made = exchangesMade(shelved, lab.requests, shown);
    if (made.length === count) break;
    count = made.length;
    // So that they stay in their recorded order.
    for (const id of shelved.keys()) recorded.delete(id);
    take(made);
    const rules = recordedRules(new Map(made.map((each) => [ledger.idOf(each), each])));
    given = { ...start, server: [...(start.server ?? []), ...rules] };
  }
  return given;
}

export function requireRoom(exchanges: Exchange[]): void {
  const total = exchanges.reduce((sum, { body }) => sum + (body?.length ?? 0), 0);
  if (total > MOST_BODY_BYTES)
    throw usageError(
      `The responses that the code asks for hold ${formatBytes(total)}, over the fixed limit of ${formatBytes(MOST_BODY_BYTES)} for a fixture.`,
      "Keep only the failing run's requests in the recording.",
    );
}
