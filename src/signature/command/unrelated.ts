import type { Counts } from '../counts/counts.ts';

/** The counts, without the failures that a bundle lists as unrelated to its fix. */
export interface JudgedCounts extends Counts {
  /** The listed tests that failed, and the listed files that did not load. */
  excused?: { tests: string[]; files: string[] };
}

export function withoutUnrelated(counts: Counts | undefined, unrelated: string[] = []): JudgedCounts | undefined {
  const isListed = (name: string): boolean => unrelated.includes(name);
  const excused = {
    tests: counts?.names.failed.filter(isListed) ?? [],
    files: counts?.unloaded.filter(isListed) ?? [],
  };
  if (!counts || excused.tests.length + excused.files.length === 0) return counts;
  const failed = counts.names.failed.filter((name) => !isListed(name));
  return {
    ...counts,
    // A runner may name more failures than it counts, such as a test and its group.
    failed: Math.max(failed.length, counts.failed - excused.tests.length),
    names: { ...counts.names, failed },
    unloaded: counts.unloaded.filter((name) => !isListed(name)),
    excused,
  };
}

export function excusedIn(counts: JudgedCounts | undefined): string[] {
  return [...(counts?.excused?.tests ?? []), ...(counts?.excused?.files ?? [])];
}

/** Those that failed or did not load, by name. */
export function failingIn(counts: Counts | undefined): string[] {
  return [...(counts?.names.failed ?? []), ...(counts?.unloaded ?? [])];
}
