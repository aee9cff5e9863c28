import { isRecord } from '../../../core/json.ts';
import { lineFinder } from '../place.ts';
import { isWhole, readInspected } from './inspected.ts';
import { type Heard, headersOf, isFinalStatus } from './recorded.ts';

const KEYS = {
  status: ['statusCode', 'status_code', 'status', 'HTTPStatusCode'],
  reason: ['statusText', 'statusMessage', 'reason'],
  headers: ['headers', 'HTTPHeaders'],
  body: ['body', 'text', 'content', 'data', 'json'],
};
const STATUS = new RegExp(String.raw`\b(?:${KEYS.status.join('|')})['"]?\s{0,4}:\s{0,40}['"]?[2-5]\d\d\b`);
// Code that makes a response is not one that was received, and an error's own fields have their own reader.
const NOT_RECEIVED = /(?:\breturn|=>|(?:\b(?:const|let|var) \w+ ?=)|\w\(|\n\s+at [^\n]*)[ \t(]*$/;
const MOST_OBJECTS = 2000;
const MOST_RESPONSES = 20;
const DEEPEST = 3;

type Response = Omit<Heard, 'file' | 'line'>;

/** The responses that were pasted as objects, as Node, Python or JSON prints them. None shows its request. */
export function readResponseObjects(file: string, pasted: string): Heard[] {
  if (!STATUS.test(pasted)) return [];
  const text = pasted.replace(/^(?:> ?){1,9}/gm, '');
  const lineAt = lineFinder(text);
  const found = new Map<string, Heard>();
  let at = text.indexOf('{');
  for (let count = 0; at >= 0 && count < MOST_OBJECTS && found.size < MOST_RESPONSES; count++) {
    const { value, end } = readInspected(text, at);
    const isReceived = !NOT_RECEIVED.test(text.slice(Math.max(0, at - 1100), at));
    const response = isReceived ? responseIn(value, 0) : undefined;
    const key = `${response?.status} ${response?.body}`;
    if (response && !found.has(key)) found.set(key, { ...response, file, line: lineAt(at) });
    // A brace that is never closed takes the rest of the text with it.
    const isSpent = isRecord(value) || end - at > 100_000;
    at = text.indexOf('{', isSpent ? end : at + 1);
  }
  return [...found.values()];
}

function responseIn(value: unknown, depth: number): Response | undefined {
  if (!isRecord(value) || depth > DEEPEST) return undefined;
  const inside = (): Response | undefined =>
    Object.values(value)
      .map((member) => responseIn(member, depth + 1))
      .find(Boolean);
  return responseOf(value) ?? inside();
}

function responseOf(fields: Record<string, unknown>): Response | undefined {
  const all = (part: keyof typeof KEYS): unknown[] => KEYS[part].map((key) => fields[key]);
  const status = all('status')
    .filter((each) => typeof each === 'string' || typeof each === 'number')
    .map(Number)
    .find(isFinalStatus);
  if (!status) return undefined;
  const headers = all('headers').find(isRecord);
  // A fetch `Response` holds a stream, and none of what was sent.
  const data = 'bodyUsed' in fields ? undefined : all('body').find((each) => each != null && isWhole(each));
  // `{ status: 200, data: [] }` is how many servers wrap a body, and a server's log has every success's headers.
  const isResponse =
    status >= 300 ? data !== undefined || headers : data !== undefined && (headers || 'body' in fields);
  if (!isResponse) return undefined;
  const body = typeof data === 'string' || data === undefined ? data : JSON.stringify(data);
  return {
    method: '*',
    status,
    reason: all('reason').find((each): each is string => typeof each === 'string' && each !== ''),
    headers: headersOf(headers),
    body: body === undefined ? undefined : Buffer.from(body),
  };
}
