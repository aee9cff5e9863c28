import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, gunzipSync } from 'node:zlib';

const MAGIC_AT = 257;
const HEAD_BYTES = 2048;
// What `npm pack` and Python's sdist write. That is a build for --with, and none of the customer's code.
const PACKAGE = /^(package\/package\.json|[^/]+\/PKG-INFO)$/;

class TooLarge extends Error {}

/** The regular files of a tar, gzipped or not, or why it cannot be opened. Undefined for a package or anything else. */
export async function tarFiles(
  content: Buffer | string,
  maxBytes: number,
): Promise<Map<string, Buffer> | string | undefined> {
  const open = (end?: number): Readable =>
    typeof content === 'string' ? createReadStream(content, { end }) : Readable.from([content.subarray(0, end)]);
  const head = await buffer(open(HEAD_BYTES));
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  if (!/^ustar(\0| {2}\0)/.test((isGzip ? startOf(head) : head).toString('latin1', MAGIC_AT, MAGIC_AT + 8)))
    return undefined;

  const extract = (await import('tar-stream')).default.extract();
  const files = new Map<string, Buffer>();
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > maxBytes) throw new TooLarge();
      yield chunk;
    }
  }
  const read = async (): Promise<void> => {
    for await (const entry of extract) {
      const bytes = await buffer(entry);
      if (entry.header.type === 'file') files.set(entry.header.name, bytes);
    }
  };
  const feed = isGzip ? pipeline(open(), createGunzip(), limited, extract) : pipeline(open(), limited, extract);
  const errors = (await Promise.allSettled([feed, read()])).filter((each) => each.status === 'rejected');
  if ([...files.keys()].some((path) => PACKAGE.test(path))) return undefined;
  if (errors.some(({ reason }) => reason instanceof TooLarge)) return 'holds more than the limit of --max-input';
  return errors.length > 0 ? 'is damaged' : files;
}

function startOf(gzipped: Buffer): Buffer {
  try {
    return gunzipSync(gzipped, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return Buffer.alloc(0);
  }
}
