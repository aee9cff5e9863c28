import semver from 'semver';
import { z } from 'zod';
import { infrastructureError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { withScratch } from '../../core/scratch.ts';
import type { FetchOptions, OtherVersions, Published, Release } from '../authoring.ts';
import { LISTING_AGE_MS } from '../registry-cache.ts';
import { askNpm, inheritProjectSettings, NpmError } from './npm.ts';

// With only one field to show, npm would print bare values. Every release has the first two.
const FIELDS = ['name', 'version', 'engines.node', 'deprecated', 'dist-tags.latest'];
const releaseSchema = z.object({
  version: z.string(),
  'engines.node': z.unknown().optional(),
  deprecated: z.unknown().optional(),
  'dist-tags.latest': z.string().optional(),
});

export async function otherVersions(
  { name, version }: Release,
  runtimeVersion: string,
  options: FetchOptions,
): Promise<OtherVersions> {
  const printed = await view([`${name}@>=0.0.0`, ...FIELDS], options).catch((error) => {
    throw unlisted(name, error);
  });
  const listed = tryParseJson(printed || '[]', z.union([z.array(releaseSchema), releaseSchema]));
  if (!listed) throw infrastructureError(`npm's list of the releases of ${name} cannot be read.`);
  const usable = [listed].flat().flatMap((release) => {
    const latest = semver.valid(release['dist-tags.latest']);
    // A major beyond `latest` is a preview, whatever its number looks like.
    const isPreview = latest && semver.major(release.version) > Math.max(semver.major(latest), semver.major(version));
    const fits = allowsRuntime(release['engines.node'], runtimeVersion);
    return fits && !isPreview && !release.deprecated && !semver.prerelease(release.version) ? [release.version] : [];
  });
  return {
    newer: semver.sort(usable.filter((each) => semver.gt(each, version))),
    older: semver.rsort(usable.filter((each) => semver.lt(each, version))),
  };
}

export async function publishedVersions(name: string, _: string, options: FetchOptions): Promise<Published[]> {
  const printed = await view([name, 'versions'], options).catch((error) => {
    if (error instanceof NpmError && error.code === 'E404') return '';
    throw unlisted(name, error);
  });
  const listed = tryParseJson(printed || '[]', z.union([z.array(z.string()), z.string()]));
  if (!listed) throw infrastructureError(`npm's list of the releases of ${name} cannot be read.`);
  const versions = semver.sort([listed].flat().filter((version) => semver.valid(version)));
  return versions.map((version) => ({ version, isPrerelease: semver.prerelease(version) !== null }));
}

function view(args: string[], options: FetchOptions): Promise<string> {
  return withScratch(async (dir) => {
    await inheritProjectSettings(dir);
    return askNpm(['view', ...args, '--json'], dir, LISTING_AGE_MS, options);
  });
}

function unlisted(name: string, error: unknown): unknown {
  return error instanceof NpmError ? infrastructureError(`npm could not list ${name} (${error.code}).`) : error;
}

/** What is not a range rules nothing out. */
function allowsRuntime(range: unknown, version: string): boolean {
  return typeof range !== 'string' || !semver.validRange(range) || semver.satisfies(version, range);
}
