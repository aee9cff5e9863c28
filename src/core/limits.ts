export const MB = 1024 ** 2;
export const GB = 1024 ** 3;

export const LIMITS = {
  logBytes: 2 * GB,
  inputBytes: 256 * MB,
  nesting: 200,
  bundleBytes: 4 * GB,
  bundleEntries: 200_000,
} as const;

/** Searches are bounded by counts of runs. This only stops one that runs away. */
export const DEFAULT_SEARCH_TIMEOUT_MS = 600_000;

export const DEFAULT_MODEL_LIMITS = { repairs: 5, tokens: 5_000_000, timeoutMs: 30 * 60_000 } as const;

export interface RunLimits {
  timeoutMs: number;
  memoryBytes: number;
  processes: number;
  outputBytes: number;
}

export const DEFAULT_RUN_LIMITS: RunLimits = {
  timeoutMs: 180_000,
  memoryBytes: GB,
  processes: 512,
  outputBytes: 16 * MB,
};

/** No flag raises it, so that a bundle that one machine writes opens on every other. */
export const BUNDLE_LIMIT = `fixed limit of ${formatBytes(LIMITS.bundleBytes)} and ${LIMITS.bundleEntries} entries`;

export function isPastBundleLimit(bytes: number, entries: number): boolean {
  return bytes > LIMITS.bundleBytes || entries > LIMITS.bundleEntries;
}

export function formatBytes(bytes: number): string {
  const [size, unit] =
    bytes >= GB ? [GB, 'GB'] : bytes >= MB ? [MB, 'MB'] : bytes >= 1024 ? [1024, 'KB'] : [1, 'bytes'];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}
