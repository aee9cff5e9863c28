// What the comparisons of two sites share.
import type { FieldComparison } from './compare.ts';
import type { Site } from './failure.ts';

export interface Certainty {
  confidence: 'high' | 'medium' | 'low';
  /** Why, in a sentence. */
  basis: string;
}

/** One reason to take two failures for the same bug, or for two. */
export interface Finding extends Partial<Certainty> {
  matches: boolean;
  shown?: Omit<FieldComparison, 'matches'>;
}

/** An error of the runtime's about a missing value. It does not say which value that was. */
export const MISSING_VALUE = /\b(?:null|undefined|nil|None|NoneType)\b/;

export function isNamed(name: string): boolean {
  return !/^[<{]/.test(name);
}

export function isBuilt({ build }: Site): boolean {
  return build !== undefined;
}

/** The function that failed. A callback or a comprehension goes by the named one that it is in. */
export function functionOf({ frames }: Site): string | undefined {
  const frame = frames.findLast(({ name, elsewhere }) => elsewhere || isNamed(name));
  return frame?.elsewhere ? undefined : frame?.name;
}

/** Whether two names are one, where a bundler may have made either of them unique: `row2`, `row$1`, `file_row`. */
export function isSameName(a: string, b: string, known: Site, seen: Site): boolean {
  if (a === b) return true;
  if (isSameFile(known, seen)) return false;
  const isMadeFrom = (built: string, written: string): boolean =>
    built.replace(/\$?\d{1,2}$/, '') === written || built.endsWith(`_${written}`);
  return (isBuilt(known) && isMadeFrom(a, b)) || (isBuilt(seen) && isMadeFrom(b, a));
}

/** Whether a line and a column mean the same in both, but for edits. */
export function isSameFile(known: Site, seen: Site): boolean {
  return known.file === seen.file && isBuilt(known) === isBuilt(seen);
}
