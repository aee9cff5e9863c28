import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import semver from 'semver';
import { z } from 'zod';
import { formatJson, parseJson } from '../../core/json.ts';
import type { FetchOptions, LockRequest } from '../authoring.ts';
import type { Dating } from '../dating.ts';
import { RESOLUTION_AGE_MS } from '../registry-cache.ts';
import { justAfter, releaseTime } from './dates.ts';
import { LOCK, type Lock, lockedPackages, lockSchema, MANIFEST, type PackageJson } from './lockfile.ts';
import { cachedNpmAnswer, NpmError, runNpm } from './npm.ts';

const FLAGS = [
  ...['--package-lock-only', '--package-lock', '--save', '--lockfile-version=3', '--install-strategy=hoisted'],
  // The image installs with npm's defaults, so the lock must not depend on the user's.
  ...['--no-legacy-peer-deps', '--no-engine-strict', '--include=optional'],
];
const NOT_THERE = ['ETARGET', 'ENOVERSIONS'];

export type ResolveOptions = FetchOptions & Partial<Pick<LockRequest, 'pins' | 'asOf' | 'stated' | 'runtimeVersion'>>;
type Versions = Record<string, string>;

/** Has npm write the lock in `dir`: with the customer's versions where they fit, and the rest as of the date. */
export async function resolveLock(manifest: PackageJson, dir: string, options: ResolveOptions): Promise<Lock> {
  const { asOf, pins = new Map<string, string[]>(), stated } = options;
  const dependencies = manifest.dependencies ?? {};
  const install = async (wanted: Versions, overrides: Versions, flags: string[]): Promise<Lock> => {
    await writeFile(
      join(dir, MANIFEST),
      formatJson({ ...manifest, dependencies: wanted, overrides: { ...overrides, ...Object(manifest.overrides) } }),
    );
    return writeLock(flags, dir, options);
  };
  const overrides: Versions = {};
  // Such a rule applies only where the range that is asked for admits the version, so the lock is valid without it.
  const pin = (name: string, version: string): void => {
    if (!semver.satisfies(version, dependencies[name] ?? '<0.0.0-0')) overrides[`${name}@${version}`] = version;
  };
  for (const [name, versions] of pins) for (const version of versions) pin(name, version);

  const past = await chooseTime(dependencies, dir, options);
  const open = Object.keys(dependencies).filter((name) => dependencies[name] === '*');
  // What else the code imports, it was written for in its SDK's day, however late it was last installed.
  const written =
    past?.dating === 'dependent' && open.length > 0 && (await justAfter(past.dependencies, '', dir, options));
  if (past && written) {
    const wanted = Object.fromEntries(open.map((name) => [name, '*']));
    const then = await leavingOutLate(wanted, {}, (...both) => install(...both, [`--before=${written}`]));
    for (const name of open) {
      const version = then?.packages[`node_modules/${name}`]?.version;
      if (version) past.dependencies[name] = `^${version}`;
    }
    await rm(join(dir, LOCK), { force: true });
  }
  const dated = new Set<string>();
  const tried = new Set(pins.keys());
  for (;;) {
    const early =
      past &&
      (await leavingOutLate(past.dependencies, overrides, (...both) => install(...both, [`--before=${past.time}`])));
    if (early && (await hasTimes(early, dir, options))) for (const id of releasesOf(early)) dated.add(id);
    // What is newer than the date is added now, and npm keeps the rest of the lock.
    const lock = await leavingOutAbsent(overrides, () => install(dependencies, overrides, []));
    // A listing such as `npm ls --all` can only be asked about the packages that turn out to be needed.
    const differing = lockedPackages(lock).filter(({ name, entry }) => {
      const version = tried.has(name) ? undefined : semver.valid(stated?.(name));
      if (!version || version === entry.version) return false;
      tried.add(name);
      pin(name, version);
      return true;
    });
    if (differing.length > 0) {
      // npm does not apply a new rule to what it has locked.
      await rm(join(dir, LOCK));
      continue;
    }
    for (const { name, entry } of lockedPackages(lock))
      if (past && dated.has(`${name}@${entry.version}`)) asOf?.datings.set(name, past.dating);
    return lock;
  }
}

/** The dependencies to resolve as of an earlier time. With no date, a range says nothing of when it was installed. */
async function chooseTime(
  dependencies: Versions,
  dir: string,
  { asOf, runtimeVersion = '', ...options }: ResolveOptions,
): Promise<{ dependencies: Versions; time: string; dating: Dating } | undefined> {
  if (!asOf) return undefined;
  if (asOf.time) return { dependencies, time: asOf.time, dating: 'date' };
  const exact = Object.fromEntries(Object.entries(dependencies).filter(([, version]) => semver.valid(version)));
  const time = await justAfter(exact, runtimeVersion, dir, options);
  return time ? { dependencies: exact, time, dating: 'dependent' } : undefined;
}

/** Brings the lock in `dir` up to date with its manifest, as npm does or lately did. */
async function writeLock(flags: string[], dir: string, options: FetchOptions): Promise<Lock> {
  const read = (name: string): Promise<string> => readFile(join(dir, name), 'utf8').catch(() => '');
  const manifest = await read(MANIFEST);
  // An archive may change while its name stays.
  const cached = manifest.includes('"file:')
    ? undefined
    : await cachedNpmAnswer([flags, manifest, await read(LOCK)], dir);
  const earlier = await cached?.read(z.string(), RESOLUTION_AGE_MS);
  if (earlier) await writeFile(join(dir, LOCK), earlier);
  else await runNpm(['install', ...FLAGS, ...flags], dir, options);
  const text = await read(LOCK);
  if (!earlier) await cached?.write(text);
  return parseJson(LOCK, text, lockSchema);
}

/** Resolves without whatever has no release that old. Undefined where npm blames nothing that can be left out. */
async function leavingOutLate(
  dependencies: Versions,
  overrides: Versions,
  install: (dependencies: Versions, overrides: Versions) => Promise<Lock>,
): Promise<Lock | undefined> {
  const [wanted, rules] = [{ ...dependencies }, { ...overrides }];
  for (;;) {
    try {
      return await install(wanted, rules);
    } catch (error) {
      if (!(error instanceof NpmError) || ![...NOT_THERE, 'ERESOLVE'].includes(error.code)) throw error;
      const [name, range] = blamed(error);
      if (Object.hasOwn(rules, `${name}@${range}`)) delete rules[`${name}@${range}`];
      else if (Object.hasOwn(wanted, name)) delete wanted[name];
      else return undefined;
    }
  }
}

/** Drops the rules that the registry cannot meet. */
async function leavingOutAbsent(overrides: Versions, install: () => Promise<Lock>): Promise<Lock> {
  for (;;) {
    try {
      return await install();
    } catch (error) {
      const rules = Object.keys(overrides);
      if (!(error instanceof NpmError) || rules.length === 0) throw error;
      const rule = blamed(error).join('@');
      if (rules.includes(rule)) delete overrides[rule];
      else if (['ERESOLVE', 'EOVERRIDE'].includes(error.code)) for (const each of rules) delete overrides[each];
      else throw error;
    }
  }
}

function blamed({ message }: NpmError): [name: string, range: string] {
  const [, name = '', range = ''] = / for (@?[^@\s]+)(?:@(\S+?)\.?(?: |$))?/.exec(message) ?? [];
  return [name, range];
}

async function hasTimes(lock: Lock, dir: string, options: FetchOptions): Promise<boolean> {
  const published = lockedPackages(lock).filter(({ entry }) => !entry.resolved?.startsWith('file:'));
  // The time of a direct dependency may have been asked for already.
  const { name, entry } = published.find(({ name }) => lock.packages['']?.dependencies?.[name]) ?? published[0] ?? {};
  return name !== undefined && (await releaseTime(name, entry?.version ?? '', dir, options)) !== undefined;
}

function releasesOf(lock: Lock): string[] {
  const published = lockedPackages(lock).filter(({ entry }) => !entry.resolved?.startsWith('file:'));
  return published.map(({ name, entry }) => `${name}@${entry.version}`);
}
