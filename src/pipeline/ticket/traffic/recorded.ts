import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { recordOf } from '../../../core/json.ts';
import { LIMITS } from '../../../core/limits.ts';
import type { Exchange } from '../har.ts';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1?\]|0\.0\.0\.0)$/;

/** A response, whose request the input may not show. */
export type Heard = Omit<Exchange, 'url'> & { url?: URL };

/** An address that a mock could answer. */
export function httpUrl(address: unknown): URL | undefined {
  return typeof address === 'string' && /^https?:\/\//i.test(address) && URL.canParse(address)
    ? new URL(address)
    : undefined;
}

/** Whether it leads to a server of the recorded program's own, which listened on these `ports`. */
export function isOwnServer({ hostname, port }: URL, ports: string[]): boolean {
  return LOOPBACK.test(hostname) && ports.includes(port);
}

export function isFinalStatus(status: unknown): status is number {
  return Number.isInteger(status) && (status as number) >= 200 && (status as number) < 600;
}

/** From a map or a list of headers, each with one value or several. */
export function headersOf(given: unknown): Exchange['headers'] {
  if (typeof given !== 'object' || given === null) return [];
  const pairs = Array.isArray(given) ? pairsIn(given) : Object.entries(given);
  return pairs.flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => typeof name === 'string' && ['string', 'number'].includes(typeof value))
      .map((value): [string, string] => [String(name).toLowerCase(), String(value)]),
  );
}

/** A list holds pairs, `{name, value}`, lines of the wire, or names and values by turns. */
function pairsIn(list: unknown[]): unknown[][] {
  const [first] = list;
  if (typeof first === 'string' && !/^[\w-]+:/.test(first))
    return list.flatMap((name, i) => (i % 2 === 0 ? [[name, list[i + 1]]] : []));
  return list.flatMap((each): unknown[][] => {
    if (Array.isArray(each)) return [each];
    if (typeof each === 'string') return [each.split(/:(.*)/s, 2).map((part) => part.trim())];
    const header = recordOf(each);
    return 'name' in header ? [[header.name, header.value]] : Object.entries(header);
  });
}

export function compressionOf(headers: Exchange['headers']): string | undefined {
  return headers.find(([name, value]) => name === 'content-encoding' && value !== 'identity')?.[1].toLowerCase();
}

/** Recorders keep the bytes of the wire, and an exchange holds them decoded. Undefined where they cannot be. */
export function decompress(bytes: Buffer, headers: Exchange['headers']): Buffer | undefined {
  const compression = compressionOf(headers);
  if (!compression || bytes.length === 0) return bytes;
  try {
    return (compression === 'br' ? brotliDecompressSync : unzipSync)(bytes, { maxOutputLength: LIMITS.inputBytes });
  } catch {
    return undefined;
  }
}
