import type { RunReport } from '../../bundle/run-report.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { codeOf } from '../ticket/draft/app.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import type { Exchange } from '../ticket/har.ts';
import { timeOfFailure } from './search/clues.ts';

const MOST_UNSET = 4;
const MORE_SEEDS = [2, 3, 4, 5, 6, 7, 8];
const READS_CLOCK = /new Date\(\)|Date\.now\(|\b(utc)?now\(|\btoday\(|time\.time\(|\b(dayjs|moment)\(\)/;

/** One way to run the customer's code. */
export interface Attempt {
  setting: string;
  assumption?: string;
  inOrder?: boolean;
  changes: Partial<Scenario>;
}

/** What to try after the plain attempt, whose report is `first`. Likeliest first. */
export function furtherAttempts(
  draft: Draft,
  base: Scenario,
  exchanges: Exchange[],
  first: RunReport | undefined,
): Attempt[] {
  const recorded = recordedValues(base.env, exchanges, first);
  const env = { ...base.env, ...recorded };
  const names = Object.keys(env);
  const without = (unset: string[]): Attempt => ({
    setting: `with ${unset.join(', ')} unset`,
    assumption: `The failure appears only with ${unset.join(', ')} unset, so the scenario leaves that so.`,
    changes: { env: Object.fromEntries(Object.entries(env).filter(([name]) => !unset.includes(name))) },
  });
  const attempts: Attempt[] = [];
  if (Object.keys(recorded).length > 0) {
    const assumption = `${Object.keys(recorded).join(', ')} took the value that the recorded address shows.`;
    attempts.push({ setting: 'with variables from the recorded address', assumption, changes: { env } });
  }
  if (exchanges.some(({ url }) => url.search !== '')) {
    const assumption =
      "The code's queries differ from the recorded ones, so each path gives its responses in order, whatever the query.";
    attempts.push({
      setting: 'with the stated responses in order, whatever the query',
      assumption,
      inOrder: true,
      changes: { env },
    });
  }
  const time = READS_CLOCK.test(codeOf(draft.app)) && timeOfFailure(draft.evidence);
  if (time) {
    const assumption = `The failure depends on the date, so the program's clock starts at ${time}, when it was logged.`;
    attempts.push({ setting: `with the clock at ${time}`, assumption, changes: { env, clock: { start: time } } });
  }
  for (const seed of base.seed === undefined ? [] : MORE_SEEDS) {
    const assumption = 'The failure depends on random numbers, so the scenario fixes them.';
    attempts.push({ setting: `with other random numbers (seed ${seed})`, assumption, changes: { env, seed } });
  }
  const singly = names.length > 1 ? names.slice(0, MOST_UNSET).map((name) => without([name])) : [];
  return [...attempts, ...singly, ...(names.length > 0 ? [without(names)] : [])];
}

/** Where a harmless value ended up in an address, the recording has the real one in the same place. */
function recordedValues(
  env: Record<string, string>,
  exchanges: Exchange[],
  report: RunReport | undefined,
): Record<string, string> {
  const partsOf = ({ hostname, pathname }: URL): string[] => [...hostname.split('.'), ...pathname.split('/')];
  const nameOf = (part: string): string | undefined => Object.keys(env).find((name) => env[name] === part);
  const values: Record<string, string> = {};
  for (const { url } of report?.requests ?? []) {
    const asked = partsOf(new URL(url));
    const fits = (parts: string[]): boolean =>
      parts.length >= asked.length && asked.every((part, i) => part === parts[i] || part === '' || nameOf(part));
    const twin = exchanges.map((exchange) => partsOf(exchange.url)).find(fits);
    for (const [i, part] of twin ? asked.entries() : []) {
      const name = nameOf(part);
      if (name && twin?.[i] !== part) values[name] ??= twin?.[i] as string;
    }
  }
  return values;
}
