import type { Clues } from '../clues.ts';

const BY_NAME: [name: RegExp, status: number][] = [
  [/rate.?limit|too.?many.?requests|throttl|slow.?down|quota/i, 429],
  [/not.?found|no.?such|does not exist/i, 404],
  [/authenticat|unauthori[sz]ed|bad credentials|(invalid|incorrect|expired).{0,12}(key|token|auth|credential)/i, 401],
  [/permission|forbidden|access.?denied/i, 403],
  [/card.?error|payment.?required|declined/i, 402],
  [/conflict|already.?exists/i, 409],
  [/unprocessable|validation failed/i, 422],
  [/too large/i, 413],
  [/bad.?request|invalid.?request|validation.?exception/i, 400],
  [/overloaded/i, 529],
  [/bad.?gateway/i, 502],
  [/unavailable/i, 503],
  [/gateway.?time/i, 504],
  [/internal.?(server)?.?error/i, 500],
];
const LABELLED = /\b(?:status(?:_?code)?|httpStatusCode|HTTP(?:\/[\d.]+)?|response code)['"]?[ :=]{1,3}([45]\d\d)\b/gi;
const BARE = /(?<![\w./:-])(40[0-9]|41[0-5]|42[2-9]|50[0-4]|52\d)(?![\w/%-]|\.\d| ?(?:ms|[KMG]B)\b)/g;
const MOVED = /(?<![\w./-])(30[12378])(?![\w/%-]|\.\d| ?(?:ms|[KMG]B)\b)/g;
const PASSING = [503, 429];
const LASTING = [400, 404, 401];
/** The functions in which clients turn a status into an error. */
const OF_STATUS = /raise_?for|(status|http|api|response)_?error|error_?(from_?)?(response|status)/i;
const COMPARED = /status\w*\W{0,3} ?[!=]==? ?([45]\d\d)\b/gi;

/** The error statuses to try, each with how strongly the inputs point to it. */
export function statusesIn({
  symptoms,
  error,
  near,
  prose,
  source,
  code,
  subject,
  frequency,
}: Clues): [status: number, weight: number][] {
  if (symptoms.status && symptoms.status >= 400) return [[symptoms.status, 8]];
  const numbers = (text: string, pattern: RegExp): number[] =>
    [...text.matchAll(pattern)].map(([, status]) => Number(status));
  const named = (text: string): number[] => BY_NAME.filter(([name]) => name.test(text)).map(([, status]) => status);
  const weights = new Map(
    (frequency === 'sometimes' ? [...PASSING, ...LASTING] : [...LASTING, ...PASSING]).map((status) => [status, 0]),
  );
  const found: [number[], number][] = [
    [numbers(error, MOVED), 8],
    [numbers(near, LABELLED), 5],
    // A failed connection's message has a port in it, and "not found".
    [symptoms.isConnection ? [] : [...numbers(error, BARE), ...named(error)], 4],
    [numbers(source, COMPARED).slice(0, 2), 0.5],
    [numbers(code, COMPARED), 0.5],
    [numbers(prose, BARE), 2],
    [named(prose), 1],
    [OF_STATUS.test(subject) ? [400] : [], 1.5],
  ];
  for (const [statuses, weight] of found)
    for (const status of new Set(statuses)) weights.set(status, (weights.get(status) ?? 0) + weight);
  return [...weights].sort((a, b) => b[1] - a[1]).slice(0, 8);
}

/** It blames the request, so the same request would get it for ever. */
export function isRejection(status: number | undefined): boolean {
  return status !== undefined && status >= 400 && status < 500 && ![408, 425, 429].includes(status);
}
