import { buffer } from 'node:stream/consumers';
import { createGunzip, gzipSync } from 'node:zlib';
import semver from 'semver';
import tar from 'tar-stream';
import { z } from 'zod';
import { fileOf, readBytes, streamOf, type Tree, type TreeFile } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { MB } from '../../core/limits.ts';
import type { Build, Release } from '../authoring.ts';
import { archiveName, isPackageName, MANIFEST } from './lockfile.ts';

interface Identity {
  name: string;
  version: string | null;
}

/** From the archive's own manifest. Undefined for what is not a whole npm archive. */
export async function identityOf(archive: TreeFile): Promise<Identity | undefined> {
  let identity: Identity | undefined;
  try {
    for await (const [, bytes] of filesIn(archive, (path, size) => path === MANIFEST && size < MB)) {
      const found = tryParseJson(bytes.toString(), z.object({ name: z.string(), version: z.string() }));
      if (found) identity = { name: found.name, version: semver.clean(found.version) };
    }
    return identity;
  } catch {
    return undefined;
  }
}

export async function* filesOf(repro: Tree, { name, version }: Release): AsyncGenerator<[string, Buffer]> {
  const archive = repro.get(`vendor/${archiveName({ name, entry: { version } })}`);
  if (archive) yield* filesIn(archive, (_, size) => size <= 8 * MB);
}

/** By their paths inside the archive's one folder. */
export async function* filesIn(
  archive: TreeFile,
  isWanted: (path: string, size: number) => boolean,
): AsyncGenerator<[string, Buffer]> {
  const extract = tar.extract();
  const source = streamOf(archive);
  source
    .pipe(createGunzip())
    .on('error', (error) => extract.destroy(error))
    .pipe(extract);
  try {
    for await (const entry of extract) {
      const { name, type, size = 0 } = entry.header;
      const path = /^(?:\.\/)?[^/]+\/(.+)$/.exec(name)?.[1];
      const wanted = path !== undefined && type !== 'directory' && isWanted(path, size);
      const chunks: Buffer[] = [];
      for await (const chunk of entry) if (wanted) chunks.push(chunk as Buffer);
      if (wanted) yield [path, Buffer.concat(chunks)];
    }
  } finally {
    source.destroy();
  }
}

/** An npm archive. The same files give the same bytes. */
export async function packFiles(files: Tree): Promise<TreeFile> {
  const pack = tar.pack();
  for (const path of [...files.keys()].sort()) {
    const mode = files.get(path)?.executable ? 0o755 : 0o644;
    pack.entry({ name: `package/${path}`, mode, mtime: new Date(0) }, await readBytes(files, path));
  }
  pack.finalize();
  return fileOf(gzipSync(await buffer(pack)));
}

export async function readBuild(filename: string, file: TreeFile): Promise<Build> {
  const { name = '', version } = (await identityOf(file)) ?? {};
  if (!isPackageName(name) || !version)
    throw new ContentError('is not an npm archive with a name and a version; make one with `npm pack`');
  return { name, version, provides: [name], archive: { filename, file } };
}
