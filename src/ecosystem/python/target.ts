import { seriesOf, type Target } from './platforms.ts';
import { python } from './python.ts';

const DEBIAN_GLIBC: Record<string, number> = { buster: 28, bullseye: 31, bookworm: 36, trixie: 41 };
/** The first release of a series whose slim image is on each Debian. Any later series starts on bookworm. */
const FIRST_ON: Record<string, { bullseye: number; bookworm: number }> = {
  '3.9': { bullseye: 7, bookworm: 17 },
  '3.10': { bullseye: 0, bookworm: 12 },
  '3.11': { bullseye: 0, bookworm: 4 },
};

/** `statedVersion` is the customer's, which the image's may only be near. `image` is one that the user named. */
export function targetFor(imageVersion: string, statedVersion = '', image = ''): Target {
  const series = seriesOf(imageVersion);
  // A tag with no third number is the series' latest release, and never its first.
  const known = Object.keys(python.knownImages).find((version) => seriesOf(version) === series);
  const whole = isWhole(imageVersion) ? imageVersion : (known ?? `${series}.0`);
  const isStated = isWhole(statedVersion) && seriesOf(statedVersion) === series;
  const named = Object.keys(DEBIAN_GLIBC).find((debian) => image.includes(debian));
  return { pythonVersion: isStated ? statedVersion : whole, glibc: DEBIAN_GLIBC[named ?? debianOf(whole)] as number };
}

/** A series comes out each October. Packages from before then never ran on it. */
export function releaseTimeOf(version: string): number {
  return Date.UTC(2011 + Number(version.split('.')[1]), 10);
}

function debianOf(version: string): string {
  const patch = Number(version.split('.')[2]);
  const first = FIRST_ON[seriesOf(version)];
  if (!first || patch >= first.bookworm) return 'bookworm';
  return patch >= first.bullseye ? 'bullseye' : 'buster';
}

function isWhole(version: string): boolean {
  return /^\d+\.\d+\.\d+$/.test(version);
}
