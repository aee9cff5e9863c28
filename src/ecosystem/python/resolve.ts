import { join } from 'node:path';
import type { FetchOptions } from '../authoring.ts';
import { Unresolvable } from '../unresolvable.ts';
import type { Cutoff } from './cutoff.ts';
import { type Download, downloadWheels } from './pip.ts';
import { type Platform, seriesOf } from './platforms.ts';
import { extrasOf, formatRequirement, isExact, sameVersion } from './requirements.ts';
import { fits, isPure, metadataOf, type Wheel } from './wheel.ts';

export interface Resolution extends Pick<Download, 'runtimeVersion' | 'offered'> {
  /** Wheels among those offered that are taken as they are, whatever the index has. */
  given: Wheel[];
  requirements: Record<string, string>;
  /** The version to take for a package that another needs, if it can be had. */
  preferred(name: string): string | undefined;
  cutoff?: Cutoff;
}

/** The wheels of each platform that can have the same versions as the others. `platforms` come most wanted first. */
export async function resolveAll(
  resolution: Resolution,
  platforms: Platform[],
  options: FetchOptions,
): Promise<Map<Platform, Wheel[]>> {
  let best = new Map<Platform, Wheel[]>();
  let refusal: Unresolvable | undefined;
  const unlessUnresolvable = (error: unknown): undefined => {
    if (!(error instanceof Unresolvable)) throw error;
    refusal ??= error;
  };
  // The newest release may lack one platform's wheel, and an older one have both.
  for (const leader of platforms) {
    const wheels = await resolveOn(leader, resolution, [], options).catch(unlessUnresolvable);
    if (!wheels) continue;
    const resolved = new Map([[leader, wheels]]);
    for (const other of platforms.filter((platform) => platform !== leader)) {
      const same = wheels.every(isSameEverywhere)
        ? wheels
        : await resolveOn(other, resolution, wheels, options).catch(unlessUnresolvable);
      if (same) resolved.set(other, same);
    }
    // A stated version matters more than a second platform.
    if (best.size === 0 || (resolved.size > best.size && misses(resolved, resolution) <= misses(best, resolution)))
      best = resolved;
    if (resolved.size === platforms.length) break;
  }
  if (best.size === 0) throw refusal;
  return best;
}

/** Which packages are needed shows only in the result, so it is resolved again with the versions preferred for those. */
async function resolveOn(
  platform: Platform,
  resolution: Resolution,
  fixed: Wheel[],
  options: FetchOptions,
): Promise<Wheel[]> {
  const requirements = Object.keys(resolution.requirements).map((name) => requirementFor(name, platform, resolution));
  const wishes = new Map<string, string>();
  const stated = Object.keys(resolution.requirements).filter((name) =>
    /\d/.test(resolution.requirements[name] as string),
  );
  const settled = new Set([...stated, ...fixed.map(({ name }) => name)]);
  const { cutoff } = resolution;
  // The packages that are held to the date, and all that this was tried for.
  const [held, tried] = [new Set<string>(), new Set(fixed.map(({ name }) => name))];
  const isPinned = (name: string): boolean => isExact(resolution.requirements[name] ?? wishes.get(name) ?? '');
  for (;;) {
    const versions = [...fixed.map(({ name, version }) => [name, version] as const), ...wishes];
    const constraints = versions.map(([name, version]) => formatRequirement(name, version));
    if (cutoff) constraints.push(...[...held].map((name) => cutoff.constraintFor(name)));
    try {
      const wheels = await downloadWheels({ ...resolution, requirements, constraints, platform }, options);
      const fresh = wheels.filter(({ name }) => !settled.has(name) && wishFor(name, resolution));
      const isAsWished = fresh.every(({ name, version }) => sameVersion(version, wishFor(name, resolution)));
      for (const { name } of fresh) {
        settled.add(name);
        wishes.set(name, wishFor(name, resolution));
      }
      if (!isAsWished) continue;
      await cutoff?.learn(
        wheels.filter((wheel) => !resolution.given.includes(wheel)),
        options,
      );
      const late = wheels.filter((wheel) => cutoff?.isLate(wheel) && !tried.has(wheel.name) && !isPinned(wheel.name));
      if (late.length === 0) return wheels;
      for (const { name } of late) {
        held.add(name);
        tried.add(name);
      }
    } catch (error) {
      if (!(error instanceof Unresolvable) || wishes.size + held.size === 0) throw error;
      // A stated version matters more than the date.
      const tooEarly = error.blamed.filter((name) => held.has(name));
      if (tooEarly.length > 0 || (held.size > 0 && !error.blamed.some((name) => wishes.has(name)))) {
        for (const name of tooEarly.length > 0 ? tooEarly : [...held]) held.delete(name);
        continue;
      }
      const blamed = error.blamed.filter((name) => wishes.has(name));
      for (const name of blamed.length > 0 ? blamed : [...wishes.keys()]) wishes.delete(name);
    }
  }
}

/** A wheel that is given is asked for by its path, or pip could prefer the index's of the same version. */
function requirementFor(name: string, platform: Platform, resolution: Resolution): string {
  const version = resolution.requirements[name] as string;
  const own = resolution.given.filter((wheel) => wheel.name === name);
  if (own.length === 0) return formatRequirement(name, version);
  const series = seriesOf(resolution.runtimeVersion);
  const wheel = own.find((each) => fits(each, series, platform.machine));
  if (wheel) return join(resolution.offered, wheel.filename) + extrasOf(version);
  throw new Unresolvable(`${own[0]?.filename} is not for Python ${series} on ${platform.name}`, []);
}

/** A constraint may have no extras. Empty where there is no wish. */
function wishFor(name: string, { preferred }: Resolution): string {
  const version = preferred(name) ?? '';
  return version.slice(extrasOf(version).length).replace(/^==(?=[^*,]+$)/, '');
}

function misses(resolved: Map<Platform, Wheel[]>, resolution: Resolution): number {
  const [wheels = []] = resolved.values();
  return wheels.filter(
    ({ name, version }) => wishFor(name, resolution) && !sameVersion(version, wishFor(name, resolution)),
  ).length;
}

function isSameEverywhere(wheel: Wheel): boolean {
  return isPure(wheel) && !metadataOf(wheel)('Requires-Dist').some((line) => /platform[._]machine/.test(line));
}
