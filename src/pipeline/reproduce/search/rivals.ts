import type { Family } from '../../../bundle/faults/fault.ts';
import type { Draft } from '../../ticket/draft/draft.ts';
import { Refused } from '../../ticket/gate/refusal.ts';
import { COLLECT_TRAFFIC } from '../collect.ts';
import type { Candidate, Hit } from './candidate.ts';
import { keepsWaiting } from './guesses.ts';
import { describe, isOfConnection } from './place.ts';

const MOST_HINTED = 3;
/** The fault that stands for its family, where the inputs point to none in it. */
const PLAINEST: Record<Family, string> = {
  answer: 'http_503',
  dropped: 'reset',
  slow: 'delay',
  unreachable: 'refused',
  certificate: 'expired_certificate',
};

/** What else to try once a fault has matched: the next likeliest, and one of each other family. */
export function rivalsOf(best: Hit, untried: Candidate[], tried: Candidate[]): Candidate[] {
  const near = untried.filter(
    ({ position, fault }) => position === best.position || isOfConnection(fault) || isOfConnection(best.fault),
  );
  const isNew = (candidate: Candidate, i: number): boolean =>
    ![...tried, ...near.slice(0, i)].some(({ fault }) => fault.name === candidate.fault.name);
  // One that keeps a run waiting is tried only where it could change the outcome.
  const fresh = near.filter((each, i) => isNew(each, i) && (!keepsWaiting(each) || isRival(each, best)));
  const families = Object.entries(PLAINEST).flatMap(([family, plainest]) => {
    const own = fresh.filter(({ fault }) => fault.family === family && family !== best.fault.family);
    return own.find(({ weight }) => weight > 0) ?? own.find(({ fault }) => fault.name === plainest) ?? [];
  });
  return [...new Set([...fresh.filter(({ weight }) => weight > 0).slice(0, MOST_HINTED), ...families])];
}

/** Refuses where an unrelated fault matches too, and the inputs point to it no less. */
export function requireSingledOut(best: Hit, others: Hit[], { evidence, app }: Draft): void {
  if (!others.some((other) => isRival(other, best))) return;
  const hypotheses = [best, ...others].map(
    ({ fault, position }) => `The failure appears when ${describe(fault, position)}.`,
  );
  const why = `${hypotheses.length} faults, not all of one kind, each give this ${evidence.failure.type}, and no input singles one out.`;
  // Where we set the client up ourselves, the customer's own settings are the first thing to ask for.
  const isOurs = app.files.some(({ source }) => source.supplied);
  const how_to_collect = isOurs
    ? 'Send the code that sets the client up, and log the whole error object, with its cause, when it next happens.'
    : `Log the whole error object, with its cause, when it next happens. ${COLLECT_TRAFFIC}`;
  throw new Refused({ kind: isOurs ? 'code_snippet' : 'response_body', why, how_to_collect }).suspecting(hypotheses);
}

function isRival({ fault, weight }: Candidate, best: Hit): boolean {
  return fault.family !== best.fault.family && weight >= best.weight;
}
