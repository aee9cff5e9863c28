import { isInfrastructure } from '../../core/errors.ts';
import type { FetchOptions } from '../authoring.ts';
import { Unresolvable } from '../unresolvable.ts';
import { downloadWheels, type WheelBuilder } from './download.ts';
import type { Download, Downloaded } from './pip-download.ts';
import { LAST_WITH_PKG_RESOURCES, needsPkgResources } from './pkg-resources.ts';
import { type Platform, seriesOf } from './platforms.ts';
import { extrasOf, formatRequirement } from './requirements.ts';
import { admits } from './specifiers.ts';
import { fits, isPure, metadataOf, type Wheel } from './wheel.ts';

export interface Resolution extends Pick<Download, 'target' | 'dates'> {
  requirements: Record<string, string>;
  /** Wheels that may be used beside the index's. */
  offered: Wheel[];
  /** Those among them that are taken as they are, whatever the index has. */
  given: Wheel[];
  /** The version to take for a package, where it fits with the rest. */
  preferred(name: string): string | undefined;
  /** Whether to add setuptools for a package that imports `pkg_resources` and does not ask for it. */
  addsSetuptools: boolean;
  build?: WheelBuilder;
}

export interface Resolved extends Pick<Downloaded, 'datings'> {
  wheels: Map<Platform, Wheel[]>;
}

/** The first of `platforms` that has all the wheels decides the versions. Each other is added if it has the same. */
export async function resolveAll(
  resolution: Resolution,
  platforms: Platform[],
  options: FetchOptions,
): Promise<Resolved> {
  const [leader, ...others] = platforms as [Platform, ...Platform[]];
  let led: Downloaded;
  try {
    led = await resolveOn(leader, resolution, options);
  } catch (error) {
    if (!(error instanceof Unresolvable) || error.isUnknown || others.length === 0) throw error;
    return resolveAll({ ...resolution, build: undefined }, others, options).catch(() => Promise.reject(error));
  }
  const wheels = new Map([[leader, led.wheels]]);
  for (const other of others) {
    try {
      wheels.set(other, await sameVersionsOn(other, led.wheels, resolution, options));
    } catch (error) {
      // A mirror may list another platform's files and not serve them.
      if (!(error instanceof Unresolvable) && !isInfrastructure(error)) throw error;
    }
  }
  return { wheels, datings: led.datings };
}

/** Which packages are needed shows only in the result, so it is resolved again where that is not as preferred. */
async function resolveOn(platform: Platform, resolution: Resolution, options: FetchOptions): Promise<Downloaded> {
  const { target, dates, offered, build } = resolution;
  const requirements = requirementsOn(platform, resolution);
  const wishes: Record<string, string> = {};
  const noteWishes = (wheels: Wheel[]): void => {
    for (const { name } of wheels) if (wishFor(name, resolution)) wishes[name] = wishFor(name, resolution);
  };
  noteWishes(offered);
  for (;;) {
    const result = await downloadWheels({ requirements, platform, target, dates, offered, wishes }, options, build);
    const unasked = result.wheels.filter(({ name }) => !Object.hasOwn(wishes, name));
    const isAsWished = unasked.every(({ name, version }) => admits(wishFor(name, resolution), version));
    const mayAddSetuptools = resolution.addsSetuptools && !requirements.includes(LAST_WITH_PKG_RESOURCES);
    if (mayAddSetuptools && needsPkgResources(result.wheels)) requirements.push(LAST_WITH_PKG_RESOURCES);
    else if (isAsWished) return result;
    noteWishes(result.wheels);
  }
}

async function sameVersionsOn(
  platform: Platform,
  wheels: Wheel[],
  resolution: Resolution,
  options: FetchOptions,
): Promise<Wheel[]> {
  const { target, dates, given } = resolution;
  const pinned = ({ name, version }: Wheel): string =>
    givenFor(name, platform, resolution) ?? formatRequirement(name, version);
  const [pure, compiled] = [wheels.filter(isPure), wheels.filter((wheel) => !isPure(wheel))];
  const offered = [...resolution.offered, ...pure];
  if (wheels.some(asksForMachine)) {
    const requirements = requirementsOn(platform, resolution);
    const constraints = wheels.filter((wheel) => !given.includes(wheel)).map(pinned);
    const result = await downloadWheels({ requirements, constraints, platform, target, dates, offered }, options);
    return [...new Set([...result.wheels, ...pure.filter(({ name }) => name === 'setuptools')])];
  }
  if (compiled.length === 0) return pure;
  const download = { requirements: compiled.map(pinned), platform, target, offered, withoutDependencies: true };
  return [...pure, ...(await downloadWheels(download, options)).wheels];
}

function requirementsOn(platform: Platform, resolution: Resolution): string[] {
  return Object.entries(resolution.requirements).map(([name, version]) => {
    const filename = givenFor(name, platform, resolution);
    return filename ? filename + extrasOf(version) : formatRequirement(name, version);
  });
}

/** A wheel that is given is asked for by its file's name, or pip could prefer the index's of the same version. */
function givenFor(name: string, platform: Platform, { given, target }: Resolution): string | undefined {
  const own = given.filter((wheel) => wheel.name === name);
  const series = seriesOf(target.pythonVersion);
  const wheel = own.find((each) => fits(each, series, platform.machine));
  if (wheel || own.length === 0) return wheel?.filename;
  throw new Unresolvable(`${own[0]?.filename} is not for Python ${series} on ${platform.name}`, []);
}

/** As a specifier, with no extras. Empty where there is no wish. */
function wishFor(name: string, { preferred }: Resolution): string {
  const version = preferred(name) ?? '*';
  return formatRequirement('', version.slice(extrasOf(version).length));
}

function asksForMachine(wheel: Wheel): boolean {
  const needs = metadataOf(wheel)('Requires-Dist');
  return needs.some((line) => /platform[._]machine/.test(line));
}
