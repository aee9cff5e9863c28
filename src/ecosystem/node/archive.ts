import { createGunzip } from 'node:zlib';
import semver from 'semver';
import tar from 'tar-stream';
import { z } from 'zod';
import { streamOf, type TreeFile } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import type { Build } from '../authoring.ts';
import { isPackageName } from './lockfile.ts';

const LARGEST_MANIFEST = 1024 * 1024;

interface Identity {
  name: string;
  version: string | null;
}

/** From the archive's own manifest. Undefined for what is not a whole npm archive. */
export async function identityOf(archive: TreeFile): Promise<Identity | undefined> {
  const extract = tar.extract();
  const source = streamOf(archive);
  source
    .pipe(createGunzip())
    .on('error', (error) => extract.destroy(error))
    .pipe(extract);
  let identity: Identity | undefined;
  try {
    for await (const entry of extract) {
      const chunks: Buffer[] = [];
      const wanted =
        /^(\.\/)?[^/]+\/package\.json$/.test(entry.header.name) && (entry.header.size ?? 0) < LARGEST_MANIFEST;
      for await (const chunk of entry) if (wanted) chunks.push(chunk as Buffer);
      const found =
        wanted && tryParseJson(Buffer.concat(chunks).toString(), z.object({ name: z.string(), version: z.string() }));
      if (found) identity = { name: found.name, version: semver.clean(found.version) };
    }
    return identity;
  } catch {
    return undefined;
  } finally {
    source.destroy();
  }
}

export async function readBuild(filename: string, file: TreeFile): Promise<Build> {
  const { name = '', version } = (await identityOf(file)) ?? {};
  if (!isPackageName(name) || !version)
    throw new ContentError('is not an npm archive with a name and a version; make one with `npm pack`');
  return { name, version, provides: [name], archive: { filename, file } };
}
