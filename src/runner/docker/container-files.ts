import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import type Docker from 'dockerode';
import { extract, pack } from 'tar-stream';
import { infrastructureError, messageOf } from '../../core/errors.ts';
import { readUpTo } from '../output.ts';
import { RESULT_BYTES, SPARE_BYTES } from '../runner.ts';
import { type Engine, hasEnded } from './engine.ts';

// The scenario chooses what is at a path, so a link that leads nowhere is its own doing. A bare 404 is not
// enough: it also means "no such container", and a proxy may send one.
const NO_FILE = /could not find the file|no such file|too many (links|levels)|not a directory/i;

/** More than this of other things in a folder, and asking for each file is quicker. */
const MOST_SKIPPED = { entries: 32, bytes: 256 * 1024 };

/** The text of a regular file in a container that is not running. Undefined for anything else, or a huge one. */
export function readFile(
  engine: Engine,
  container: Docker.Container,
  path: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  return readArchive(engine, container, { path, signal }, async (entries) => {
    for await (const entry of entries)
      return entry.header.type === 'file' ? await readUpTo(entry, RESULT_BYTES) : undefined;
    throw new Error('the archive is empty');
  });
}

/** The same for some files of one folder. An older engine starts a process for each call, so one call is tried first. */
export async function readFiles(
  engine: Engine,
  container: Docker.Container,
  folder: string,
  names: string[],
  signal?: AbortSignal,
): Promise<(string | undefined)[]> {
  const paths = names.map((name) => `${folder}/${name}`);
  const found = await readArchive(engine, container, { path: folder, signal }, async (entries) => {
    const texts = new Map<string, string | undefined>();
    const skipped = { entries: 0, bytes: 0 };
    for await (const entry of entries) {
      const { name, type, size = 0 } = entry.header;
      const path = posix.join(folder, '..', name).replace(/\/$/, '');
      const isWanted = paths.includes(path);
      if ((path === folder && type !== 'directory') || (isWanted && size > RESULT_BYTES)) return;
      if (isWanted && type === 'file') texts.set(path, await readUpTo(entry, RESULT_BYTES));
      else {
        // Asked for a link by its name, Podman would follow it. A second name of a file is only listed as a link.
        if (isWanted && type !== 'link') texts.set(path, undefined);
        skipped.bytes += size;
        if (++skipped.entries > MOST_SKIPPED.entries || skipped.bytes > MOST_SKIPPED.bytes) return;
        entry.resume();
      }
    }
    // An archive that the engine gave up on can end as well as a whole one, so a file's absence needs its own answer.
    return texts;
  });
  return Promise.all(
    paths.map((path) => (found?.has(path) ? found.get(path) : readFile(engine, container, path, signal))),
  );
}

/** Undefined where nothing is at the path. */
async function readArchive<T>(
  engine: Engine,
  container: Docker.Container,
  { path, signal }: { path: string; signal?: AbortSignal },
  take: (entries: ReturnType<typeof extract>) => Promise<T>,
): Promise<T | undefined> {
  const doing = 'reading from a container';
  const read = async (abortSignal: AbortSignal): Promise<T> => {
    const archive = (await container.getArchive({ path, abortSignal } as { path: string })) as Readable;
    const entries = extract();
    archive.on('error', (error) => entries.destroy(error)).pipe(entries);
    try {
      return await take(entries);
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
    if (State?.Status !== 'created' && !hasEnded(State))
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
