import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cachedArchivePath } from '../bundle/shared-archives.ts';
import { fileAt, streamOf, type TreeFile } from '../bundle/tree.ts';
import { writeAtomically } from '../core/atomic.ts';
import { markUsed, trimCache } from '../core/cache.ts';

/** A hash as a lock states it. */
export interface Digest {
  algorithm: string;
  hex: string;
}

export async function digestOf(file: TreeFile, algorithm: string): Promise<string> {
  if (algorithm === 'sha256') return file.sha256;
  const hash = createHash(algorithm);
  for await (const chunk of streamOf(file)) hash.update(chunk);
  return hash.digest('hex');
}

/** The archive with this hash, if it was fetched before and is still whole. */
export async function cachedArchive(digest: Digest): Promise<TreeFile | undefined> {
  if (!existsSync(pathOf(digest))) return undefined;
  await markUsed(pathOf(digest));
  const file = await fileAt(pathOf(digest));
  return (await digestOf(file, digest.algorithm)) === digest.hex ? file : undefined;
}

/** Keeps the archive if it has this hash, and says whether it did. */
export async function cacheArchive(digest: Digest, bytes: Buffer): Promise<boolean> {
  if (createHash(digest.algorithm).update(bytes).digest('hex') !== digest.hex) return false;
  await writeAtomically(pathOf(digest), bytes);
  await trimCache();
  return true;
}

function pathOf({ algorithm, hex }: Digest): string {
  return cachedArchivePath(algorithm, hex);
}
