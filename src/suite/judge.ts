import type { CaseRecord, Expectation } from '../bundle/suite.ts';
import type { CaseResult } from '../bundle/suite-report.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { discrepancyOf } from '../verify/discrepancy.ts';
import { headlineOf, isSameBug } from './signatures.ts';

export type Judged = Pick<CaseResult, 'status' | 'reason'> &
  Partial<Pick<CaseResult, 'expected' | 'observed' | 'bug' | 'error'>>;

const EXPECTED: Record<Expectation, string> = {
  unpatched: 'It passes with no patch.',
  patched: 'It passes.',
  open: 'It fails, as it is known to',
};

/** Whether the verdict is that of a sound bundle with no fix. */
export function reproduces({ result, pre, patch_target }: Verdict, trials: number | undefined): boolean {
  if (result === 'FAILED_NO_PATCH' || result === 'VERIFIED_REPRO_ONLY') return true;
  const isSeen = pre.some(({ signature_match }) => signature_match);
  return trials !== undefined && result === 'FAILED_FLAKY' && patch_target === null && isSeen;
}

/** A case whose bundle was verified again as it is stored. That shows nothing about today's code. */
export function judgeStored({ trials }: CaseRecord, verdict: Verdict): Judged {
  const { result, reason, error } = verdict;
  if (error) return { status: 'error', reason, error };
  if (result === 'VERIFIED' || reproduces(verdict, trials)) return { status: 'passed', reason };
  return { status: 'failed', reason: `${result}: ${reason}`, ...discrepancyOf(verdict) };
}

/** A case that was run on other code or packages, which the verdict has as its second phase. */
export function judgeInPlace(record: CaseRecord, verdict: Verdict): Judged {
  const { expect, signature } = record;
  const { result, reason, post, error } = verdict;
  if (error) return { status: 'error', reason, error };
  if (verdict.fixed === null) {
    // Without the failure, a pass would show nothing.
    const why = `The stored bundle no longer holds, so nothing else was tried. ${result}: ${reason}`;
    return { ...judgeStored({ ...record, trials: undefined }, verdict), status: 'failed', reason: why };
  }
  const isBack = post.some(({ observed }) => signature && observed && isSameBug(signature, observed));
  const bug = result === 'VERIFIED' ? 'absent' : isBack ? 'present' : null;
  const expected = expect === 'open' && signature ? `${EXPECTED.open}: ${headlineOf(signature)}` : EXPECTED[expect];
  const judged = (status: Judged['status'], why: string): Judged => ({
    status,
    reason: why,
    bug,
    ...(status === 'failed' && {
      expected,
      observed: bug === 'absent' ? 'It passes.' : discrepancyOf(verdict).observed,
    }),
  });
  if (bug === 'absent')
    return expect === 'open'
      ? judged('failed', 'It is known to be open, and now passes.')
      : judged('passed', 'It passes.');
  if (bug === 'present')
    return expect === 'open' ? judged('passed', 'It is still open.') : judged('failed', `The bug is back. ${reason}`);
  if (result === 'FAILED_UNPROVEN') return judged('failed', `Nothing shows that it is fixed. ${reason}`);
  return judged('failed', `It fails in another way. ${reason}`);
}
