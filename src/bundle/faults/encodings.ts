import { brotliCompressSync, constants, deflateRawSync, gzipSync } from 'node:zlib';
import type { MockResponse } from '../fixture.ts';
import { firstHalf, type ReplyFault, withBody } from './fault.ts';

const ZLIB =
  /zlib|\bZ_\w+_ERROR|gzip|decompress|unexpected end of file|header check|Decod(e|ing)Error(?<!(JSON|Unicode)DecodeError)|content.encoding/i;
const BROTLI = /brotli|Z_BUF_ERROR|unexpected end of file|ERR__ERROR|decompression failed/i;
// What a body that nobody decompressed looks like in a message.
const UNDECODED = /\ufffd|\\x(1f|8b)|0x8b|\\u001f|garbled|gibberish/i;

function encoded(
  name: string,
  says: string,
  signs: RegExp,
  encoding: string,
  encode: (body: Buffer) => Buffer,
): ReplyFault {
  const respond = ({ json, text, ...healthy }: MockResponse, body: Buffer): MockResponse => ({
    ...healthy,
    headers: {
      ...(json !== undefined && { 'content-type': 'application/json' }),
      ...healthy.headers,
      'content-encoding': encoding,
      // A server that compresses as it sends does not know the length.
      'transfer-encoding': 'chunked',
    },
    base64: encode(body).toString('base64'),
  });
  return {
    name,
    family: 'answer',
    says,
    signs,
    steps: withBody((body, healthy) => [{ respond: respond(healthy, body) }]),
  };
}

/** Nothing is wrong with these but that the client cannot read them, and it will get them every time. */
function sound(encoding: string, signs: RegExp, encode: (body: Buffer) => Buffer): ReplyFault {
  const either = new RegExp(`${signs.source}|${UNDECODED.source}`, 'i');
  const fault = encoded(`${encoding}_body`, `sends a sound body, compressed as ${encoding}`, either, encoding, encode);
  return { ...fault, usable: true, lasting: true };
}

/** A lenient client reads all of it. */
function unfinished(name: string, signs: RegExp, encoding: string, encode: (body: Buffer) => Buffer): ReplyFault {
  const says = `sends a whole ${name} body without the mark that ends it`;
  return { ...encoded(`unfinished_${name}`, says, signs, encoding, encode), usable: true, lasting: true };
}

/** With the byte that names the system fixed, so that a fixture is the same wherever it is made. */
const gzip = (body: Buffer): Buffer => gzipSync(body).fill(3, 9, 10);

export const ENCODING_FAULTS: ReplyFault[] = [
  sound('gzip', ZLIB, gzip),
  sound('br', new RegExp(`${BROTLI.source}|${ZLIB.source}`, 'i'), brotliCompressSync),
  sound('deflate', /deflate|header check/i, deflateRawSync),
  encoded('truncated_gzip', 'sends half of a gzip body', ZLIB, 'gzip', (body) => firstHalf(gzip(body))),
  encoded('malformed_gzip', 'calls a plain body gzip', ZLIB, 'gzip', (body) => body),
  encoded('corrupt_gzip', 'sends a gzip body with a wrong checksum', /data check|CRC/i, 'gzip', (body) => {
    const packed = gzip(body);
    return packed.fill(0xff, packed.length - 8, packed.length - 4);
  }),
  encoded('empty_gzip', 'calls an empty body gzip', ZLIB, 'gzip', () => Buffer.alloc(0)),
  encoded('truncated_brotli', 'sends half of a brotli body', BROTLI, 'br', (body) =>
    firstHalf(brotliCompressSync(body)),
  ),
  encoded('malformed_brotli', 'calls a plain body brotli', BROTLI, 'br', (body) =>
    Buffer.concat([Buffer.alloc(4, 0xff), body]),
  ),
  unfinished('gzip', ZLIB, 'gzip', (body) => gzipSync(body, { finishFlush: constants.Z_SYNC_FLUSH }).fill(3, 9, 10)),
  unfinished('brotli', BROTLI, 'br', (body) =>
    brotliCompressSync(body, { finishFlush: constants.BROTLI_OPERATION_FLUSH }),
  ),
];
