import { deserialize, serialize } from 'node:v8';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { z } from 'zod';
import { ContentError, usageError } from '../../core/errors.ts';
import { checkShape, parseJson, parseJsonValue } from '../../core/json.ts';
import { HarCutter } from './har-cutter.ts';
import { lineFinder } from './place.ts';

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
const outlineSchema = z.object({ log: z.object({ entries: z.array(z.unknown()) }) });
const NO_BYTES = Buffer.alloc(0);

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
  /** How it broke off after that much, by a name from the catalogue. */
  fault?: string;
  file: string;
  line: number;
  /** Its fact, where a bundle has numbered it already. */
  id?: string;
  /** Of one in a large recording, whose headers and body are empty until the code asks for it. */
  unpack?(): Pick<Exchange, 'headers' | 'body'>;
}

export function looksLikeHar(name: string, head: string): boolean {
  return /\.har$/i.test(name) || /^\s*\{\s*"log"\s*:\s*\{[\s\S]*"(entries|creator)"\s*:/.test(head);
}

/** The HTTP exchanges of a HAR file, in the order in which they started. */
export function readHar(file: string, source: string): Exchange[] {
  const reader = new HarReader(file, false);
  reader.push(source);
  return reader.end();
}

/** The same for a text that comes in chunks. */
export class HarReader {
  readonly #file: string;
  readonly #shelves: boolean;
  readonly #cutter = new HarCutter();
  /** The HAR with a number in the place of each item. */
  #outline = '';
  #items: ({ exchange?: Exchange; started: number } | { other: unknown })[] = [];
  #line = 1;

  /** One that `shelves` keeps headers and bodies packed. */
  constructor(file: string, shelves: boolean) {
    this.#file = file;
    this.#shelves = shelves;
  }

  push(chunk: string): void {
    for (const { text, isItem } of this.#cutter.push(chunk)) {
      if (isItem) this.#take(text);
      this.#outline += isItem ? this.#items.length - 1 : text.trim();
      this.#line += lineFinder(text)(text.length) - 1;
    }
  }

  end(): Exchange[] {
    const { entries } = parseJson(this.#file, this.#outline + this.#cutter.end().text, outlineSchema).log;
    const read = entries.flatMap((entry, at) => {
      const item = (typeof entry === 'number' && this.#items[entry]) || { other: entry };
      if ('started' in item) return item;
      checkShape(`${this.#file}: log.entries[${at}]`, item.other, entrySchema);
      return [];
    });
    if (read.every(({ started }) => !Number.isNaN(started))) read.sort((a, b) => a.started - b.started);
    return read.flatMap(({ exchange }) => exchange ?? []);
  }

  #take(text: string): void {
    const other = parseJsonValue(this.#file, text);
    const { data: entry } = entrySchema.safeParse(other);
    // Inside a JSON string, its quotes would be escaped.
    const line = this.#line + lineFinder(text)(text.search(/(?<!\\)"response"\s*:/)) - 1;
    const exchange = entry && toExchange(entry, this.#file, line);
    const started = Date.parse(entry?.startedDateTime ?? '');
    this.#items.push(
      entry ? { exchange: exchange && this.#shelves ? shelved(exchange) : exchange, started } : { other },
    );
  }
}

export function asDamagedHar(error: unknown): unknown {
  if (!(error instanceof ContentError)) return error;
  return usageError(`${error.problems[0]}.`, 'Export the HAR again, or take it out of the folder.');
}

function shelved({ headers, body, ...rest }: Exchange): Exchange {
  // A slice of zlib's buffer, or of Node's pool, would hold on to all of it.
  const packed = new Uint8Array(deflateRawSync(serialize({ headers, body }), { level: 1 }));
  return { ...rest, headers: [], body: body && NO_BYTES, unpack: unpacker(packed) };
}

/** Apart, so that it holds on to nothing else. */
function unpacker(packed: Uint8Array): Exchange['unpack'] {
  return () => deserialize(inflateRawSync(packed));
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
