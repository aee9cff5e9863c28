import type { Case } from '../../../bundle/case.ts';
import { isPlain } from '../../../scrub/disguise/plain-words.ts';
import { valueWords } from '../../../scrub/disguise/words.ts';
import { idMasker } from '../../ticket/draft/path-ids.ts';
import type { Exchange } from '../../ticket/har.ts';
import type { Experiment } from '../experiment.ts';

type Address = Pick<Exchange, 'method' | 'url'>;

/**
 * The recorded exchanges that the code made in some run, whatever their ids and queries; those that the case asks for;
 * and those that a fix may make, since the `shown` words spell their addresses out.
 */
export function exchangesMade({ lab, recorded }: Experiment, given: Case, shown: Set<string>): Exchange[] {
  const requests = lab.requests.flatMap(({ method, url }) => (URL.canParse(url) ? { method, url: new URL(url) } : []));
  const withAnyId = idMasker([...recorded.values()]);
  const keyOf = (address: Address): string => `${address.method} ${address.url.host}${withAnyId(address)}`;
  const made = new Set(requests.flatMap((request) => [keyOf(request), keyOf({ ...request, method: '*' })]));
  const called = new Set(requests.map(({ url }) => url.host));
  const rules = [...(given.server ?? []), ...(given.healthy ?? [])];
  const named = new Set(rules.flatMap((rule) => (rule.source === 'observed' ? [] : rule.recorded)));
  const isSpelledOut = (exchange: Exchange): boolean => {
    const { host, hostname } = exchange.url;
    const words = [...valueWords([withAnyId(exchange), called.has(host) ? '' : hostname])];
    return words.some((word) => word.length > 2) && words.every((word) => shown.has(word) || isPlain(word));
  };
  return [...recorded].flatMap(([id, exchange]) =>
    named.has(id) || made.has(keyOf(exchange)) || isSpelledOut(exchange) ? exchange : [],
  );
}
