import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { sha256 } from '../bundle/tree.ts';
import { ContentError, classify, type FaultcaseError, infrastructureError } from '../core/errors.ts';
import { withScratch } from '../core/scratch.ts';
import { cacheArchive } from './archive-cache.ts';
import type { FetchOptions } from './authoring.ts';
import { npmRegistry } from './node/registry.ts';
import { pipRegistry } from './python/registry.ts';
import type { Registry, WantedArchive } from './registry.ts';

const REGISTRIES = [npmRegistry, pipRegistry];
const OFFLINE_HINT = 'Run `faultcase suite archives` without it first.';
const BATCH = 20;
const BATCHES_AT_ONCE = 4;

/** By hash, why an archive was not given: its registry's answer, or the error that kept it from being asked. */
export type NotGiven = Map<string, string | FaultcaseError>;

/** Asks the user's registries for these archives, and caches each one that comes with the right hash. */
export async function fetchArchives(archives: WantedArchive[], options: FetchOptions): Promise<NotGiven> {
  const distinct = [...new Map(archives.map((each) => [each.sha256, each])).values()];
  const notGiven: NotGiven = new Map(distinct.map((each) => [each.sha256, 'No registry has such a file.']));
  const limit = pLimit(BATCHES_AT_ONCE);
  const pending = REGISTRIES.flatMap((registry) => {
    // A registry that is down takes a minute to say so, and is asked no more.
    let outage: FaultcaseError | undefined;
    const attempt = async (batch: WantedArchive[]): Promise<void> => {
      try {
        if (outage) throw outage;
        if (options.offline) throw infrastructureError('--offline forbids asking a registry.', OFFLINE_HINT);
        await fetchBatch(registry, batch, notGiven, options);
      } catch (error) {
        outage = classify(error);
        for (const each of batch) if (notGiven.has(each.sha256)) notGiven.set(each.sha256, outage);
      }
    };
    return batchesOf(registry, distinct).map((batch) => limit(attempt, batch));
  });
  await Promise.all(pending);
  options.signal?.throwIfAborted();
  return notGiven;
}

function batchesOf(registry: Registry, archives: WantedArchive[]): WantedArchive[][] {
  const open = new Map<string, WantedArchive[]>();
  const batches: WantedArchive[][] = [];
  for (const each of archives) {
    const key = registry.batchOf(each.filename);
    if (key === undefined) continue;
    let batch = open.get(key);
    if (!batch || batch.length === BATCH) {
      batch = [];
      open.set(key, batch);
      batches.push(batch);
    }
    batch.push(each);
  }
  return batches;
}

/** One archive that is lacking spoils its batch, so that is halved until the archive is alone. */
async function fetchBatch(
  registry: Registry,
  batch: WantedArchive[],
  notGiven: NotGiven,
  options: FetchOptions,
): Promise<void> {
  try {
    const given = await download(registry, batch, options);
    for (const each of batch) {
      if (given.has(each.sha256)) notGiven.delete(each.sha256);
      else notGiven.set(each.sha256, "The registry's archive has another hash.");
    }
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    if (batch.length === 1) return void notGiven.set(batch[0]?.sha256 as string, error.message);
    const half = Math.ceil(batch.length / 2);
    for (const part of [batch.slice(0, half), batch.slice(half)]) await fetchBatch(registry, part, notGiven, options);
  }
}

/** Resolves to the hashes of what came. */
function download(registry: Registry, batch: WantedArchive[], options: FetchOptions): Promise<Set<string>> {
  return withScratch(async (folder) => {
    await registry.download(batch, folder, options);
    const given = new Set<string>();
    for (const name of await readdir(folder)) {
      const bytes = await readFile(join(folder, name));
      const hex = sha256(bytes);
      if (batch.some((each) => each.sha256 === hex)) await cacheArchive({ algorithm: 'sha256', hex }, bytes);
      given.add(hex);
    }
    return given;
  });
}
