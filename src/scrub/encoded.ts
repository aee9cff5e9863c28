import { isUtf8 } from 'node:buffer';
import { brotliCompressSync, brotliDecompressSync, constants, gzipSync, unzipSync } from 'node:zlib';
import { MB } from '../core/limits.ts';

// A body in a HAR or a JSON cassette; in a YAML cassette; and in nock's list of chunks.
const BASE64 = /(?<="(?:text|body|base64_string|string)": ?")[A-Za-z\d+/]{12,}={0,2}(?=")/g;
const YAML_BINARY = /(!binary \|-?)(\n +)([A-Za-z\d+/=]+(?:\2[A-Za-z\d+/=]+){0,500000})$/gm;
const HEX_CHUNKS =
  /("response": ?\[\s{0,40}"|\.reply\(\d{3}, \[")([\da-f]+(?:",\s{0,40}"[\da-f]+){0,10000})(?="\s{0,40}\])/g;
const UNPACKED = { maxOutputLength: 64 * MB };
const QUICK = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

/** Bytes that are not UTF-8 come as Latin-1, which keeps each of them. */
export type Rewrite = (text: string, isText: boolean) => string;

/** Rewrites the bodies that recorders store encoded. One that does not change keeps its very characters. */
export function rewriteBodies(text: string, rewrite: Rewrite): string {
  return text
    .replace(BASE64, (encoded) => rewriteEncoded(encoded, 'base64', rewrite) ?? encoded)
    .replace(YAML_BINARY, (whole, tag, margin, encoded) => {
      const lines = rewriteEncoded(encoded, 'base64', rewrite)?.match(/.{1,76}/g);
      return lines ? [tag, ...lines].join(margin) : whole;
    })
    .replace(HEX_CHUNKS, (whole, start, chunks) => {
      const hex = rewriteEncoded(chunks.replace(/[",\s]/g, ''), 'hex', rewrite);
      return hex ? start + hex : whole;
    });
}

/** Undefined where nothing changed. */
export function rewriteEncoded(encoded: string, encoding: BufferEncoding, rewrite: Rewrite): string | undefined {
  const { bytes, pack } = unpacked(Buffer.from(encoded, encoding));
  const charset = isUtf8(bytes) ? 'utf8' : 'latin1';
  const text = bytes.toString(charset);
  const rewritten = rewrite(text, charset === 'utf8');
  return rewritten === text ? undefined : pack(Buffer.from(rewritten, charset)).toString(encoding);
}

function unpacked(bytes: Buffer): { bytes: Buffer; pack(bytes: Buffer): Buffer } {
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
