// Which package archives a suite keeps in git, and which it leaves to the registries.

import { basename } from 'node:path';
import { withLease } from '../bundle/lease.ts';
import { findArchive, type SharedArchive, sharedArchivesOf } from '../bundle/shared-archives.ts';
import type { ArchivesIn } from '../bundle/suite.ts';
import type { Tree, TreeFile } from '../bundle/tree.ts';
import { formatBytes, MB } from '../core/limits.ts';
import { type ExecutionOptions, notice, step } from '../core/options.ts';
import { remove } from '../core/paths.ts';
import { plural, someOf } from '../core/text.ts';
import { fetchArchives, type NotGiven } from '../ecosystem/fetch-archives.ts';
import { requireArchives, wantedAs } from '../ecosystem/restore.ts';
import type { SuiteOptions } from './options.ts';
import { archivesAmong, Suite } from './store.ts';

const WORTH_LEAVING_BYTES = MB;

export interface Archives {
  kept_in: ArchivesIn;
  archives: { name: string; sha256: string; bytes: number; in_git: boolean }[];
}

/** Brings every archive onto this machine. With `keptIn`, it also moves them, and the suite remembers that. */
export function keepArchives(keptIn: ArchivesIn | undefined, options: SuiteOptions): Promise<Archives> {
  return withLease(options.suite, options, async (leased) => {
    const suite = await Suite.open(options.suite);
    const archives = await everyArchive(suite, leased);
    if (keptIn === 'registry') await leaveToRegistries(suite, archives, leased);
    if (keptIn) await suite.keepArchivesIn(keptIn);
    const files = new Map<string, TreeFile>();
    for (const each of archives) files.set(each.sha256, (await findArchive(each)) as TreeFile);
    const stored = suite.archivesIn === 'git' ? [...files.keys()] : await suite.storedArchives();
    // This also mends one that is damaged or lost.
    await suite.storeArchives(stored.flatMap((digest) => files.get(digest) ?? []));
    await suite.removeUnusedArchives();
    return {
      kept_in: suite.archivesIn,
      archives: archives.map((each) => ({
        name: wantedAs(each).filename,
        sha256: each.sha256,
        bytes: files.get(each.sha256)?.size ?? 0,
        in_git: stored.includes(each.sha256),
      })),
    };
  });
}

/** The hashes of a new case's archives that need not be stored. In any doubt, one is. */
export async function leftToRegistries(suite: Suite, bundle: Tree, options: ExecutionOptions): Promise<string[]> {
  const stored = await suite.storedArchives();
  const fresh = [...archivesAmong(bundle)].filter(([, { sha256 }]) => !stored.includes(sha256));
  if (suite.archivesIn === 'git') {
    const bytes = fresh.reduce((sum, [, { size }]) => sum + size, 0);
    const advice = '`faultcase suite archives registry` keeps them out of git.';
    if (bytes > WORTH_LEAVING_BYTES) notice(options, `Its packages add ${formatBytes(bytes)}. ${advice}`);
    return [];
  }
  const archives = fresh.map(([path, { sha256 }]) => ({ path, sha256 }));
  const notGiven = await askRegistries(archives, options);
  const left = archives.map(({ sha256 }) => sha256).filter((sha256) => !notGiven.has(sha256));
  const kept = archives.filter(({ sha256 }) => !left.includes(sha256)).map(({ path }) => basename(path));
  if (kept.length > 0) notice(options, `Kept in git, since no registry gave them back: ${someOf(kept, 5)}.`);
  return left;
}

async function everyArchive(suite: Suite, options: ExecutionOptions): Promise<SharedArchive[]> {
  const folders: string[] = [];
  // `get` refuses a case that cannot be read, whose needs nobody knows.
  for (const id of await suite.ids()) folders.push((await suite.get(id)).folder);
  await requireArchives(folders, options);
  const archives: SharedArchive[] = [];
  for (const folder of folders) archives.push(...(await sharedArchivesOf(folder)));
  return [...new Map(archives.map((each) => [each.sha256, each])).values()];
}

/** An archive goes only once its registry has given back the very bytes. One that it no longer gives is stored again. */
async function leaveToRegistries(suite: Suite, archives: SharedArchive[], options: ExecutionOptions): Promise<void> {
  const notGiven = await askRegistries(archives, options);
  for (const why of notGiven.values()) if (typeof why !== 'string') throw why;
  for (const each of archives) {
    if (notGiven.has(each.sha256)) await suite.storeArchives([(await findArchive(each)) as TreeFile]);
    else await remove(each.stored);
  }
}

function askRegistries(
  archives: Pick<SharedArchive, 'path' | 'sha256'>[],
  options: ExecutionOptions,
): Promise<NotGiven> {
  if (archives.length > 0) step(options, `Asking your registries for ${plural(archives.length, 'package')}`);
  return fetchArchives(archives.map(wantedAs), options);
}
