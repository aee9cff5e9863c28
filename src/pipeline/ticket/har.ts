import { z } from 'zod';
import { parseJson } from '../../core/json.ts';

const text = z.string().nullish();

const entrySchema = z.object({
  startedDateTime: text,
  request: z.object({ method: z.string().min(1), url: z.string() }),
  response: z.object({
    status: z.coerce.number().int(),
    statusText: text,
    headers: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
    content: z.object({ size: z.coerce.number().nullish(), mimeType: text, text, encoding: text }).nullish(),
  }),
});
const harSchema = z.object({ log: z.object({ entries: z.array(entrySchema) }) });

/** One request, and what the server did about it. */
export interface Exchange {
  /** `*` where no input says. */
  method: string;
  url: URL;
  /** 0 where no response came. */
  status: number;
  reason?: string;
  /** With lower-case names. */
  headers: [name: string, value: string][];
  /** Undefined where there was one and it was not captured. */
  body: Buffer | undefined;
  file: string;
  line: number;
  /** Its fact, where a bundle has numbered it already. */
  id?: string;
}

export function looksLikeHar(name: string, head: string): boolean {
  return /\.har$/i.test(name) || /^\s*\{\s*"log"\s*:\s*\{[\s\S]*"(entries|creator)"\s*:/.test(head);
}

/** The HTTP exchanges of a HAR file, in the order in which they started. */
export function readHar(file: string, source: string): Exchange[] {
  const { entries } = parseJson(file, source, harSchema).log;
  const lines = responseLines(source);
  const read = entries.map((entry, i) => ({
    exchange: toExchange(entry, file, lines.length === entries.length ? (lines[i] as number) : 1),
    started: Date.parse(entry.startedDateTime ?? ''),
  }));
  if (read.every(({ started }) => !Number.isNaN(started))) read.sort((a, b) => a.started - b.started);
  return read.flatMap(({ exchange }) => exchange ?? []);
}

function toExchange(
  { request, response }: z.infer<typeof entrySchema>,
  file: string,
  line: number,
): Exchange | undefined {
  const url = URL.canParse(request.url) ? new URL(request.url) : undefined;
  // Inline data and WebSocket upgrades are not responses that a mock could give.
  if (!url || !/^https?:$/.test(url.protocol) || (response.status > 0 && response.status < 200)) return undefined;
  const { size, mimeType, text: content, encoding } = response.content ?? {};
  const isBase64 = encoding?.toLowerCase() === 'base64';
  const headers = (response.headers ?? []).map(({ name, value }): [string, string] => [name.toLowerCase(), value]);
  if (mimeType && mimeType !== 'x-unknown' && !headers.some(([name]) => name === 'content-type'))
    headers.push(['content-type', mimeType]);
  for (const header of headers) {
    // Text in a HAR has been converted to UTF-8, whatever the server said.
    if (header[0] === 'content-type' && !isBase64)
      header[1] = header[1].replace(/charset=(?!"?utf-?8)[^;]+/i, 'charset=utf-8');
  }
  const declared = Number(headers.find(([name]) => name === 'content-length')?.[1] ?? size ?? -1);
  const isEmpty =
    declared === 0 || response.status <= 0 || [204, 304].includes(response.status) || /^head$/i.test(request.method);
  const body =
    typeof content === 'string'
      ? Buffer.from(content, isBase64 ? 'base64' : 'utf8')
      : isEmpty
        ? Buffer.alloc(0)
        : undefined;
  return {
    method: request.method.toUpperCase(),
    url,
    status: Math.max(0, Math.min(999, response.status)),
    reason: response.statusText || undefined,
    headers,
    body,
    file,
    line,
  };
}

/** The line of every `"response":` key. Inside a JSON string its quotes would be escaped. */
function responseLines(source: string): number[] {
  const lines: number[] = [];
  let line = 1;
  for (const [token] of source.matchAll(/\n|(?<!\\)"response"(?=\s{0,20}:)/g)) {
    if (token === '\n') line++;
    else lines.push(line);
  }
  return lines;
}
