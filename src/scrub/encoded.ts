import { isUtf8 } from 'node:buffer';
import { brotliCompressSync, brotliDecompressSync, constants, gzipSync, unzipSync } from 'node:zlib';
import { MB } from '../core/limits.ts';

const BASE64 = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{12,}={0,2}/g;
/** Where a HAR or a JSON cassette has a body, which may be compressed or no text at all. */
const BODY_KEY = /["'](?:text|body|base64_string|string)["']\s*:\s*["']$/;
// A body in a YAML cassette, and in nock's list of chunks.
const YAML_BINARY = /(!binary \|-?(\r?\n +))([A-Za-z\d+/=]+(?:\2[A-Za-z\d+/=]+){0,500000})$/gm;
const HEX_CHUNKS =
  /("response"\s{0,40}:\s{0,40}\[\s{0,40}"|\.reply\(\d{3}, \[")([\da-f]+(?:",\s{0,40}"[\da-f]+){0,10000})(?="\s{0,40}\])/g;
const UNPACKED = { maxOutputLength: 64 * MB };
const QUICK = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

/** What encoded bytes say, with the way back. */
export interface Body {
  /** Bytes that are not UTF-8 come as Latin-1, which keeps each of them. */
  text: string;
  isText: boolean;
  encode(text: string): string;
}

export interface PlacedBody extends Body {
  at: number;
  length: number;
}

/** The bodies that recorders store encoded, and any other text in base64. */
export function* bodiesIn(text: string): Iterable<PlacedBody> {
  for (const { index, 1: tag = '', 2: margin, 3: lines = '' } of text.matchAll(YAML_BINARY)) {
    const body = bodyOf(lines, 'base64');
    const encode = (changed: string): string => (body.encode(changed).match(/.{1,76}/g) ?? []).join(margin);
    yield { ...body, encode, at: index + tag.length, length: lines.length };
  }
  for (const { index, 1: start = '', 2: chunks = '' } of text.matchAll(HEX_CHUNKS))
    yield { ...bodyOf(chunks.replace(/[",\s]/g, ''), 'hex'), at: index + start.length, length: chunks.length };
  for (const { index: at, 0: run } of text.matchAll(BASE64)) {
    const isBody = /["']/.test(text[at - 1] ?? '') && BODY_KEY.test(text.slice(Math.max(0, at - 100), at));
    if (isBody || run.startsWith('H4sI') || isEncodedText(run))
      yield { ...bodyOf(run, 'base64'), at, length: run.length };
  }
}

export function bodyOf(encoded: string, encoding: BufferEncoding): Body {
  const { bytes, pack } = unpacked(Buffer.from(encoded, encoding));
  const charset = isUtf8(bytes) ? 'utf8' : 'latin1';
  return {
    text: bytes.toString(charset),
    isText: charset === 'utf8',
    encode: (text) => pack(Buffer.from(text, charset)).toString(encoding),
  };
}

/** Most long words are ids and names, which their first bytes give away. */
function isEncodedText(run: string): boolean {
  if (run.length < 16 || !/^[A-Za-f]/.test(run)) return false;
  return /^[\t\r\n -~]{9}/.test(Buffer.from(run.slice(0, 12), 'base64').toString('latin1'));
}

export function unpacked(bytes: Buffer): { bytes: Buffer; pack(bytes: Buffer): Buffer } {
  const plain = { bytes, pack: (same: Buffer) => same };
  if (isUtf8(bytes)) return plain;
  try {
    // Brotli has no mark of its own.
    return bytes[0] === 0x1f || bytes[0] === 0x78
      ? { bytes: unzipSync(bytes, UNPACKED), pack: gzipSync }
      : { bytes: brotliDecompressSync(bytes, UNPACKED), pack: (each) => brotliCompressSync(each, QUICK) };
  } catch {
    return plain;
  }
}
