// Archives from the user's registry, through their npm.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { fileOf, type TreeFile } from '../../bundle/tree.ts';
import { withScratch } from '../../core/scratch.ts';
import { cacheArchive, cachedArchive } from '../archive-cache.ts';
import type { FetchOptions } from '../authoring.ts';
import { inBatches } from '../batches.ts';
import { cachedNpmAnswer, inheritProjectSettings, NpmError, runNpm } from './npm.ts';

export const NOT_IN_REGISTRY = [
  'E404',
  'ETARGET',
  'ENOVERSIONS',
  'EINVALIDTAGNAME',
  'EINVALIDPACKAGENAME',
  'EUNSUPPORTEDPROTOCOL',
  'EBADPLATFORM',
];

type Take = (spec: string, bytes: Buffer) => Promise<unknown>;

/** Hands `take` the archive of each `name@version`. `dir` holds the project's settings. */
export function fetchArchives(specs: string[], dir: string, options: FetchOptions, take: Take): Promise<void> {
  return inBatches([specs], (batch) => pack(batch, dir, options, take).then(() => true));
}

/** By `name@version`, those that the registry gives. A release never changes, so its hash is asked for once. */
export function publishedArchives(specs: string[], options: FetchOptions): Promise<Map<string, TreeFile>> {
  return withScratch(async (dir) => {
    await inheritProjectSettings(dir);
    const archives = new Map<string, TreeFile>();
    const load = async (spec: string): Promise<boolean> => {
      const hex = await (await cachedNpmAnswer(['archive', spec], dir)).read(z.string(), Infinity);
      const archive = hex && (await cachedArchive({ algorithm: 'sha256', hex }));
      if (archive) archives.set(spec, archive);
      return archives.has(spec);
    };
    const take: Take = async (spec, bytes) => {
      const archive = fileOf(bytes);
      await cacheArchive({ algorithm: 'sha256', hex: archive.sha256 }, bytes);
      await (await cachedNpmAnswer(['archive', spec], dir)).write(archive.sha256);
      // From the cache if it can be, so that a large project is not held in memory.
      if (!(await load(spec))) archives.set(spec, archive);
    };
    let isReachable = true;
    const packSome = async (batch: string[]): Promise<boolean> => {
      try {
        if (isReachable) await pack(batch, dir, options, take);
        return true;
      } catch (error) {
        if (!(error instanceof NpmError)) throw error;
        isReachable &&= [...NOT_IN_REGISTRY, 'E401', 'E403'].includes(error.code);
        return !isReachable;
      }
    };
    const absent: string[] = [];
    for (const spec of new Set(specs)) if (!(await load(spec))) absent.push(spec);
    await inBatches([absent], packSome);
    return archives;
  });
}

function pack(batch: string[], dir: string, options: FetchOptions, take: Take): Promise<void> {
  return withScratch(async (destination) => {
    await runNpm(['pack', ...batch, '--prefer-offline', `--pack-destination=${destination}`], dir, options);
    for (const name of await readdir(destination)) {
      const spec = batch.find((each) => `${each.replace(/^@/, '').replace(/[/@]/g, '-')}.tgz` === name);
      if (spec) await take(spec, await readFile(join(destination, name)));
    }
  }, dir);
}
