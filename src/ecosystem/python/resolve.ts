import type { FetchOptions } from '../authoring.ts';
import { type Download, downloadWheels, Unresolvable } from './pip.ts';
import type { Platform } from './platforms.ts';
import { extrasOf, formatRequirement, sameVersion } from './requirements.ts';
import { isPure, metadataOf, type Wheel } from './wheel.ts';

export interface Resolution extends Pick<Download, 'runtimeVersion' | 'offered'> {
  requirements: Record<string, string>;
  /** The version to take for a package that another needs, if it can be had. */
  preferred(name: string): string | undefined;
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
  const requirements = Object.entries(resolution.requirements).map(([name, version]) =>
    formatRequirement(name, version),
  );
  const wishes = new Map<string, string>();
  const settled = new Set([...Object.keys(resolution.requirements), ...fixed.map(({ name }) => name)]);
  for (;;) {
    const versions = [...fixed.map(({ name, version }) => [name, version] as const), ...wishes];
    const constraints = versions.map(([name, version]) => formatRequirement(name, version));
    try {
      const wheels = await downloadWheels({ ...resolution, requirements, constraints, platform }, options);
      const fresh = wheels.filter(({ name }) => !settled.has(name) && wishFor(name, resolution));
      if (fresh.every(({ name, version }) => sameVersion(version, wishFor(name, resolution)))) return wheels;
      for (const { name } of fresh) {
        settled.add(name);
        wishes.set(name, wishFor(name, resolution));
      }
    } catch (error) {
      if (!(error instanceof Unresolvable) || wishes.size === 0) throw error;
      const blamed = error.blamed.filter((name) => wishes.has(name));
      for (const name of blamed.length > 0 ? blamed : [...wishes.keys()]) wishes.delete(name);
    }
  }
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
