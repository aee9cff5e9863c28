import { randomBytes } from 'node:crypto';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import type Docker from 'dockerode';
import { extract, pack } from 'tar-stream';
import { infrastructureError, messageOf } from '../../core/errors.ts';
import { readUpTo } from '../output.ts';
import { RESULT_BYTES, SPARE_BYTES } from '../runner.ts';
import type { Engine } from './engine.ts';

// The scenario chooses what is at a path, so a link that leads nowhere is its own doing. A bare 404 is not
// enough: it also means "no such container", and a proxy may send one.
const NO_FILE = /could not find the file|no such file|too many (links|levels)|not a directory/i;

/** The text of a regular file in a container that is not running. Undefined for anything else, or a huge one. */
export async function readFile(
  engine: Engine,
  container: Docker.Container,
  path: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const doing = 'reading from a container';
  const read = async (abortSignal: AbortSignal): Promise<string | undefined> => {
    const archive = (await container.getArchive({ path, abortSignal } as { path: string })) as Readable;
    const entries = extract();
    archive.on('error', (error) => entries.destroy(error)).pipe(entries);
    try {
      for await (const entry of entries)
        return entry.header.type === 'file' ? await readUpTo(entry, RESULT_BYTES) : undefined;
      throw new Error('the archive is empty');
    } finally {
      archive.destroy();
    }
  };
  try {
    return await engine.call(doing, read, { signal });
  } catch (error) {
    if (!NO_FILE.test(messageOf((error as Error).cause))) throw error;
    // The files of a container that is being removed go first.
    const { State } = await engine.call(doing, () => container.inspect(), { signal });
    if (!['created', 'exited'].includes(State?.Status))
      throw infrastructureError('A container was removed from outside before its result was read.', 'Try again.');
    return undefined;
  }
}

let filler: Promise<Buffer> | undefined;

/** A full disk fails a scenario in any number of ways. So the engine is asked to write where the scenario did. */
export async function requireRoom(engine: Engine, container: Docker.Container, signal?: AbortSignal): Promise<void> {
  filler ??= packFiller();
  const archive = await filler;
  const write = () => container.putArchive(archive, { path: '/' });
  await engine.call('checking that its disk has room', write, { signal });
}

/** Zeros, so that only a few kilobytes travel to a remote engine. */
function packFiller(): Promise<Buffer> {
  const tar = pack();
  tar.entry({ name: `faultcase-${randomBytes(8).toString('hex')}` }, Buffer.alloc(SPARE_BYTES));
  tar.finalize();
  return buffer(tar.pipe(createGzip({ level: 1 })));
}
