import { isSound } from '../../../bundle/faults/fault.ts';
import type { Server } from '../../../bundle/fixture.ts';
import type { RunReport } from '../../../bundle/run-report.ts';
import type { Scenario } from '../../../bundle/scenario.ts';
import { step } from '../../../core/options.ts';
import { plural } from '../../../core/text.ts';
import { defaultJobs, runTrials } from '../../../trials/trials.ts';
import type { Lab, Trial } from '../lab.ts';
import { judgedBy, observeControl, observeMore } from '../observe.ts';
import { REJECTIONS } from '../rejections.ts';
import { fromMatch, type Reproduction } from '../reproduction.ts';
import type { Vendor } from '../world/vendor.ts';
import { type Candidate, type Hit, Tester } from './candidate.ts';
import { type Clues, cluesIn } from './clues.ts';
import { guessesAt } from './guesses.ts';
import { describe, isOfConnection } from './place.ts';
import { type Position, positionsIn } from './positions.ts';
import { requireSingledOut, rivalsOf } from './rivals.ts';

// A guess that nothing points to is tried at this many requests only.
const BLIND_POSITIONS = 2;

/** What a search that found nothing went through. */
export interface Miss {
  tried: Candidate[];
  untried: number;
}

/** Tries faults until the code fails as the customer's did. `trial` is its run against `server`, which has none. */
export async function searchFaults(
  lab: Lab,
  vendor: Vendor,
  scenario: Scenario,
  server: Server,
  trial: Trial,
): Promise<Reproduction | Miss> {
  const { draft, options } = lab;
  const clues = cluesIn(draft);
  const healthy = await observeMore(lab, trial, server);
  const tester = new Tester(lab, scenario, server, clues);
  const positions = positionsIn((healthy?.reports ?? [trial.run.report]) as [RunReport], server.routes, clues);
  const candidates = candidatesAt(positions, clues, vendor).filter((candidate) => tester.applies(candidate));

  const tried: Candidate[] = [];
  const test = async (batch: Candidate[]): Promise<Hit[]> => {
    tried.push(...batch);
    const trials = batch.map((candidate) => (signal: AbortSignal) => tester.test(candidate, signal));
    return (await runTrials({ trials, jobs: options.jobs, signal: options.signal })).flatMap((hit) => hit ?? []);
  };
  let hits: Hit[] = [];
  while (hits.length === 0 && tried.length < candidates.length && lab.hasTime) {
    const batch = candidates.slice(tried.length, tried.length + (options.jobs ?? defaultJobs()));
    const [next] = batch as [Candidate];
    step(options, `Trying fault ${tried.length + 1} of ${candidates.length}: ${describe(next.fault, next.position)}`);
    hits = await test(batch);
  }
  const [best] = hits;
  if (!best) return { tried, untried: candidates.length - tried.length };

  const rivals = rivalsOf(best, candidates.slice(tried.length), tried);
  // A batch is announced by its first fault, which need not be the one that matched.
  step(options, `Reproduced: ${describe(best.fault, best.position)}`);
  step(options, `Trying ${plural(rivals.length, 'other fault')}, to see whether they match too`);
  const others = [...hits.slice(1), ...(await test(rivals))];
  requireSingledOut(best, others, draft);
  const { fault, position, times, match, server: faulty } = await tester.recovering(best);
  const control = healthy && (await observeControl(lab, scenario, healthy));
  const isCurable = times !== 'always' || (!isOfConnection(fault) && Boolean(fault.usable || fault.match));
  return {
    ...fromMatch(lab, match),
    scenario: judgedBy(match, isCurable ? healthy : undefined, control),
    fixture: { ...faulty, control: control?.server },
    healthyRun: healthy?.runId,
    found: {
      what: describe(fault, position, times),
      isSound: isSound(fault),
      others: others.map((other) => ({ what: describe(other.fault, other.position), runId: other.match.runId })),
    },
    isRejection: REJECTIONS.some((status) => fault.name === `http_${status}`),
  };
}

function candidatesAt(positions: Position[], clues: Clues, vendor: Vendor): Candidate[] {
  const hostOf = ({ request }: Position): string => new URL(request.url).host;
  const candidates = positions.flatMap((position, rank) => {
    const isFirstToHost = positions.find((other) => hostOf(other) === hostOf(position)) === position;
    return guessesAt(position, clues, vendor)
      .filter(({ fault, weight }) => (isOfConnection(fault) ? isFirstToHost : weight > 0 || rank < BLIND_POSITIONS))
      .map((guess) => ({ ...guess, position }));
  });
  return candidates.sort((a, b) => b.weight - a.weight);
}
