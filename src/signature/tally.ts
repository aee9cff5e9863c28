import { fingerprintOf } from './identity.ts';
import type { Sighting } from './passage.ts';

const MOST_FAILURES = 200;

/** A distinct failure, by its weightiest occurrence. */
export interface Candidate extends Sighting {
  fingerprint: string;
  file: string;
  /** Every file that holds it. */
  files: string[];
  count: number;
}

/** Counts occurrences by fingerprint. Past its limit it lets go of the oldest of those that matter least. */
export class Tally {
  #candidates = new Map<string, Candidate>();

  add(sighting: Sighting, file: string): void {
    const fingerprint = fingerprintOf(sighting.language, sighting.trace);
    const key = `${sighting.language.id} ${fingerprint}`;
    const known = this.#candidates.get(key);
    const files = [...new Set([...(known?.files ?? []), file])];
    const count = (known?.count ?? 0) + 1;
    const margin = known ? weightOf(sighting) - weightOf(known) : 1;
    const replaces = !known || margin > 0 || (margin === 0 && known.file === file && !known.isTest);
    // A copy, since a slice of a line would keep its whole block alive.
    const best = replaces ? { ...sighting, trace: structuredClone(sighting.trace), fingerprint, file } : known;
    this.#candidates.delete(key);
    this.#candidates.set(key, { ...best, files, count });
    if (this.#candidates.size <= 2 * MOST_FAILURES) return;
    const lightest = [...this.#candidates].sort(([, a], [, b]) => weightOf(a) - weightOf(b));
    for (const [each] of lightest.slice(0, MOST_FAILURES)) this.#candidates.delete(each);
  }

  get candidates(): Candidate[] {
    return [...this.#candidates.values()];
  }
}

/** A stack matters most; then that it ended the program or failed a test; then that it was no mere warning. */
export function weightOf({ trace, level = '', isTest }: Sighting): number {
  const isFatal = trace.crashed || isTest || /^(?:FATAL|CRITICAL)/i.test(level);
  const isMinor = !isFatal && /^(?:WARN|DEBUG|TRACE)/i.test(level);
  return (trace.frames.length > 0 || trace.crashed ? 4 : 0) + (isFatal ? 2 : 0) + (isMinor ? 0 : 1);
}
