import { z } from 'zod';
import type { Tree } from '../../bundle/tree.ts';
import { infrastructureError } from '../../core/errors.ts';
import type { FetchOptions, OtherVersions, Published, Release } from '../authoring.ts';
import { wheelsOf } from './check.ts';
import { readLock } from './lockfile.ts';
import { askPip, imageFlags } from './pip.ts';
import { PLATFORMS, type Platform } from './platforms.ts';
import { packagesProvidedBy } from './providers.ts';
import { requirementIn } from './requirements.ts';
import { targetFor } from './target.ts';
import { installedFiles, metadataOf, vendoredWheels } from './wheel.ts';

const FIND = `
from pip._vendor.packaging.version import parse
found = finder.find_all_candidates(words.pop(0))
`;
// pip's own finder leaves out what has no wheel for the image or requires another Python, and knows the order.
const OTHERS = `
current = parse(words[0])
usable = sorted({each.version for each in found if not each.link.is_yanked and not each.version.is_prerelease})
newer, older = [str(v) for v in usable if v > current], [str(v) for v in usable[::-1] if v < current]
print(json.dumps({"newer": newer, "older": older} if found else None))
`;
const ALL = `
print(json.dumps([{"version": str(v), "isPrerelease": v.is_prerelease} for v in sorted({e.version for e in found})]))
`;
const othersSchema = z.object({ newer: z.array(z.string()), older: z.array(z.string()) });
const allSchema = z.array(z.object({ version: z.string(), isPrerelease: z.boolean() }));

export function otherVersions(
  { name, version }: Release,
  runtimeVersion: string,
  options: FetchOptions,
): Promise<OtherVersions> {
  return list(
    OTHERS,
    othersSchema,
    [name, version, ...imageFlags(PLATFORMS[0] as Platform, targetFor(runtimeVersion))],
    options,
  );
}

export function publishedVersions(name: string, runtimeVersion: string, options: FetchOptions): Promise<Published[]> {
  const flags = imageFlags(PLATFORMS[0] as Platform, targetFor(runtimeVersion)).filter(
    (flag) => !/^--only-binary/.test(flag),
  );
  return list(ALL, allSchema, [name, '--ignore-requires-python', ...flags], options);
}

async function list<T>(script: string, schema: z.ZodType<T>, args: string[], options: FetchOptions): Promise<T> {
  if (options.offline) throw infrastructureError(`pip cannot list ${args[0]} with --offline.`);
  const listed = await askPip(FIND + script, args, schema, options);
  if (!listed) throw infrastructureError(`pip could not list ${args[0]}.`);
  return listed;
}

export async function lockedPackages(repro: Tree): Promise<Release[]> {
  const wheels = vendoredWheels(repro);
  return (await readLock(repro)).entries.map((entry) => {
    const [wheel] = wheelsOf(entry, wheels);
    const lines = wheel ? metadataOf(wheel)('Requires-Dist') : [];
    const needs = lines.flatMap((line) => {
      const [requirement = '', marker] = line.split(';');
      const [name, range] = requirementIn(requirement.replace(/[()]/g, '')) ?? [];
      // A range under a marker may be for another Python.
      return name && !marker?.includes('extra') ? [[name, marker ? '*' : range]] : [];
    });
    const { name, version, isDirect } = entry;
    const provides = wheel && packagesProvidedBy(installedFiles(wheel));
    return { name, version, isTop: true, isDirect, provides, needs: Object.fromEntries(needs) };
  });
}
