import { isRecord } from '../../../core/json.ts';
import { lineFinder } from '../place.ts';
import { isWhole, readInspected } from './inspected.ts';
import { type Heard, headersOf, httpUrl, isFinalStatus } from './recorded.ts';

// Node prints an error's own fields after its last frame.
const FIELDS = /^[ \t]{1,40}at [^\n]{1,1000} \{$/gm;
const STATUS_IN_MESSAGE = /Error: (?:Response code|Request failed with status code) (\d{3})\b/;

/** Where HTTP clients keep each part of an exchange on their errors, surest first. */
const PATHS = {
  status: ['response.status', 'response.statusCode', 'statusCode', 'status'],
  url: ['response.url', 'request.res.responseUrl', 'request.url', 'options.url.href', 'options.url', 'url'],
  method: ['request.method', 'config.method', 'options.method', 'method'],
  headers: ['response.headers', 'responseHeaders', 'headers'],
  body: ['response.data', 'response.body', 'response.text', 'responseBody'],
};

/** The responses in errors that Node printed with their fields. One with no status gives none. */
export function readErrorDumps(file: string, text: string): Heard[] {
  const lineAt = lineFinder(text);
  const exchanges: Heard[] = [];
  let end = 0;
  for (const { index, 0: frame } of text.matchAll(FIELDS)) {
    if (index < end) continue;
    const before = text.slice(Math.max(end, index - 4000), index).split('\n');
    const headline = before.findLast((line) => /\S/.test(line) && !/^\s+at /.test(line)) ?? '';
    const dump = readInspected(text, index + frame.length - 1);
    end = dump.end;
    // A client's own error is often the cause of the program's.
    const found = [exchangeIn(dump.value, headline), exchangeIn(fieldAt(dump.value, 'cause'), '')];
    const exchange = found.find((each) => each?.url) ?? found.find(Boolean);
    if (exchange) exchanges.push({ ...exchange, file, line: lineAt(index) });
  }
  return exchanges;
}

function exchangeIn(error: unknown, headline: string): Omit<Heard, 'file' | 'line'> | undefined {
  const all = (part: keyof typeof PATHS): unknown[] =>
    PATHS[part].map((path) => fieldAt(error, path)).filter((value) => value !== undefined);
  // Octokit gives a failed connection the status 500, with the request and no response.
  if (fieldAt(error, 'request.url') && !isRecord(fieldAt(error, 'response'))) return undefined;
  const status = [...all('status'), Number(STATUS_IN_MESSAGE.exec(headline)?.[1])].find(isFinalStatus);
  const url = all('url').map(httpUrl).find(Boolean) ?? configuredUrl(fieldAt(error, 'config'));
  if (!status || status < 300) return undefined;
  const method = all('method').find((each) => typeof each === 'string' && /^[a-z]{3,7}$/i.test(each));
  const reason = fieldAt(error, 'response.statusText');
  // Node leaves out the depths of a parsed body, and the text beside it may be whole.
  const data = (all('body').length > 0 ? all('body') : [rebuiltBody(error)]).find(isWhole);
  const body = typeof data === 'string' ? data : JSON.stringify(data);
  return {
    method: String(method ?? '*').toUpperCase(),
    url,
    status,
    reason: (typeof reason === 'string' && reason) || undefined,
    headers: headersOf(all('headers').find(isRecord)),
    body: body === undefined ? undefined : Buffer.from(body),
  };
}

/** Generated SDKs keep a JSON body's `error` member, or the whole body where that has one of its own. */
function rebuiltBody(error: unknown): unknown {
  const raw = fieldAt(error, 'raw');
  // Stripe's adds what it knows of the response.
  const sent = isRecord(raw) && Object.entries(raw).filter(([key]) => !/^(?:headers|statusCode|requestId)$/.test(key));
  const kept = sent ? Object.fromEntries(sent) : fieldAt(error, 'error');
  if (!isRecord(kept)) return undefined;
  return 'error' in kept ? kept : { error: kept };
}

/** As axios joins them. Its `params` are left out, and a route without them takes any. */
function configuredUrl(config: unknown): URL | undefined {
  const [base, path] = [fieldAt(config, 'baseURL'), fieldAt(config, 'url')];
  if (typeof path !== 'string') return undefined;
  const joined = typeof base === 'string' && `${base.replace(/\/$/, '')}${path && '/'}${path.replace(/^\//, '')}`;
  return httpUrl(path) ?? httpUrl(joined);
}

function fieldAt(value: unknown, path: string): unknown {
  return path.split('.').reduce((each, key) => (isRecord(each) ? each[key] : undefined), value);
}
