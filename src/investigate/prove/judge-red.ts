import { type Demand, type Judgement, judge, units, unproven } from './judge.ts';
import type { Observation } from './observe.ts';

/** Every failure, here or at the reference, by where else it fails. */
export interface Failures {
  /** Today's tests fail with the old code, as the old tests did not, and pass now. */
  caught: string[];
  /** They were already failing at the reference, and pass now. */
  fixed: string[];
  /** They were already failing at the reference, and still are. */
  already_failing: string[];
  /** They fail now, and did not at the reference. */
  newly_failing: string[];
  /** They fail now, and the run at the reference broke off or left tests out. */
  unknown_before: string[];
}

export interface RedRuns {
  /** In the user's tree. */
  now: Observation;
  /** Today's tests with the old code. */
  red: Observation;
  /** The old tests with the old code, where they differ from today's. */
  baseline?: Observation;
}

export function sortFailures({ now, red, baseline = red }: RedRuns): Failures {
  const [failing, atRed, before] = [now, red, baseline].map((run) => new Set(run.counts?.names.failed)) as [
    Set<string>,
    Set<string>,
    Set<string>,
  ];
  const cured = [...atRed].filter(passesIn(now, red));
  const { exit, counts } = baseline;
  const whole = exit !== null && (counts ? counts.unloaded.length === 0 && !counts.trouble : exit === 0);
  const passedBefore = new Set(counts?.names.passed);
  const rest = [...failing].filter((name) => !before.has(name));
  return {
    caught: cured.filter((name) => !before.has(name)),
    fixed: cured.filter((name) => before.has(name)),
    already_failing: [...failing].filter((name) => before.has(name)),
    newly_failing: rest.filter((name) => whole || passedBefore.has(name)),
    unknown_before: rest.filter((name) => !whole && !passedBefore.has(name)),
  };
}

/** Do the runs show a test that fails for want of the change? The command is known to pass now. */
export function judgeRed(ref: string, demand: Demand, runs: RedRuns): Judgement {
  const { now, red, baseline } = runs;
  const there = `With the code of ${ref},`;
  if (red.exit === null) return unproven(`${there} the command did not end in time, which shows no failed test.`);
  const unloaded = red.counts?.unloaded[0];
  const missing = red.missing.find((words) => !now.missing.includes(words));
  if (!red.counts?.failed) {
    if (unloaded === undefined && red.exit === 0) {
      return unproven(
        `${there} the command passes too, so nothing shows that the change is needed.`,
        'Add a test that fails without the change. Both runs use the dependencies that are installed now.',
      );
    }
    const what = unloaded === undefined ? `the command exited with ${red.exit}` : `${unloaded} could not be loaded`;
    return unproven(
      `${there} ${what}${missing ? ` (${missing})` : ''}, and no test ran and failed.`,
      'That proves nothing about the tests. Test the change through something that the old code has too.',
    );
  }
  // A file that did not load can account for what is missing, and an assertion for the failure.
  if (missing && !(unloaded !== undefined && red.assertionFailed)) {
    return unproven(
      `${there} something was missing (${missing}), so the failure proves nothing.`,
      'Install what the old code needs, or test through something that it has.',
    );
  }
  const { caught, fixed } = sortFailures(runs);
  if (caught.length + fixed.length === 0) {
    return unproven(
      `${there} ${units(red.counts.failed, demand.kind)} failed, but none of them is seen to pass now.`,
      'Use a reporter that names every test.',
    );
  }
  if (caught.length === 0 && baseline?.counts && executed(red) > executed(baseline)) {
    return unproven(
      `${there} the added tests pass. The only failures were already there.`,
      'Add a test that fails without the change.',
    );
  }
  return { proven: true, reason: `${there} ${caught.length + fixed.length} of them failed.` };
}

/** Today's code must pass in a copy too, or else the copy may be what failed. */
export function judgeControl(
  demand: Demand,
  control: Observation,
  failures: Failures,
  red: Observation,
): Judgement | undefined {
  const passes = passesIn(control, red);
  const cured = [...failures.caught, ...failures.fixed];
  const { proven, reason } = judge({ ...demand, min: 1 }, control);
  if (proven && cured.some(passes)) return undefined;
  return unproven(
    `Today's code does not pass in a scratch copy either, so the failure there proves nothing.${proven ? '' : ` ${reason}`}`,
    'The copy has no .git, and of the folders that git ignores only the dependencies. Let the command build what it needs.',
  );
}

/** A flaky test fails with the old code by chance, and would pass for one that needs the change. */
export function judgeRepeat(ref: string, again: Observation, { caught, fixed }: Failures): Judgement | undefined {
  const evidence = caught.length > 0 ? caught : fixed;
  if (evidence.some((name) => again.counts?.names.failed.includes(name))) return undefined;
  return unproven(
    `With the code of ${ref}, ${evidence[0]} failed in only one of two runs, so that may be chance.`,
    'Make the test fail every time, or compare the rates with `faultcase measure`.',
  );
}

/** Not failing is not enough: a test may be skipped or gone. Where passes are not named, the numbers must rule that out. */
function passesIn({ counts }: Observation, red: Observation): (name: string) => boolean {
  if (!counts) return () => false;
  const passed = new Set(counts.names.passed);
  const others = new Set([...counts.names.failed, ...counts.names.skipped]);
  const unnamed = passed.size < counts.passed && counts.unloaded.length === 0;
  const noneLost =
    counts.skipped <= (red.counts?.skipped ?? 0) ||
    counts.names.skipped.length >= counts.skipped ||
    !!red.counts?.unloaded.length;
  return (name) =>
    !others.has(name) && (passed.has(name) || (unnamed && noneLost && counts.passed + counts.failed >= executed(red)));
}

function executed({ counts }: Observation): number {
  return counts ? counts.passed + counts.failed : 0;
}
