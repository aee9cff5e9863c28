import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import type { MockResponse } from '../../../bundle/fixture.ts';
import { tryParseJson } from '../../../core/json.ts';
import { toXml } from '../world/shape.ts';
import type { Clues } from './clues.ts';

const BY_NAME: [name: RegExp, status: number][] = [
  [/rate.?limit|too.?many.?requests|throttl|slow.?down|quota/i, 429],
  [/not.?found|no.?such|does not exist/i, 404],
  [/authenticat|unauthori[sz]ed|bad credentials|(invalid|incorrect|expired).{0,12}(key|token|auth)/i, 401],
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
const MOVED = /\b(?:status|response)(?: code)?:? (30[12378])\b/gi;
const PASSING = [503, 429];
const LASTING = [400, 404, 401];
const COMES_AND_GOES =
  /intermittent|sporadic|sometimes|occasion|random|flaky|now and (then|again)|once in|re-?r[au]n|\bagain\b|retr(y|ied)|\blater\b|busy|\bload\b|last night|this morning/i;

/** The error statuses to try, each with how strongly the inputs point to it. */
export function statusesIn({ symptoms, error, near, prose }: Clues): [status: number, weight: number][] {
  if (symptoms.status && symptoms.status >= 400) return [[symptoms.status, 8]];
  const numbers = (text: string, pattern: RegExp): number[] =>
    [...text.matchAll(pattern)].map(([, status]) => Number(status));
  const named = (text: string): number[] => BY_NAME.filter(([name]) => name.test(text)).map(([, status]) => status);
  const weights = new Map(
    (COMES_AND_GOES.test(prose) ? [...PASSING, ...LASTING] : [...LASTING, ...PASSING]).map((status) => [status, 0]),
  );
  const found: [number[], number][] = [
    [numbers(error, MOVED), 8],
    [numbers(near, LABELLED), 5],
    // A failed connection's message has a port in it, and "not found".
    [symptoms.isConnection ? [] : [...numbers(error, BARE), ...named(error)], 4],
    [[...numbers(prose, BARE), ...named(prose)], 1],
  ];
  for (const [statuses, weight] of found)
    for (const status of new Set(statuses)) weights.set(status, (weights.get(status) ?? 0) + weight);
  return [...weights].sort((a, b) => b[1] - a[1]).slice(0, 8);
}

/** One way in which APIs wrap the text of an error. */
export interface Envelope {
  name: string;
  wrap(text: string): Omit<MockResponse, 'status'>;
  /** Some APIs send it with status 200. */
  alsoAsSuccess?: boolean;
}

/** Likeliest first. Each holds the type and the code that the log shows beside the message. */
export function envelopesFor({ type, near, error, code: source }: Clues): Envelope[] {
  const property = (name: string): string | undefined =>
    new RegExp(String.raw`\b${name}['"]?: ['"]([\w.-]{1,80})['"]`).exec(`${error}\n${near}`)?.[1];
  const kind = property('rawType') ?? [property('type')].find((each) => each && each === each.toLowerCase());
  const named = /An error occurred \((\w+)\)/.exec(error)?.[1] ?? (type.split('.').at(-1) as string);
  const code = [property('code')].find((each) => each && !each.startsWith('ERR_'));
  const details = { ...(kind && { type: kind }), ...(code && { code }) };
  const usual: Envelope[] = [
    { name: 'an error object', wrap: (message) => ({ json: { error: { message, ...details } } }) },
    { name: 'a message', wrap: (message) => ({ json: { message, ...details } }) },
    { name: 'an error field', alsoAsSuccess: true, wrap: (error) => ({ json: { ok: false, error } }) },
    {
      name: 'a list of errors',
      alsoAsSuccess: true,
      wrap: (message) => ({ json: { errors: [{ message, ...details }] } }),
    },
    { name: 'plain text', wrap: (text) => ({ headers: { 'content-type': 'text/plain' }, text }) },
  ];
  const typed: Envelope[] = [
    {
      name: 'an XML error',
      wrap: (Message) => ({
        headers: { 'content-type': 'application/xml' },
        text: toXml({ Code: named, Message }, 'Error'),
      }),
    },
    {
      name: 'a typed error',
      wrap: (message) => ({ headers: { 'x-amzn-errortype': named }, json: { __type: named, message } }),
    },
  ];
  const isListed = ({ name }: Envelope): number =>
    Number(name === 'a list of errors' && /graphql|\berrors\b/i.test(source));
  return /aws|boto|\bxml/i.test(source) ? [...typed, ...usual] : usual.sort((a, b) => isListed(b) - isListed(a));
}

/** The part of the customer's message that the server is likeliest to have written. */
export function serverText({ message, symptoms }: Clues, status: number): string {
  const text = (message.split('\n')[0] as string).replace(/^[45]\d\d:? /, '').trim();
  // Such a message is all the client's own.
  const isBare = symptoms.isConnection || /status code \d|^(Client|Server) [Ee]rror|^HTTP Error/.test(text);
  return (!isBare && text.slice(0, 1000)) || (STATUS_CODES[status] ?? 'Error');
}

/**
 * A client puts words of its own around the server's. Where a run shows which, this is the customer's message
 * without them.
 */
export function withoutWrapping(sent: string, observed: string, wanted: string): string | undefined {
  const at = observed.indexOf(sent);
  if (at < 0) return undefined;
  const [prefix, suffix] = [observed.slice(0, at), observed.slice(at + sent.length)];
  if (!wanted.startsWith(prefix) || !wanted.endsWith(suffix)) return undefined;
  const inner = wanted.slice(prefix.length, wanted.length - suffix.length);
  return inner !== '' && inner !== sent ? inner : undefined;
}

/** The JSON objects that a text quotes, also as Python prints them. */
export function jsonIn(text: string): MockResponse['json'][] {
  return (text.match(/\{\s*['"].{1,4000}\}/g) ?? []).slice(0, 5).flatMap((quoted) => {
    const fromPython = quoted.replace(
      /'((?:[^'\\]|\\.)*)'|"(?:[^"\\]|\\.)*"|\b(None|True|False)\b/g,
      (whole, inner, word) =>
        word
          ? word === 'None'
            ? 'null'
            : word.toLowerCase()
          : inner === undefined
            ? whole
            : JSON.stringify(inner.replace(/\\'/g, "'")),
    );
    const schema = z.record(z.string(), z.json());
    return tryParseJson(quoted, schema) ?? tryParseJson(fromPython, schema) ?? [];
  });
}
