import semver from 'semver';
import { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import type { FetchOptions } from '../authoring.ts';
import { AFTER_RELEASE_MS } from '../dating.ts';
import { RESOLUTION_AGE_MS } from '../registry-cache.ts';
import { askNpm, NpmError } from './npm.ts';

const timesSchema = z.record(z.string(), z.unknown());

/** When a release came out. Undefined where the registry gives no times, and npm then ignores a date in silence. */
export async function releaseTime(
  name: string,
  version: string,
  dir: string,
  options: FetchOptions,
): Promise<number | undefined> {
  try {
    const printed = await askNpm(['view', `${name}@${version}`, 'time', '--json'], dir, RESOLUTION_AGE_MS, options);
    return Date.parse(String(tryParseJson(printed, timesSchema)?.[version])) || undefined;
  } catch (error) {
    if (error instanceof NpmError) return undefined;
    throw error;
  }
}

/** An ISO time just after the last of these releases, and not before the runtime's own. */
export async function justAfter(
  releases: Record<string, string>,
  runtimeVersion: string,
  dir: string,
  options: FetchOptions,
): Promise<string | undefined> {
  const pending = Object.entries(releases).map(([name, version]) => releaseTime(name, version, dir, options));
  await Promise.allSettled(pending);
  const times = (await Promise.all(pending)).filter((time) => time !== undefined);
  if (times.length === 0) return undefined;
  // A major of Node comes out every April and October.
  const runtime = Date.UTC(2013, 4 + 6 * (semver.coerce(runtimeVersion)?.major ?? 0));
  return new Date(Math.max(runtime, ...times.map((time) => time + AFTER_RELEASE_MS))).toISOString();
}
