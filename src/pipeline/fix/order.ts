import type { OtherVersions, Release } from '../../ecosystem/authoring.ts';

export interface Suspect extends OtherVersions {
  release: Release;
  /** What the ticket says worked: a version, or its first numbers. */
  worked?: string;
}

/** How far back to go without the ticket's word. */
export type Reach = 'none' | 'same_major' | 'older_majors';

export interface Candidate {
  name: string;
  version: string;
  kind: 'stated' | 'upgrade' | 'downgrade';
}

/** Each is the far end of a stretch, so that one run may speak for all of it. */
export function upgradesToTry(suspect: Suspect): string[] {
  const { release, newer } = suspect;
  const major = majorOf(release.version);
  const nextMajor = newer.map(majorOf).find((each) => each !== major);
  // The newest of all may have dropped what the code calls, and a fault is often mended in the very next release.
  const ends = [major, nextMajor].map((wanted) => newer.findLast((version) => majorOf(version) === wanted));
  const stated = statedVersion(suspect);
  return [...new Set([stated, newer.at(-1), ...ends, newer[0]])].filter((version): version is string =>
    newer.includes(version ?? ''),
  );
}

/** The older versions to try, best first. */
export function downgradesToTry(suspect: Suspect, reach: Reach): Candidate[] {
  const { release, older } = suspect;
  const inMajor = (version: string): boolean => majorOf(version) === majorOf(release.version);
  const near = reach === 'none' ? [] : older.filter(inMajor);
  const lastMinor = near.find((version) => minorOf(version) !== minorOf(release.version));
  const lastMajors = older.filter((each, i) => !inMajor(each) && majorOf(each) !== majorOf(older[i - 1] ?? ''));
  const stated = statedVersion(suspect);
  const versions = new Set([
    stated,
    ...(reach === 'older_majors' ? lastMajors.slice(0, 3) : []),
    lastMinor,
    near.at(-1),
  ]);
  return [...versions]
    .filter((version): version is string => older.includes(version ?? ''))
    .map((version) => ({ name: release.name, version, kind: version === stated ? 'stated' : 'downgrade' }));
}

/** Where the very release is withdrawn, its neighbours are the nearest thing to the ticket's word. */
function statedVersion({ release, newer, older, worked }: Suspect): string | undefined {
  if (worked === undefined) return undefined;
  const newestFirst = [...newer.toReversed(), ...older];
  return [worked, minorOf(worked), majorOf(worked)]
    .filter((prefix) => prefix === worked || !startsWith(release.version, prefix))
    .map((prefix) => newestFirst.find((version) => startsWith(version, prefix)))
    .find(Boolean);
}

/** Before 1.0, it is the second number that breaks things. */
function majorOf(version: string): string {
  return version.startsWith('0.') ? minorOf(version) : (version.split('.')[0] as string);
}

function minorOf(version: string): string {
  return version.split('.', 2).join('.');
}

function startsWith(version: string, prefix: string): boolean {
  return `${version}.`.startsWith(`${prefix}.`);
}
