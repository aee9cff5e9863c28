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
  if (invented.length > 0 || mendsComplaint(subject, refused, request)) return invented;
  return [
    doubt(`the mock takes any change to ${methodAndPath(refused)}, and nothing says that the server takes this one`),
  ];
}

function mendsComplaint({ failing, patched, wording }: Subject, refused: JournalEntry, request: JournalEntry): boolean {
  const [old, now] = [refused, request].map((each) => [...leavesOfRequest(each), ...headersOf(each)]) as [
    Leaf[],
    Leaf[],
  ];
  const [taken, given] = [changed(old, now), changed(now, old)];
  const response = responseOf(replyTo(refused, failing.server));
  const said = response ? leavesOfResponse(response).map(({ value }) => value) : [];
  const complaint = new Set(wordsOf([failing.run.failure?.message, ...said].join(' ').toLowerCase()));
  const isBlamed = (key: string): boolean => wordsOf(key.toLowerCase()).every((word) => complaint.has(word));
  const isNamed = ({ keys }: Leaf): boolean => keys.slice(-2).some(isBlamed);
  const isSameAddress = methodAndPath(request) === methodAndPath(refused);
  if (isSameAddress && [...taken, ...given].some(isNamed)) return true;

  // The fault is one that a header brings on, whatever it holds.
  const { headers = {}, only_headers } = failing.server.routes[refused.route ?? -1]?.match ?? {};
  const provoking = Object.entries(headers).filter(([, value]) => value === '*' || value === null);
  if (isSameAddress && !only_headers && provoking.length === 1 && Object.keys(headers).length === 1) return true;

  if (refused.status !== null && refused.status > 300 && refused.status < 400)
    return (
      [response?.headers?.location, refused.url.replace(/^http:/, 'https:')].includes(request.url) &&
      request.url !== refused.url
    );
  if (refused.status === 401) {
    const held = failing.requests.flatMap(credentialsOf).map(([, value]) => value);
    const issued = patched.received.map(({ value }) => value).filter((value) => value.length >= 8);
    const isGood = (value: string): boolean => held.includes(value) || issued.some((token) => value.endsWith(token));
    return isSameAddress && credentialsOf(request).some(([, value]) => isGood(value));
  }
  // The address only lacked a part, which the package or the caller now gives.
  const isOfPath = ({ keys }: Leaf): boolean => keys.length === 0;
  const isInOrder = leavesOfRequest(refused)
    .filter(isOfPath)
    .every(inOrderAmong(leavesOfRequest(request).filter(isOfPath)));
  const parts = given.filter(isOfPath).flatMap(({ value }) => wordsOf(value));
  const isOfAddress = refused.status === 404 || refused.status === 200;
  return (
    isOfAddress &&
    request.method === refused.method &&
    isInOrder &&
    parts.length > 0 &&
    !parts.some((word) => wording.addedData.has(word))
  );
}

function inOrderAmong(leaves: Leaf[]): (leaf: Leaf) => boolean {
  let from = 0;
  return ({ value }) => {
    from = leaves.findIndex((each, at) => at >= from && each.value === value) + 1;
    return from > 0;
  };
}

export function headersOf({ headers = {} }: JournalEntry): Leaf[] {
  return Object.entries(headers)
    .filter(([name]) => !INCIDENTAL.test(name))
    .map(([name, value]) => ({ keys: [name], value: String(value) }));
}

export function changed(leaves: Leaf[], others: Leaf[]): Leaf[] {
  return minus(leaves, others, ({ keys, value, shape }) => `${keys.join('.')} ${shape} ${maskTime(value)}`);
}
