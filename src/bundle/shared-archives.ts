// The package archives that the cases of a suite share. Each is in the suite or, once fetched, in the user's cache.
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { type FaultcaseError, infrastructureError } from '../core/errors.ts';
import { cachePath } from '../core/paths.ts';
import { readCaseRecord, SUITE, suiteAround } from './suite.ts';
import { fileAt, type TreeFile } from './tree.ts';

export interface SharedArchive {
  /** In the bundle. */
  path: string;
  sha256: string;
  /** Its place in the suite, where it need not be. */
  stored: string;
}

/** None for a folder that is no case of a suite. */
export async function sharedArchivesOf(folder: string): Promise<SharedArchive[]> {
  const suite = suiteAround(folder);
  if (!suite) return [];
  const { archives } = await readCaseRecord(folder);
  return Object.entries(archives).map(([path, sha256]) => ({
    path,
    sha256,
    stored: join(suite, SUITE.archives, sha256),
  }));
}

/** A whole copy, if this machine has one. */
export async function findArchive({ stored, sha256 }: SharedArchive): Promise<TreeFile | undefined> {
  return (await wholeFile(stored, sha256)) ?? wholeFile(cachedArchivePath('sha256', sha256), sha256);
}

export async function wholeFile(path: string, sha256: string): Promise<TreeFile | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  const file = stats?.isFile() ? await fileAt(path) : undefined;
  return file?.sha256 === sha256 ? file : undefined;
}

export function cachedArchivePath(algorithm: string, hex: string): string {
  return cachePath('archives', `${algorithm}-${hex}`);
}

/** That says nothing about the case's bug, so it is never a verdict. */
export async function lostArchive({ path, stored }: SharedArchive, why: string, hint: string): Promise<FaultcaseError> {
  const state = (await lstat(stored).catch(() => undefined)) ? 'damaged' : 'missing';
  return infrastructureError(`${path}, which the suite keeps as ${stored}, is ${state}. ${why}`, hint);
}
