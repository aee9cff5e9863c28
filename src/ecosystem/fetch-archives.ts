import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../bundle/tree.ts';
import { ContentError, classify, type FaultcaseError, infrastructureError } from '../core/errors.ts';
import { withScratch } from '../core/scratch.ts';
import { cacheArchive } from './archive-cache.ts';
import type { FetchOptions } from './authoring.ts';
import { inBatches } from './batches.ts';
import { npmRegistry } from './node/registry.ts';
import { pipRegistry } from './python/registry.ts';
import type { Registry, WantedArchive } from './registry.ts';

const REGISTRIES = [npmRegistry, pipRegistry];
const OFFLINE_HINT = 'Run `faultcase suite archives` without it first.';

/** By hash, why an archive was not given: its registry's answer, or the error that kept it from being asked. */
export type NotGiven = Map<string, string | FaultcaseError>;

/** Asks the user's registries for these archives, and caches each one that comes with the right hash. */
export async function fetchArchives(archives: WantedArchive[], options: FetchOptions): Promise<NotGiven> {
  const distinct = [...new Map(archives.map((each) => [each.sha256, each])).values()];
  const notGiven: NotGiven = new Map(distinct.map((each) => [each.sha256, 'No registry has such a file.']));
  await Promise.all(REGISTRIES.map((registry) => fetchFrom(registry, distinct, notGiven, options)));
  options.signal?.throwIfAborted();
  return notGiven;
}

function fetchFrom(
  registry: Registry,
  archives: WantedArchive[],
  notGiven: NotGiven,
  options: FetchOptions,
): Promise<void> {
  const keyOf = ({ filename }: WantedArchive): string | undefined => registry.batchOf(filename);
  const keys = [...new Set(archives.flatMap((each) => keyOf(each) ?? []))];
  const groups = keys.map((key) => archives.filter((each) => keyOf(each) === key));
  // A registry that is down takes a minute to say so, and is asked no more.
  let outage: FaultcaseError | undefined;
  return inBatches(groups, async (batch) => {
    try {
      if (outage) throw outage;
      if (options.offline) throw infrastructureError('--offline forbids asking a registry.', OFFLINE_HINT);
      const given = await download(registry, batch, options);
      for (const each of batch) {
        if (given.has(each.sha256)) notGiven.delete(each.sha256);
        else notGiven.set(each.sha256, "The registry's archive has another hash.");
      }
      return true;
    } catch (error) {
      const isLacking = error instanceof ContentError;
      const why = isLacking ? error.message : classify(error);
      if (typeof why !== 'string') outage = why;
      for (const each of batch) notGiven.set(each.sha256, why);
      return !isLacking;
    }
  });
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
