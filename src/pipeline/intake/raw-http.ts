import type { Exchange } from './har.ts';

const REQUEST = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) (\S+) HTTP\/[\d.]+$/;
const STATUS = /^HTTP\/[\d.]+ ([1-5]\d\d)(?: (.+))?$/;
const HEADER = /^([\w-]{1,100}): ?(.*)$/;
// What curl says about itself, around the body.
const CHATTER = /^(\* |[{}] \[\d+ bytes data\]|\s*% Total|\s*\d+ +\d+ +\d+ +\d+ )/;
const BODY_END = /^(```|~~~|\{code|\{noformat|\$ )/;

/** Exchanges that a ticket or log quotes in full, as `curl -v` prints them or as they were on the wire. */
export function readRawHttp(file: string, text: string): Exchange[] {
  const lines = text.split('\n').map((line) => line.trimEnd());
  const bare = (at: number): string => (lines[at] ?? '').replace(/^\s*(?:[<>] ?)?/, '');
  const exchanges: Exchange[] = [];
  let request: { method: string; url: URL } | undefined;
  let at = 0;
  const readHeaders = (): Exchange['headers'] => {
    const headers: Exchange['headers'] = [];
    for (let match = HEADER.exec(bare(++at)); match; match = HEADER.exec(bare(++at))) {
      headers.push([(match[1] as string).toLowerCase(), match[2] as string]);
    }
    return headers;
  };
  while (at < lines.length) {
    const [, method, target = ''] = REQUEST.exec(bare(at)) ?? [];
    const [, code, reason] = STATUS.exec(bare(at)) ?? [];
    const status = Number(code);
    if (method) {
      const url = addressOf(target, readHeaders().find(([name]) => name === 'host')?.[1]);
      request = url && { method, url };
    } else if (request && status >= 200) {
      const line = at + 1;
      const headers = readHeaders();
      const body: string[] = [];
      if (bare(at) === '') at++;
      for (
        ;
        at < lines.length &&
        !BODY_END.test(bare(at)) &&
        !REQUEST.test(bare(at)) &&
        (bare(at) !== '' || body.length === 0);
        at++
      ) {
        if (!CHATTER.test(bare(at)))
          body.push((lines[at] as string).replace(/\* (Connection #|Closing connection).*/, ''));
        if (bare(at) === '') break;
      }
      const isEmpty =
        [204, 304].includes(status) || headers.some(([name, value]) => name === 'content-length' && value === '0');
      const quoted = body.join('\n').trim();
      exchanges.push({
        ...request,
        status,
        reason,
        headers,
        body: isEmpty ? Buffer.alloc(0) : quoted ? Buffer.from(quoted) : undefined,
        file,
        line,
      });
      request = undefined;
    } else at++;
  }
  return exchanges;
}

/** The scheme is never on the wire, and a route does not depend on it. */
function addressOf(target: string, host: string | undefined): URL | undefined {
  const address = target.startsWith('/') && host ? `https://${host}${target}` : target;
  return /^https?:/.test(address) && URL.canParse(address) ? new URL(address) : undefined;
}
