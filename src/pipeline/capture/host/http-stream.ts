import type { Exchange } from '../../ticket/har.ts';
import { decompress, httpUrl } from '../../ticket/traffic/recorded.ts';

/** The bytes of one connection, above TLS. */
export interface Conversation {
  scheme: 'http' | 'https';
  sent: Piece[];
  received: Piece[];
}

interface Piece {
  at: number;
  bytes: Buffer;
}

interface Head {
  start: string;
  headers: Exchange['headers'];
}

/** The HTTP/1 exchanges of a connection, each with the time of its request. One with no answer has the status 0. */
export function exchangesIn({ scheme, sent, received }: Conversation): { at: number; exchange: Exchange }[] {
  const [requests, responses] = [new Messages(sent), new Messages(received)];
  const found: { at: number; exchange: Exchange }[] = [];
  for (;;) {
    const at = requests.time;
    const request = requests.head();
    const [, method, target = ''] = /^([A-Z]+) (\S+) HTTP\/1\.[01]$/.exec(request?.start ?? '') ?? [];
    const url =
      request && httpUrl(target.startsWith('/') ? `${scheme}://${headerOf(request, 'host')}${target}` : target);
    if (!request || !method || !url) return found;
    requests.body(request, false);
    let response = responses.head();
    while (response && /^\S+ 1(?!01)\d\d/.test(response.start)) response = responses.head();
    const [, code = '0', reason] = /^HTTP\/1\.[01] (\d{3})(?: (.*))?$/.exec(response?.start ?? '') ?? [];
    // What follows is no longer HTTP.
    if (code === '101') return found;
    const { headers = [] } = response ?? {};
    const isEmpty = method === 'HEAD' || ['0', '204', '304'].includes(code);
    const body = !response || isEmpty ? Buffer.alloc(0) : decompress(responses.body(response, true), headers);
    found.push({ at, exchange: { method, url, status: Number(code), reason, headers, body, file: '', line: 1 } });
  }
}

function headerOf({ headers }: Head, name: string): string | undefined {
  return headers.find(([each]) => each === name)?.[1];
}

class Messages {
  #pieces: Piece[];
  #bytes: Buffer;
  #at = 0;
  /** The piece that `#at` was last found in, and where it starts. */
  #piece = { index: 0, start: 0 };

  constructor(pieces: Piece[]) {
    this.#pieces = pieces;
    this.#bytes = Buffer.concat(pieces.map(({ bytes }) => bytes));
  }

  /** Of the next byte. */
  get time(): number {
    for (;;) {
      const { index, start } = this.#piece;
      const piece = this.#pieces[index];
      if (!piece || this.#at < start + piece.bytes.length) return piece?.at ?? 0;
      this.#piece = { index: index + 1, start: start + piece.bytes.length };
    }
  }

  head(): Head | undefined {
    const [start, ...lines] = this.#until('\r\n\r\n')?.split('\r\n') ?? [];
    const fields = lines.flatMap((line): Exchange['headers'] => {
      const colon = line.indexOf(':');
      return colon > 0 ? [[line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim()]] : [];
    });
    return start === undefined ? undefined : { start, headers: fields };
  }

  /** As much of it as there is. With no length, a response ends with its connection, and a request has none. */
  body(head: Head, endsWithConnection: boolean): Buffer {
    if (!/chunked/i.test(headerOf(head, 'transfer-encoding') ?? '')) {
      const length = /^\d+$/.exec(headerOf(head, 'content-length') ?? '')?.[0];
      return this.#take(length ? Number(length) : endsWithConnection ? Infinity : 0);
    }
    const chunks: Buffer[] = [];
    for (;;) {
      const size = Number.parseInt(this.#until('\r\n') ?? '', 16);
      if (!(size > 0)) break;
      chunks.push(this.#take(size));
      this.#take(2);
    }
    // Trailers, up to an empty line.
    while (this.#until('\r\n'));
    return Buffer.concat(chunks);
  }

  #until(mark: string): string | undefined {
    const end = this.#bytes.indexOf(mark, this.#at);
    if (end < 0) return undefined;
    const text = this.#bytes.toString('latin1', this.#at, end);
    this.#at = end + mark.length;
    return text;
  }

  #take(length: number): Buffer {
    const taken = this.#bytes.subarray(this.#at, this.#at + length);
    this.#at += taken.length;
    return taken;
  }
}
