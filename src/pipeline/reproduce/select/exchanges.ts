import { isPlain } from '../../../bundle/disguise/plain-words.ts';
import { valueWords } from '../../../bundle/disguise/words.ts';
import type { JournalEntry } from '../../../bundle/run-report.ts';
import { idMasker } from '../../ticket/draft/path-ids.ts';
import { faultOf } from '../../ticket/draft/routes.ts';
import type { Exchange } from '../../ticket/har.ts';
import type { Recorded } from '../compile/server.ts';

/** Of an endpoint's exchanges with other ids. They answer for any id, and show which part of the path is one. */
const SAMPLES = 3;

const LINK = /(?:https?:\/\/|(?<=^|["'<])\/)[^\s"'<>\\]+/gm;

type Address = Pick<Exchange, 'method' | 'url'>;

/**
 * The recorded exchanges that these requests make, whatever their queries; and samples of their endpoints, and of those
 * that a fix may call, since the `shown` words spell them out or an answer links to them.
 */
export function exchangesMade(recorded: Recorded, journal: JournalEntry[], shown: Set<string>): Exchange[] {
  const requests = journal.flatMap(({ method, url }) =>
    URL.canParse(url) ? [method, '*'].map((each) => ({ method: each, url: new URL(url) })) : [],
  );
  const called = new Set(requests.map(({ url }) => url.host));
  const isShown = (text: string): boolean => [...valueWords([text])].every((word) => shown.has(word) || isPlain(word));
  const exchanges = [...recorded.values()].filter(({ url }) => called.has(url.host) || isShown(url.hostname));
  const withAnyId = idMasker(exchanges);
  const placeOf = ({ method, url }: Address): string => `${method} ${url.host}${url.pathname}`;
  const endpointOf = (address: Address): string => `${address.method} ${address.url.host}${withAnyId(address)}`;
  const [places, endpoints] = [placeOf, endpointOf].map((keyOf) => new Set(requests.map(keyOf))) as [
    Set<string>,
    Set<string>,
  ];
  const counts = new Map<string, number>();
  const isSample = (exchange: Exchange): boolean => {
    const [endpoint, path] = [endpointOf(exchange), withAnyId(exchange)];
    if (faultOf(exchange) || (counts.get(endpoint) ?? 0) >= SAMPLES) return false;
    counts.set(endpoint, (counts.get(endpoint) ?? 0) + 1);
    return endpoints.has(endpoint) || (/\p{L}{3}/u.test(path) && isShown(path));
  };
  // The last are those that the mock repeats.
  const made = new Set(exchanges.reverse().filter((exchange) => isSample(exchange) || places.has(placeOf(exchange))));
  const links = new Set([...made].flatMap(linksIn));
  return [...recorded.values()].filter((each) => made.has(each) || links.has(each.url.host + each.url.pathname));
}

function linksIn({ url, headers, body }: Exchange): string[] {
  const text = [...headers.map(([, value]) => value), body?.toString() ?? ''].join('\n').replaceAll('\\/', '/');
  const links = (text.match(LINK) ?? []).filter((link) => URL.canParse(link, url.href));
  return links.map((link) => new URL(link, url)).map(({ host, pathname }) => host + pathname);
}
