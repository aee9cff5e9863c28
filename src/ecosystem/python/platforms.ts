export interface Platform {
  /** As Docker names it. */
  name: string;
  /** As Python and wheel tags name it. */
  machine: string;
}

export const PLATFORMS: Platform[] = [
  { name: 'linux/amd64', machine: 'x86_64' },
  { name: 'linux/arm64', machine: 'aarch64' },
];

/** The Python that wheels are chosen for, and the minor version of glibc 2 in its image. */
export interface Target {
  pythonVersion: string;
  glibc: number;
}

/** The minor version of glibc 2 in the oldest official image of a Python that we support. */
export const OLDEST_GLIBC = 28;
const LEGACY_TAGS = ['manylinux2014', 'manylinux2010', 'manylinux1'];

export function seriesOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

/** The wheel tags that the image installs. Those that need a recent glibc are last, so that most machines can verify. */
export function platformTags({ machine }: Platform, glibc: number): string[] {
  const minors = Array.from({ length: glibc - 4 }, (_, i) => 5 + i);
  const tagOf = (minor: number): string => `manylinux_2_${minor}`;
  const common = minors.filter((minor) => minor <= OLDEST_GLIBC).reverse();
  const recent = minors.filter((minor) => minor > OLDEST_GLIBC);
  return [...common.map(tagOf), ...LEGACY_TAGS, ...recent.map(tagOf)].map((tag) => `${tag}_${machine}`);
}

/** What dependency markers see inside the image (PEP 508). */
export function markersOf({ machine }: Platform, version: string): Record<string, string> {
  const full = version.split('.').length > 2 ? version : `${version}.0`;
  return {
    implementation_name: 'cpython',
    implementation_version: full,
    os_name: 'posix',
    platform_machine: machine,
    platform_python_implementation: 'CPython',
    platform_release: '6.1.0',
    platform_system: 'Linux',
    platform_version: 'faultcase-image',
    python_full_version: full,
    python_version: seriesOf(version),
    sys_platform: 'linux',
  };
}
