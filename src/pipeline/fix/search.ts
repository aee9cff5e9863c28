import { Boundary, type Finding } from '../../trials/boundary.ts';
import { type Candidate, downgradesToTry, type Reach, type Suspect, upgradesToTry } from './order.ts';

// Runs bound the search, and no clock does, so that a busy machine finds the same version.
const MOST_MISSES = 6;
const MOST_NARROWING_RUNS = 14;
const MOST_BLIND_RUNS = 2;

/** With a version, the code passed; or it failed `unchanged`, as the customer's did; or it ended in some `other` way. */
export type Effect = 'passed' | 'unchanged' | 'other';

const FINDINGS: Record<Effect, Finding> = { passed: 'present', unchanged: 'absent', other: 'undecided' };

export interface SearchPlan {
  suspects: Suspect[];
  reach: Reach;
  /** Whether to look among the versions before one that fails in another way, though none has passed. */
  looksBetween: boolean;
}

type Attempt = (candidate: Candidate) => Promise<Effect>;

/**
 * Looks for the lowest newer version that passes, and else for the nearest older one. The last candidate that passed
 * is that one. Resolves to whether it gave up with something still untried.
 */
export async function searchVersions(
  { suspects, reach, looksBetween }: SearchPlan,
  attempt: Attempt,
): Promise<boolean> {
  const search = new Search(attempt);
  // What the ticket says worked comes before any other package's upgrade.
  for (const suspect of suspects) {
    if (await search.upgrade(suspect, looksBetween)) return false;
    if (await search.goBack(suspect, 'none')) return false;
  }
  for (const suspect of suspects) if (await search.goBack(suspect, reach)) return false;
  return search.gaveUp;
}

class Search {
  gaveUp = false;
  readonly #attempt: Attempt;
  readonly #tried = new Set<string>();

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  async upgrade(suspect: Suspect, looksBetween: boolean): Promise<boolean> {
    const { release, newer } = suspect;
    const fix = new Boundary(newer.length);
    const isFound = (): boolean => fix.high < newer.length;
    const tryAt = async (at: number): Promise<void> =>
      fix.record(at, await this.#try({ name: release.name, version: newer[at] as string, kind: 'upgrade' }));
    // A version that fails as the customer's did speaks for all before it, so most tickets need only the newest.
    for (const at of upgradesToTry(suspect).map((version) => newer.indexOf(version))) {
      const isOpen = fix.low < at && at < fix.high;
      if (isOpen && (isFound() || this.#mayMiss())) await tryAt(at);
    }
    for (let runs = 0; looksBetween && runs < MOST_BLIND_RUNS && !isFound(); runs++) {
      const at = fix.next();
      if (at !== undefined && this.#mayMiss()) await tryAt(at);
    }
    if (isFound()) await narrow(fix, tryAt);
    return isFound();
  }

  async goBack(suspect: Suspect, reach: Reach): Promise<boolean> {
    const { release, older } = suspect;
    const back = new Boundary(older.length);
    const isTried = (version: string): boolean => this.#tried.has(`${release.name} ${version}`);
    for (const candidate of downgradesToTry(suspect, reach)) {
      const at = older.indexOf(candidate.version);
      if (isTried(candidate.version) || !this.#mayMiss()) continue;
      back.record(at, await this.#try(candidate));
      if (back.findingAt(at) !== 'present') continue;
      // The customer has run that one, and none nearer.
      if (candidate.kind === 'stated') return true;
      await narrow(back, async (nearer) => {
        const version = older[nearer] as string;
        back.record(nearer, isTried(version) ? 'undecided' : await this.#try({ ...candidate, version }));
      });
      return true;
    }
    return false;
  }

  #mayMiss(): boolean {
    this.gaveUp = this.#tried.size >= MOST_MISSES;
    return !this.gaveUp;
  }

  async #try(candidate: Candidate): Promise<Finding> {
    this.#tried.add(`${candidate.name} ${candidate.version}`);
    return FINDINGS[await this.#attempt(candidate)];
  }
}

async function narrow(boundary: Boundary, tryAt: (at: number) => Promise<void>): Promise<void> {
  for (let runs = 0; runs < MOST_NARROWING_RUNS; runs++) {
    const at = boundary.next();
    if (at === undefined) return;
    await tryAt(at);
  }
}
