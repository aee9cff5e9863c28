import { isDeepStrictEqual } from 'node:util';
import semver from 'semver';
import type { z } from 'zod';
import { readText, type Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { digestOf } from '../archive-cache.ts';
import { identityOf } from './archive.ts';
import {
  askedFor,
  installsInImage,
  isPackageName,
  LOCK,
  type Lock,
  type LockedPackage,
  lockedPackages,
  lockSchema,
  MANIFEST,
  type PackageJson,
  packageJsonSchema,
  parseIntegrity,
  VENDORED,
} from './lockfile.ts';

export async function lockProblems(repro: Tree): Promise<string[]> {
  const [manifest, lock] = await readBoth(repro);
  const problems: string[] = [];
  for (const [folder, specifier] of Object.entries(manifest.dependencies ?? {})) {
    const entry = lock.packages[`node_modules/${folder}`];
    const { name, range } = askedFor(folder, specifier);
    if (!isPackageName(folder) || !semver.validRange(range)) {
      problems.push(`repro/${MANIFEST}: dependencies.${folder}: "${range}" is not a registry version`);
    } else if (!entry?.version || !semver.satisfies(entry.version, range) || (entry.name ?? folder) !== name) {
      problems.push(`repro/${LOCK}: does not lock ${name}@${range}, which ${MANIFEST} asks for`);
    }
  }
  for (const each of lockedPackages(lock)) {
    const problem = await archiveProblem(each, repro);
    if (problem) problems.push(`repro/${LOCK}: packages.${each.location}.${problem}`);
  }
  return problems;
}

export async function pinProblems(before: Tree, after: Tree): Promise<string[]> {
  const [[oldManifest, oldLock], [manifest, lock]] = [await readBoth(before), await readBoth(after)];
  const keys = new Set([...Object.keys(oldManifest), ...Object.keys(manifest)]);
  const problems = [...keys]
    .filter((key) => key !== 'dependencies' && !isDeepStrictEqual(oldManifest[key], manifest[key]))
    .map((key) => `repro/${MANIFEST}: ${key}: a pin may change only the versions under "dependencies"`);
  for (const [folder, specifier] of Object.entries(manifest.dependencies ?? {})) {
    const { name } = askedFor(folder, specifier);
    if (name !== askedFor(folder, oldManifest.dependencies?.[folder] ?? '').name)
      problems.push(
        `repro/${MANIFEST}: dependencies.${folder}: a pin may not put another package, ${name}, in its place`,
      );
  }
  for (const { location, name, entry } of lockedPackages(lock)) {
    const old = oldLock.packages[location];
    if (isDeepStrictEqual(old, entry)) continue;
    const where = `repro/${LOCK}: packages.${location}`;
    if (old && old.version === entry.version && old.integrity !== entry.integrity) {
      problems.push(`${where}.integrity: changes while the version stays ${entry.version}`);
    }
    if (!isAskedFor(lock, location, name))
      problems.push(`${where}.name: is an alias for ${name} that no package asks for`);
    const archive = after.get((entry.resolved ?? '').slice('file:'.length));
    const held = archive && (await identityOf(archive));
    const identity = held && `${held.name}@${held.version}`;
    if (archive && identity !== `${name}@${entry.version}`) {
      problems.push(`${where}.resolved: the archive holds ${identity ?? 'no package'}, not ${name}@${entry.version}`);
    }
  }
  return problems;
}

async function readBoth(repro: Tree): Promise<[PackageJson, Lock]> {
  const read = async <T>(file: string, schema: z.ZodType<T>): Promise<T> => {
    if (!repro.has(file)) throw new ContentError(`repro/${file}: missing`);
    return parseJson(`repro/${file}`, await readText(repro, file), schema);
  };
  return [await read(MANIFEST, packageJsonSchema), await read(LOCK, lockSchema)];
}

async function archiveProblem({ location, entry }: LockedPackage, repro: Tree): Promise<string | undefined> {
  const digest = parseIntegrity(entry.integrity);
  if (!/^node_modules\//.test(location) || location.split('/').includes('..') || entry.link) {
    return 'resolved: links and folders outside node_modules are not accepted';
  }
  if (!digest) return 'integrity: missing; every package needs a hash';
  if (!entry.resolved?.startsWith(VENDORED)) return `resolved: must be ${VENDORED}NAME.tgz`;
  const path = entry.resolved.slice('file:'.length);
  const archive = repro.get(path);
  if (!archive) return installsInImage(entry) ? `resolved: repro/${path} is missing` : undefined;
  return (await digestOf(archive, digest.algorithm)) === digest.hex
    ? undefined
    : `integrity: repro/${path} has another hash`;
}

/** A package may sit under another name only where some package asks for that alias. */
function isAskedFor(lock: Lock, location: string, name: string): boolean {
  const folder = location.split('node_modules/').at(-1) as string;
  return (
    folder === name ||
    Object.values(lock.packages).some((entry) => entry.dependencies?.[folder]?.startsWith(`npm:${name}@`))
  );
}
