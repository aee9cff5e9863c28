import { Boundary } from '../../trials/boundary.ts';
import type { Candidate } from './order.ts';

export interface Patience {
  /** How many candidates may fail before the search gives up. */
  misses: number;
  isOver(): boolean;
}

/**
 * Tries candidates until one passes, then bisects towards the customer's version. The last one for which `passes`
 * held is the nearest that is known. Resolves to whether patience ended it, with something still untried.
 */
export async function searchVersions(
  candidates: Candidate[],
  passes: (candidate: Candidate) => Promise<boolean>,
  patience: Patience,
): Promise<boolean> {
  for (const [i, candidate] of candidates.entries()) {
    if (i >= patience.misses || (i > 0 && patience.isOver())) return true;
    if (!(await passes(candidate))) continue;
    const failed = candidates.slice(0, i).flatMap(({ name, version }) => (name === candidate.name ? [version] : []));
    const { between } = candidate;
    const open = between.slice(between.findLastIndex((each) => failed.includes(each)) + 1);
    const fix = new Boundary(open.length);
    for (let at = fix.next(); at !== undefined; at = fix.next()) {
      if (patience.isOver()) return true;
      fix.record(at, (await passes({ ...candidate, version: open[at] as string })) ? 'present' : 'absent');
    }
    return false;
  }
  return false;
}
