import type { MockResponse, Route } from '../../../bundle/fixture.ts';
import type { JournalEntry, RunReport } from '../../../bundle/run-report.ts';
import type { Clues } from './clues.ts';

const MOST_POSITIONS = 8;

/** One request of the run that met no fault. */
export interface Position {
  index: number;
  request: JournalEntry;
  route: Route;
  healthy: MockResponse | undefined;
  /** The requests that the same route answered, this one among them. */
  siblings: JournalEntry[];
  /** A run with the same settings makes the very same request. */
  isSteady: boolean;
}

/** The requests at which to try faults: where the customer's log stops, then the first to each address. */
export function positionsIn(
  [report, ...again]: [RunReport, ...RunReport[]],
  routes: Route[],
  clues: Clues,
): Position[] {
  const { requests } = report;
  const firsts = requests.flatMap(({ route }, i) =>
    requests.findIndex((other) => other.route === route) === i ? [i] : [],
  );
  const isNamed = (i: number): boolean => {
    const name = new URL(requests[i]?.url as string).pathname.split('/').findLast((part) => /^[\w.-]{4,}$/.test(part));
    return name !== undefined && clues.error.includes(name);
  };
  const reached = reachedBy(clues.before, report);
  const order = [...(reached === undefined ? [] : [reached]), ...firsts];
  // An error that quotes an address may match at that very request only.
  const quoted = requests.findIndex(({ url }) => clues.error.includes(url.replace(/^\w+:\/\/[^/]+\/(?=.{4})/, '/')));
  // A fault that needs an earlier request, such as a token that expires, shows at the second.
  const ranked = [...order.filter(isNamed).slice(0, 1), quoted, ...order.filter(isNamed), ...order, 1];
  return [...new Set(ranked)].slice(0, MOST_POSITIONS).flatMap((index) => {
    const request = requests[index];
    const route = routes[request?.route ?? -1];
    if (!request || !route) return [];
    return {
      index,
      request,
      route,
      healthy: route.script[request.reply ?? 0]?.steps.find(({ respond }) => respond)?.respond,
      siblings: requests.filter((other) => other.route === request.route),
      isSteady: again.every((other) => other.requests.some((each) => isSameRequest(each, request))),
    };
  });
}

export function isSameRequest(a: JournalEntry, b: JournalEntry): boolean {
  return a.method === b.method && a.url === b.url && a.body === b.body;
}

/** The request that the customer's program was at, going by how much of our output their log has. */
function reachedBy(log: string[], { stdout, requests }: RunReport): number | undefined {
  const wordsOf = (line: string): string[] =>
    line.replace(/\S*\d\d:\d\d:\d\d\S*/g, '').match(/[\p{L}\d][\p{L}\d_-]*/gu) ?? [];
  const ours = stdout
    .split('\n')
    .map(wordsOf)
    .filter((words) => words.length > 0)
    .slice(0, 500);
  const theirs = log.map(wordsOf);
  // The words that tell a line from the others come from the code. The rest may be our own sample values.
  const isShown = (words: string[]): boolean => {
    const own = words.filter(
      (word) => ours.filter((other) => other.includes(word)).length === 1 && !/^sample-|^42$/.test(word),
    );
    return own.length > 0 && theirs.some((line) => own.every((word) => line.includes(word)));
  };
  const shown = ours.findLastIndex(isShown) + 1;
  if (shown === 0 || requests.length === 0) return undefined;
  // A line or two after the loop goes with no request.
  const perLine =
    ours.length > requests.length && ours.length < 2 * requests.length ? 1 : requests.length / ours.length;
  return Math.min(requests.length - 1, Math.round(shown * perLine));
}
