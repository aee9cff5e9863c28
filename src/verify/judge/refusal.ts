// A mock that refuses one request takes any other. Whether the real server would has to be read from the refusal.
import { type JournalEntry, methodAndPath } from '../../bundle/run-report.ts';
import { replyTo, succeeded } from './effects.ts';
import { doubt, type Finding } from './finding.ts';
import { guesses, nearest } from './requests.ts';
import type { Subject } from './subject.ts';
import { maskTime, minus, wordsOf } from './text.ts';
import { credentialsOf, type Leaf, leavesOfRequest, leavesOfResponse, responseOf } from './values.ts';

const INCIDENTAL = /^(host|connection|content-length|accept-encoding|user-agent|x-stainless-.*|amz-sdk-.*|.*date)$/;

/** Nothing, where the request that takes the place of the refused one mends just what the server objected to. */
export function judgeNewRequest(subject: Subject): Finding[] {
  const { fault: refused, failing, patched, invention } = subject;
  const earlier = failing.requests.slice(0, failing.requests.lastIndexOf(refused as JournalEntry)).filter(succeeded);
  const fresh = minus(patched.requests.filter(succeeded), earlier, methodAndPath);
  const request = refused && (refused.method === 'CONNECT' ? fresh[0] : nearest(refused, fresh));
  if (!refused || !request) return [doubt('no request takes the place of the one that was refused')];
  const { source } = patched.server.routes[request.route ?? -1] ?? {};
  // An input shows the server taking this very request.
  if (source?.kind !== 'inferred' && request.source !== 'inferred' && request.url !== refused.url) return [];
  const invented = guesses(request, changed(headersOf(request), headersOf(refused)), invention);
  if (invented.length > 0 || MENDS.some((mends) => mends(subject, refused, request))) return invented;
  return [
    doubt(`the mock takes any change to ${methodAndPath(refused)}, and nothing says that the server takes this one`),
  ];
}

type Mend = (subject: Subject, refused: JournalEntry, request: JournalEntry) => boolean;

/** The server's error names a field or a header, and that is what has changed. */
const changesWhatIsNamed: Mend = ({ failing }, refused, request) => {
  if (methodAndPath(request) !== methodAndPath(refused) || (refused.status ?? 0) < 400) return false;
  const said = leavesOfResponse(responseOf(replyTo(refused, failing.server)) ?? {}).flatMap(({ keys, value }) => [
    ...keys.slice(1),
    value,
  ]);
  const complaint = new Set(wordsOf([failing.run.failure?.message, ...said].join(' ').toLowerCase()));
  const isNamed = (key: string): boolean => wordsOf(key.toLowerCase()).every((word) => complaint.has(word));
  const [old, now] = [partsOf(refused), partsOf(request)];
  const fields = new Set(now.flatMap(({ keys }) => keys));
  // A structure gives way to plain text only where the server asks for that.
  const keepsFields =
    complaint.has('string') ||
    leavesOfRequest(refused).every(({ keys }) => keys.every((key) => fields.has(key) || isNamed(key)));
  return keepsFields && [...changed(old, now), ...changed(now, old)].some(({ keys }) => keys.slice(-2).some(isNamed));
};

/** The fault is one that a header brings on, or the lack of one, whatever it holds. */
const avoidsHeader: Mend = ({ failing }, refused, request) => {
  const { headers = {}, only_headers } = failing.server.routes[refused.route ?? -1]?.match ?? {};
  const [value, ...others] = Object.values(headers);
  const isOfPresence = (value === '*' || value === null) && others.length === 0 && !only_headers;
  return isOfPresence && methodAndPath(request) === methodAndPath(refused);
};

const followsRedirect: Mend = ({ failing }, refused, request) => {
  const { status = 0, headers } = responseOf(replyTo(refused, failing.server)) ?? {};
  const targets = [headers?.location, refused.url.replace(/^http:/, 'https:')];
  return status > 300 && status < 400 && request.url !== refused.url && targets.includes(request.url);
};

/** One that the server has just issued, or that the code had and did not send. */
const bringsCredential: Mend = ({ failing, patched }, refused, request) => {
  const valuesOf = (each: JournalEntry): string[] => credentialsOf(each).map(([, value]) => value);
  const held = failing.requests.flatMap(valuesOf);
  const issued = patched.received.map(({ value }) => value).filter((value) => value.length >= 8);
  const isGood = (value: string): boolean => held.includes(value) || issued.some((token) => value.endsWith(token));
  const isSameAddress = methodAndPath(request) === methodAndPath(refused);
  return refused.status === 401 && isSameAddress && minus(valuesOf(request), valuesOf(refused)).some(isGood);
};

/** The address only lacked a part, which the package or the caller now gives. */
const completesPath: Mend = ({ wording }, refused, request) => {
  const [old = [], now = []] = [refused, request].map(({ url }) => new URL(url).pathname.split('/').filter(Boolean));
  const parts = minus(now, old).flatMap(wordsOf);
  const isInOrder = now.filter((part) => old.includes(part)).join('/') === old.join('/');
  const isOfAddress = (refused.status === 404 || refused.status === 200) && request.method === refused.method;
  return isOfAddress && isInOrder && parts.length > 0 && !parts.some((word) => wording.addedData.has(word));
};

const MENDS = [changesWhatIsNamed, avoidsHeader, followsRedirect, bringsCredential, completesPath];

export function partsOf(request: JournalEntry): Leaf[] {
  return [...leavesOfRequest(request), ...headersOf(request)];
}

export function headersOf({ headers = {} }: JournalEntry): Leaf[] {
  return Object.entries(headers)
    .filter(([name]) => !INCIDENTAL.test(name))
    .map(([name, value]) => ({ keys: [name], value: String(value) }));
}

export function changed(leaves: Leaf[], others: Leaf[]): Leaf[] {
  return minus(leaves, others, ({ keys, value, shape }) => `${keys.join('.')} ${shape} ${maskTime(value)}`);
}
