import { join } from 'node:path';
import { writeTree } from '../../bundle/disk.ts';
import { mergeTrees, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { withScratch } from '../../core/scratch.ts';
import type { Build, FetchOptions, LockRequest } from '../authoring.ts';
import { Unresolvable } from '../unresolvable.ts';
import { platformsOf, wheelsOf } from './check.ts';
import { Cutoff } from './cutoff.ts';
import { formatLock, LOCK, type Locked, readLock, VERSION_FILE } from './lockfile.ts';
import { PLATFORMS, type Platform } from './platforms.ts';
import { lockedPackages } from './releases.ts';
import { extrasOf } from './requirements.ts';
import { type Resolution, resolveAll } from './resolve.ts';
import { VENDOR, vendoredWheels, type Wheel, wheelOf } from './wheel.ts';
import { cachedWheels } from './wheel-cache.ts';

type Request = Omit<Resolution, 'offered'>;

/** Resolves to the lock, `.python-version` and `vendor/`, for every platform that has all the wheels. */
export async function lock(
  { requirements, builds = [], programs, runtimeVersion, stated, asOf }: LockRequest,
  options: FetchOptions,
): Promise<Tree> {
  // The code can do without these, so they are wanted only if the customer has them.
  const optional = programs.flatMap(({ optionalPackages = [] }) => optionalPackages).filter((name) => stated(name));
  const all = { ...Object.fromEntries(optional.map((name) => [name, stated(name) as string])), ...requirements };
  const wanted = options.platform ?? (process.arch === 'arm64' ? 'linux/arm64' : 'linux/amd64');
  const platforms = [...PLATFORMS].sort(
    (a, b) => Number(wanted.startsWith(b.name)) - Number(wanted.startsWith(a.name)),
  );
  const given = wheelsIn(builds);
  const cutoff = asOf && new Cutoff(asOf.time);
  const request = { requirements: all, given, runtimeVersion, preferred: stated, cutoff };
  const resolved = await resolve(request, platforms, given, options);
  for (const wheel of [...resolved.values()].flat())
    if (!request.cutoff?.isInTime(wheel)) asOf?.undated.add(wheel.name);
  return render(request, resolved);
}

/** The same from an earlier lock, whose other versions are kept where they still fit. */
export async function relock(
  repro: Tree,
  changes: Record<string, string>,
  options: FetchOptions,
  builds: Build[] = [],
): Promise<Tree> {
  const { entries, version } = await readLock(repro);
  const releases = await lockedPackages(repro);
  const requirements = { ...changes };
  const movable: string[] = [];
  for (const { name, extras, version: locked, isDirect } of entries) {
    if (!isDirect || Object.hasOwn(changes, name)) continue;
    // One that another package needs may have to move with it, as botocore does with boto3.
    const isNeeded = releases.some(({ needs }) => Object.hasOwn(needs, name));
    if (isNeeded) movable.push(name);
    requirements[name] = isNeeded ? extras || '*' : `${extras}==${locked}`;
  }
  const preferred = (name: string): string | undefined => entries.find((entry) => entry.name === name)?.version;
  const covered = await platformsOf(repro);
  const platforms = PLATFORMS.filter(({ name }) => covered.includes(name));
  const built = wheelsIn(builds);
  const earlier = entries
    .filter(({ name }) => !built.some((wheel) => wheel.name === name))
    .flatMap((entry) => wheelsOf(entry, vendoredWheels(repro)));
  // The index may never have had these.
  const given = earlier.filter(
    ({ name }) => Object.hasOwn(requirements, name) && !Object.hasOwn(changes, name) && !movable.includes(name),
  );
  const request = { requirements, given: [...given, ...built], runtimeVersion: version, preferred };
  const resolved = await resolve(request, platforms, [...earlier, ...built], options);
  // A build may be for one machine only.
  const lost = (built.length > 0 && resolved.size > 0 ? [] : platforms).find((platform) => !resolved.has(platform));
  if (lost) throw new ContentError(`the new versions have no wheels for ${lost.name}, which the bundle runs on`);
  // A version that stays keeps its very wheels, whatever the index has gained since.
  const kept = (wheel: Wheel): Wheel[] => {
    const same = earlier.filter(({ name, version }) => name === wheel.name && version === wheel.version);
    return same.length > 0 ? same : [wheel];
  };
  const files = render(request, new Map([...resolved].map(([platform, wheels]) => [platform, wheels.flatMap(kept)])));
  return new Map([...files].filter(([path]) => path !== VERSION_FILE));
}

export async function swapIn(repro: Tree, builds: Build[], options: FetchOptions): Promise<Tree> {
  const { entries } = await readLock(repro);
  const extras = (name: string): string => entries.find((entry) => entry.name === name)?.extras ?? '';
  const changes = Object.fromEntries(builds.map(({ name, version }) => [name, `${extras(name)}==${version}`]));
  return relock(repro, changes, options, builds);
}

function wheelsIn(builds: Build[]): Wheel[] {
  return builds.flatMap(({ archive }) => (archive && wheelOf(archive.filename, archive.file)) ?? []);
}

async function resolve(
  request: Request,
  platforms: Platform[],
  earlier: Wheel[],
  options: FetchOptions,
): Promise<Map<Platform, Wheel[]>> {
  if (Object.keys(request.requirements).length === 0) return new Map();
  return withScratch(async (dir) => {
    const offered = join(dir, 'offered');
    const vendored = new Map(earlier.map(({ filename, file }) => [filename, file]));
    await writeTree(mergeTrees(options.offline ? await cachedWheels() : new Map(), vendored), offered);
    try {
      return await resolveAll({ ...request, offered }, platforms, options);
    } catch (error) {
      if (!(error instanceof Unresolvable) || !options.offline) throw error;
      throw infrastructureError(
        `In the cache, ${error.message}`,
        'Run once without --offline, so that the wheels are cached.',
      );
    }
  });
}

function render({ requirements, runtimeVersion }: Request, resolved: Map<Platform, Wheel[]>): Tree {
  const wheels = [...resolved.values()].flat();
  const entries = [...new Set(wheels.map(({ name }) => name))].sort().map((name): Locked => {
    const own = wheels.filter((wheel) => wheel.name === name);
    const needing = [...resolved].filter(([, each]) => each.some((wheel) => wheel.name === name));
    const isDirect = Object.hasOwn(requirements, name);
    return {
      name,
      extras: isDirect ? extrasOf(requirements[name] as string) : '',
      version: (own[0] as Wheel).version,
      machine: needing.length < PLATFORMS.length ? needing[0]?.[0].machine : undefined,
      hashes: [...new Set(own.map(({ file }) => file.sha256))].sort(),
      isDirect,
    };
  });
  return mergeTrees(
    treeOf({ [LOCK]: formatLock(entries), [VERSION_FILE]: `${runtimeVersion}\n` }),
    new Map(wheels.map(({ filename, file }) => [VENDOR + filename, file])),
  );
}
