import { isDeepStrictEqual } from 'node:util';
import type { Route } from '../../bundle/fixture.ts';
import type { JournalEntry } from '../../bundle/run-report.ts';
import { type RoutePlan, scriptRoutes } from '../ticket/draft/routes.ts';
import type { Exchange } from '../ticket/har.ts';
import type { Reproduced } from './reproduce.ts';

// These say that the request was wrong, so the same request would get them for ever.
export const REJECTIONS = [400, 401, 403, 415, 422];
const DECIDING_HEADERS = ['authorization', 'x-api-key', 'api-key', 'cookie', 'content-type'];

/**
 * Ties a rejection to what the failing code sent, and not to its place in the order. Then a fix that sends
 * something else is answered, and one that sends the same again is not. Undefined where that cannot be shown.
 */
export async function bindRejection(
  exchanges: Exchange[],
  plan: RoutePlan,
  found: Reproduced,
): Promise<Route[] | undefined> {
  const rejected = found.served.findLast(
    (exchange) => plan.faults.has(exchange) && REJECTIONS.includes(exchange.status),
  );
  const { requests } = found.report;
  const at = requests.findLastIndex(({ status }) => status === rejected?.status);
  const request = requests[at];
  const sent = request && contentOf(request);
  if (!rejected || !sent || rejected.method === '*') return undefined;
  const credentials = (entry: JournalEntry): unknown => ({ ...contentOf(entry)?.headers, 'content-type': null });
  const accepted = requests.slice(0, at).filter(({ status }) => status !== null && status < 300);
  const isSame = (entry: JournalEntry): boolean =>
    entry.url === request.url && isDeepStrictEqual(contentOf(entry), sent);
  // Credentials that worked before, or that the server gave out, have expired. Fetching them again is a fix.
  const token = sent.headers.authorization?.split(' ').at(-1);
  const expired =
    rejected.status === 401 &&
    (accepted.some((entry) => isDeepStrictEqual(credentials(entry), credentials(request))) ||
      exchanges.some(({ body }) => token && body?.includes(token)));
  if (expired || accepted.some(isSame)) return undefined;
  // A request with a time or a nonce in it would never match again.
  const [again] = await found.repeat(1);
  if (!again?.report?.requests.some(isSame)) return undefined;

  const [route] = scriptRoutes([rejected], plan).routes as [Route];
  const others = exchanges.filter((exchange) => !(plan.faults.has(exchange) && exchange.status === rejected.status));
  const match = { ...route.match, ...rejectedFor(request, rejected.status) };
  return [{ ...route, match, repeat: true }, ...scriptRoutes(others, plan).routes];
}

/** What about a request brings this status on it. One that bore no credentials is refused for that alone. */
export function rejectedFor(request: JournalEntry, status: number): Route['match'] | undefined {
  const sent = contentOf(request);
  const { 'content-type': _, ...credentials } = sent?.headers ?? {};
  const isAnonymous = sent && Object.values(credentials).every((value) => value === null);
  return isAnonymous && [401, 403].includes(status) ? { headers: credentials } : sent;
}

function contentOf({
  headers,
  body,
}: JournalEntry): { headers: Record<string, string | null>; body: string } | undefined {
  if (!headers || body === undefined) return undefined;
  return {
    headers: Object.fromEntries(DECIDING_HEADERS.map((name) => [name, headers[name]?.toString() ?? null])),
    body,
  };
}
