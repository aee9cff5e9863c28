import type { Exchange } from '../har.ts';
import { quotedBody } from './quoted-body.ts';
import { type Heard, httpUrl } from './recorded.ts';
import { type WireLine, wireLines } from './transcript.ts';

const REQUEST = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) (?:(\S+) HTTP\/[\d.]+|(https?:\/\/\S+))$/i;
const STATUS = /^HTTP\/[\d.]+ ([1-5]\d\d)(?: (.+))?$/i;
const HEADER = /^([\w-]{1,100}): ?(.*)$/;
const CURL = /^(?:[^`]{0,80}[$>%#] )?curl(?:\.exe)? /;
const BODY_END = /^(```|~~~|\{code|\{noformat|\$ |Traceback \()/;

type Request = Pick<Exchange, 'method' | 'url'>;

/** The responses that a ticket or log quotes: as `curl -v` or `curl -i` prints them, or as they were on the wire. */
export function readRawHttp(file: string, text: string): Heard[] {
  if (!/HTTP\/\d/i.test(text)) return [];
  const lines = wireLines(text);
  const bare = (at: number): string => (lines[at]?.text ?? '').replace(/^\s*(?:[<>](?: |$))?/, '');
  const startsMessage = (at: number): boolean => [REQUEST, STATUS, CURL].some((start) => start.test(bare(at)));
  const heard: Heard[] = [];
  let request: Request | undefined;
  let at = 0;
  const readHeaders = (): Exchange['headers'] => {
    const { isLogged } = lines[at] as WireLine;
    const headers: Exchange['headers'] = [];
    for (
      let match = HEADER.exec(bare(++at));
      match && lines[at]?.isLogged === isLogged;
      match = HEADER.exec(bare(++at))
    )
      headers.push([(match[1] as string).toLowerCase(), match[2] as string]);
    return headers;
  };
  const readResponse = (status: number, reason: string | undefined): void => {
    const { text: first, number: line, isLogged } = lines[at] as WireLine;
    const headers = readHeaders();
    // curl's meter leaves a second empty line.
    for (let skipped = 0; skipped < 2 && at < lines.length && bare(at) === ''; skipped++) at++;
    const start = at;
    while (at < lines.length && !BODY_END.test(bare(at)) && !startsMessage(at)) at++;
    const margin = new RegExp(`^\\s{0,${first.length - first.trimStart().length}}`);
    const following = lines.slice(start, at).map((each) => each.text.replace(margin, ''));
    const isEmpty =
      [204, 304].includes(status) ||
      request?.method === 'HEAD' ||
      headers.some(([name, value]) => name === 'content-length' && value === '0');
    const body = isEmpty ? Buffer.alloc(0) : isLogged ? undefined : quotedBody(following, headers);
    heard.push({ method: '*', ...request, status, reason, headers, body, file, line });
    request = request && redirected(request, status, headers);
  };
  while (at < lines.length) {
    const [, method, target, whole] = REQUEST.exec(bare(at)) ?? [];
    const [, code, reason] = STATUS.exec(bare(at)) ?? [];
    if (method) {
      const url = addressOf(target ?? whole ?? '', readHeaders().find(([name]) => name === 'host')?.[1]);
      request = url && { method: method.toUpperCase(), url };
    } else if (CURL.test(bare(at))) {
      const command = [bare(at++)];
      while (/[\\^`]$/.test(command.at(-1) as string) && at < lines.length) command.push(bare(at++));
      request = curlRequest(command.join(' '));
    } else if (Number(code) >= 200 && !/^Connection established/i.test(reason ?? ''))
      readResponse(Number(code), reason);
    else at++;
  }
  return heard;
}

/** The scheme is never on the wire, and a route does not depend on it. */
function addressOf(target: string, host: string | undefined): URL | undefined {
  return httpUrl(target.startsWith('/') && host ? `https://${host}${target}` : target);
}

function curlRequest(command: string): Request | undefined {
  const words = (command.slice(0, 20_000).match(/'[^']*'|"[^"]*"|\S+/g) ?? []).map((word) =>
    word.replace(/^['"]|['"]$/g, ''),
  );
  const has = (option: RegExp): boolean => words.some((word) => option.test(word));
  const isValue = (at: number): boolean => /^(?:-[a-zA-Z]*[xed]|--(?:proxy|referer|data.*))$/.test(words[at - 1] ?? '');
  const url = words.map((word, at) => (isValue(at) ? undefined : httpUrl(word))).find(Boolean);
  const named = / (?:-[a-zA-Z]{0,9}X ?|--request[ =])([A-Za-z]+)/.exec(words.join(' '))?.[1]?.toUpperCase();
  const sends = has(/^(?:-[a-z]*[dF]$|-d\S|--data|--json|--form)/) && !has(/^(?:-G|--get)$/);
  // With -I the headers are those of a GET, whose body was not asked for.
  return url && { method: named ?? (sends ? 'POST' : has(/^(?:-T|--upload-file)$/) ? 'PUT' : 'GET'), url };
}

/** `curl -iL` prints each response, and none of the requests between them. */
function redirected({ method, url }: Request, status: number, headers: Exchange['headers']): Request | undefined {
  const location = headers.find(([name]) => name === 'location')?.[1];
  if (status < 300 || status > 308 || !location || !URL.canParse(location, url.href)) return undefined;
  const next = httpUrl(new URL(location, url).href);
  return next && { method: status >= 307 ? method : 'GET', url: next };
}
