import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeTree } from '../../bundle/disk.ts';
import { mergeTrees, readText, type Tree, type TreeFile, treeOf } from '../../bundle/tree.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { formatJson, parseJson } from '../../core/json.ts';
import { withScratch } from '../../core/scratch.ts';
import { cacheArchive, cachedArchive, type Digest } from '../archive-cache.ts';
import type { Build } from '../authoring.ts';
import { Unresolvable } from '../unresolvable.ts';
import { fetchArchives, NOT_IN_REGISTRY } from './fetch.ts';
import {
  archiveName,
  installsInImage,
  installsOn,
  integrityOf,
  LOCK,
  type Lock,
  type LockedPackage,
  lockedPackages,
  lockSchema,
  MANIFEST,
  type PackageJson,
  parseIntegrity,
  specifierOf,
  VENDORED,
} from './lockfile.ts';
import { inheritProjectSettings, NpmError } from './npm.ts';
import { type ResolveOptions, resolveLock } from './resolve.ts';

interface LockOptions extends ResolveOptions {
  /** An earlier result, whose other versions are kept as they are. */
  from?: Tree;
  builds?: Build[];
}

/**
 * Resolves a manifest in the user's registry. The result holds the manifest with exact versions, a lock
 * with hashes and no address, and `vendor/`. Throws `ContentError` for a package that cannot be had.
 */
export function lockAndVendor(manifest: PackageJson, options: LockOptions): Promise<Tree> {
  return withScratch(async (dir) => {
    try {
      await inheritProjectSettings(dir);
      const given = givenArchives(options);
      await writeTree(new Map(given.map(({ path, file }) => [path, file])), dir);
      const specs = Object.fromEntries(given.map(({ name, path }) => [name, `file:${path}`]));
      const lock = await resolve({ ...manifest, dependencies: { ...manifest.dependencies, ...specs } }, dir, options);
      const exact = Object.keys(manifest.dependencies ?? {}).map((name) => [
        name,
        specifierOf(name, lock.packages[`node_modules/${name}`] ?? {}),
      ]);
      const dependencies = Object.fromEntries(exact.sort());
      lock.packages[''] = { name: 'repro', ...(exact.length > 0 && { dependencies }) };
      const vendor = await vendorArchives(lockedPackages(lock), dir, options);
      const files = {
        [MANIFEST]: formatJson({ ...manifest, dependencies }),
        [LOCK]: formatJson({ ...lock, name: 'repro' }),
      };
      return mergeTrees(treeOf(files), vendor);
    } catch (error) {
      throw error instanceof NpmError ? explain(error, options) : error;
    }
  });
}

function givenArchives({ builds = [] }: LockOptions): { name: string; path: string; file: TreeFile }[] {
  return builds.flatMap(({ name, version, archive }) =>
    archive ? [{ name, path: `vendor/${archiveName({ name, entry: { version } })}`, file: archive.file }] : [],
  );
}

async function resolve(manifest: PackageJson, dir: string, options: LockOptions): Promise<Lock> {
  if (Object.keys(manifest.dependencies ?? {}).length === 0) return { name: 'repro', lockfileVersion: 3, packages: {} };
  if (options.from) {
    const earlier = parseJson(LOCK, await readText(options.from, LOCK), lockSchema);
    for (const entry of Object.values(earlier.packages)) delete entry.resolved;
    await writeFile(join(dir, LOCK), formatJson(earlier));
  }
  return resolveLock(manifest, dir, options);
}

/** Fetches what the cache lacks, then points every entry at `vendor/`. */
async function vendorArchives(packages: LockedPackage[], dir: string, options: LockOptions): Promise<Tree> {
  const needed = packages.filter(
    ({ entry }) => installsInImage(entry) || installsOn(entry, process.platform, [process.arch]),
  );
  const have = async (each: LockedPackage): Promise<TreeFile | undefined> =>
    givenArchives(options).find(({ path }) => path === `vendor/${archiveName(each)}`)?.file ??
    options.from?.get(`vendor/${archiveName(each)}`) ??
    cachedArchive(requireDigest(each));
  const absent = new Map<string, Digest>();
  for (const each of needed)
    if (!(await have(each))) absent.set(`${each.name}@${each.entry.version}`, requireDigest(each));
  await fetchArchives([...absent.keys()], dir, options, (spec, bytes) =>
    cacheArchive(absent.get(spec) as Digest, bytes),
  );

  const vendor = new Map<string, TreeFile>();
  for (const each of needed) {
    const file = await have(each);
    if (!file) {
      const message = `The registry's archive of ${each.name}@${each.entry.version} does not have the hash that it states.`;
      throw infrastructureError(message, 'Check the registry in your npm settings, and run `npm cache verify`.');
    }
    vendor.set(`vendor/${archiveName(each)}`, file);
    // Old packages state only SHA-1.
    each.entry.integrity = await integrityOf(file);
  }
  for (const each of packages) {
    // Notices can name the registry.
    Object.assign(each.entry, { resolved: VENDORED + archiveName(each), deprecated: undefined, funding: undefined });
  }
  return vendor;
}

function requireDigest({ name, entry }: LockedPackage): Digest {
  const digest = parseIntegrity(entry.integrity);
  if (digest && entry.version && !/^(git|file:)/.test(entry.resolved ?? '')) return digest;
  throw new ContentError(`${name} is not a registry package with a hash, so it cannot be vendored`);
}

function explain({ code, message }: NpmError, { offline }: LockOptions): Error {
  if (NOT_IN_REGISTRY.includes(code) || code === 'ERESOLVE' || message.includes('faultcase-runs-no-git')) {
    // The message goes into files that are shared, and the registry's address must not.
    const plain = message.replace(/\bhttps?:\/\/\S*\//g, '').replace(/%2f/i, '/');
    const blamed = /(?: for| GET) (@?[^@\s]+)/.exec(plain)?.slice(1) ?? [];
    return new Unresolvable(`npm could not resolve the packages (${code}): ${plain}`, blamed, code === 'E404');
  }
  const hint = offline
    ? 'Run once without --offline, so that the packages are cached.'
    : 'Check that `npm ping` reaches your registry.';
  return infrastructureError(`npm could not fetch the packages (${code}): ${message}`, hint);
}
