import { brotliDecompressSync, unzipSync } from 'node:zlib';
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

/** From `[name, value, name, value]`, or from a map of names to one value or several. */
export function headersOf(given: unknown): Exchange['headers'] {
  if (typeof given !== 'object' || given === null) return [];
  const pairs: [unknown, unknown][] = Array.isArray(given)
    ? given.flatMap((name, i): [unknown, unknown][] => (i % 2 === 0 ? [[name, given[i + 1]]] : []))
    : Object.entries(given);
  return pairs.flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => typeof name === 'string' && ['string', 'number'].includes(typeof value))
      .map((value): [string, string] => [String(name).toLowerCase(), String(value)]),
  );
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
