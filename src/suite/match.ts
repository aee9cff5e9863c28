import { type LogFailure, readLogFailure } from '../pipeline/log-failure.ts';
import type { ScanOptions } from '../pipeline/ticket/scan.ts';
import { alignFrames, type FieldComparison, isSameType, signatureProblem } from '../signature/compare.ts';
import { type Failure, type Signature, siteIn } from '../signature/failure.ts';
import { literalText } from '../signature/message.ts';
import { mayBeSameBug, sameBug } from '../signature/same-bug.ts';
import type { Certainty } from '../signature/sites.ts';
import { History } from './history.ts';
import { describeCase, type Listed } from './list.ts';
import type { SuiteOptions } from './options.ts';
import { Suite } from './store.ts';

const WEIGHTS = { type: 0.25, message: 0.45, frames: 0.3 };
/** More than the same type and a few common words give. */
const LEAST_SCORE = 0.45;
const MOST_NEAR = 5;

export interface Match extends Listed, Certainty {
  /** Its signature matches, as `faultcase compare` would say. */
  same_bug: boolean;
  /** From 0 to 1: how much of its type, words and frames the failure has. */
  score: number;
  fields: FieldComparison[];
}

export interface Matches {
  found: LogFailure;
  searched: number;
  /** Every case that is the same bug, and then the nearest others. */
  matches: Match[];
}

/** Undefined where the log holds no failure. It reads one small file for each case. */
export async function matchSuite(log: string, options: SuiteOptions & ScanOptions): Promise<Matches | undefined> {
  const suite = await Suite.open(options.suite);
  const [found, cases] = await Promise.all([readLogFailure(log, options), suite.cases()]);
  if (!found) return undefined;
  const { failure } = found;
  const site = siteIn(found.signature);
  const said = wordsOf(failure.message);
  const scored = cases
    .flatMap((each) => (each.record?.signature ? [{ each, score: scoreOf(each.record.signature, failure, said) }] : []))
    .sort((a, b) => b.score - a.score);
  const history = await History.read(suite.root, options.history);
  const matches: Match[] = [];
  for (const [rank, { each, score }] of scored.entries()) {
    const isNear = rank < MOST_NEAR && score >= LEAST_SCORE;
    const signature = each.record?.signature as Signature;
    // Compiling a pattern is most of the cost.
    if (!(isNear || mayBeSameBug(signature, failure, site)) || signatureProblem(signature)) continue;
    const { matches: isSame, ...reasons } = sameBug(signature, failure, site);
    if (isSame || isNear) matches.push({ ...describeCase(each, history), same_bug: isSame, score, ...reasons });
  }
  return { found, searched: scored.length, matches: matches.sort((a, b) => Number(b.same_bug) - Number(a.same_bug)) };
}

function scoreOf(signature: Signature, failure: Failure, said: Set<string>): number {
  const { message_regex: pattern, top_frames: frames } = signature;
  const words = [...wordsOf(literalText(pattern).join(' '))];
  const shared = words.filter((word) => said.has(word)).length;
  const observed = alignFrames(signature, failure.frames);
  const frameScores = frames.map(([module, name]) =>
    Math.max(0, ...observed.map(([m, n]) => (Number(m === module || module === '*') + Number(n === name)) / 2)),
  );
  const parts = [
    [WEIGHTS.type, Number(isSameType(signature, failure))],
    ...(words.length > 0
      ? [[WEIGHTS.message, (2 * shared) / (words.length + Math.min(said.size, 2 * words.length))]]
      : []),
    ...(frames.length > 0 ? [[WEIGHTS.frames, frameScores.reduce((a, b) => a + b) / frames.length]] : []),
  ] as [number, number][];
  const [sum, total] = parts.reduce(([a, b], [weight, value]) => [a + weight * value, b + weight], [0, 0]);
  return Math.round((100 * sum) / total) / 100;
}

function wordsOf(text: string): Set<string> {
  return new Set(
    text
      .slice(0, 2000)
      .toLowerCase()
      .match(/\p{L}[\p{L}\p{N}_]+/gu),
  );
}
