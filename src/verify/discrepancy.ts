import type { Verdict, VerdictPreRun, VerdictRun } from '../bundle/verdict.ts';
import { gist } from '../core/text.ts';

export interface Discrepancy {
  expected: string;
  observed: string;
}

/** For a verdict that does not hold: what its first unmet demand was, and what was seen in its place. */
export function discrepancyOf(verdict: Verdict): Discrepancy {
  const { result, reason, pre, post, control, guards, in_place: inPlace } = verdict;
  if (result === 'FAILED_UNPROVEN')
    return { expected: 'A run, or a stated expectation, shows that the result is right.', observed: reason };
  const phases: [runs: (VerdictRun | null | undefined)[], expected: string][] = [
    verdict.flaky
      ? [post.length > 0 ? [] : pre, 'Before the patch, some runs fail as the signature says, and the others pass.']
      : [pre, 'Before the patch, every run fails as the signature says.'],
    [[control?.pre], 'Against a healthy server, the unpatched code passes.'],
    [post, `With ${inPlace ?? 'the patch'}, every run passes.`],
    [[control?.post], 'Against a healthy server, the patched code does what the unpatched code does.'],
  ];
  for (const [runs, expected] of phases) {
    const run = runs.find((each) => each?.reason);
    if (run) return { expected, observed: endingOf(run) };
  }
  const failed = guards.find(({ status }) => status === 'failed');
  if (failed) return { expected: `The guard ${failed.name} holds.`, observed: failed.detail ?? reason };
  const expected: Partial<Record<typeof result, string>> = {
    FAILED_STATIC: "The bundle's files are well formed.",
    FAILED_FLAKY: 'The failure shows often enough to judge a fix by.',
    FAILED_POST: 'With the patch, it gives the right result.',
    FAILED_CONTROL: 'Against a healthy server, the patched code does what the unpatched code does.',
    FAILED_VARIATION: 'The patched code holds under every variation.',
    FAILED_NO_PATCH: 'A patch that makes the scenario pass.',
    FAILED_GOLDEN_MISMATCH: 'The failure matches the golden signature.',
  };
  const seen = result === 'FAILED_GOLDEN_MISMATCH' ? failingRun(verdict) : undefined;
  return { expected: expected[result] ?? 'Its image builds.', observed: seen ? endingOf(seen) : reason };
}

/** The run that stands for those before the patch. */
export function failingRun({ pre, flaky }: Verdict): VerdictPreRun | undefined {
  return (flaky && pre.find(({ signature_match }) => signature_match)) ?? pre[0];
}

function endingOf({ observed, reason }: VerdictRun): string {
  return observed ? `${observed.exception_type}: ${gist(observed.message, 300)}` : `It ${reason}.`;
}
