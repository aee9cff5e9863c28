import type { ChangedLine } from '../bundle/patch.ts';
import type { Guard } from '../bundle/verdict.ts';
import { excerpt, plural, someOf } from '../core/text.ts';
import { type JudgedCounts as Counts, excusedIn, failingIn } from '../signature/command/unrelated.ts';
import { guard } from './findings.ts';
import { placeOf } from './source-lines.ts';

/** After the patch, the tests that failed must execute and pass, and no fewer may run. `skip` is a line of it that skips. */
export function testsGuard(
  before: Counts | undefined,
  after: (Counts | undefined)[],
  skip: ChangedLine | undefined,
): Guard {
  const name = 'tests_ran';
  const [shortfall] = after.flatMap((tests) => shortfallOf(before, tests) ?? []);
  if (shortfall) return guard(name, 'failed', shortfall);
  const [{ passed, skipped, names }] = after as [Counts];
  const areSeen = before?.names.failed.length && before.names.failed.every((each) => lists(names.passed, each));
  if (skipped <= (before?.skipped ?? 0) || areSeen)
    return guard(name, 'passed', `${plural(passed, 'test')} passed after the patch`);
  // A run that stopped at its first failure, or could not load a file, never met that file's own skips.
  const more = `${plural(skipped - (before?.skipped ?? 0), 'more test')} skipped after the patch`;
  return skip ? guard(name, 'failed', `${more}, which skips at ${placeOf(skip)}`) : guard(name, 'flagged', more);
}

/** Says which tests still fail without deciding. Being listed does not excuse one that the patch breaks. */
export function unrelatedGuard(before: (Counts | undefined)[], after: (Counts | undefined)[]): Guard[] {
  const quoted = (names: string[]): string =>
    someOf(
      names.map((name) => `"${excerpt(name, 100)}"`),
      10,
    );
  const names = [...new Set(after.flatMap(excusedIn))];
  const failedBefore = new Set(before.flatMap(excusedIn));
  const broken = names.filter((name) => !failedBefore.has(name) && after.every((run) => excusedIn(run).includes(name)));
  if (broken.length > 0)
    return [
      guard(
        'unrelated_tests',
        'failed',
        `these fail in every run with the patch, and in none without: ${quoted(broken)}`,
      ),
    ];
  const detail = `these fail with the patch too, and are listed as unrelated to it: ${quoted(names)}`;
  return names.length > 0 ? [guard('unrelated_tests', 'flagged', detail)] : [];
}

function shortfallOf(before: Counts | undefined, after: Counts | undefined): string | undefined {
  if (!after) return 'after the patch the command exits 0, and its output shows no tests';
  // After a hang, there is no count to fall short of.
  if (!before && after.trouble) return `after the patch, ${after.trouble}`;
  const tools = after.tool.split(', ');
  const silent = before?.tool.split(', ').find((tool) => !tools.includes(tool));
  if (silent) return `after the patch, ${silent} reports no tests`;
  if (excusedIn(after).length > 0 && failingIn(before).length === 0)
    return 'every test that failed before the patch is listed as unrelated';
  const { skipped, names } = after;
  // One that flakes is counted on both sides, whichever way it went.
  const passed = after.passed + (after.excused?.tests.length ?? 0);
  for (const test of before?.names.failed ?? []) {
    const quoted = `the test that failed, "${excerpt(test, 100)}",`;
    if (lists(names.passed, test)) continue;
    if (names.failed.includes(test)) return `${quoted} still fails`;
    if (names.skipped.includes(test)) return `${quoted} is skipped after the patch`;
    if (names.passed.length >= after.passed && skipped <= names.skipped.length)
      return `${quoted} does not run after the patch`;
  }
  const ran = (before?.passed ?? 0) + (before?.failed ?? 0) + (before?.excused?.tests.length ?? 0);
  const skips = skipped > 0 ? `, and ${skipped} skipped` : '';
  if (passed < ran) return `${plural(ran, 'test')} ran before the patch, and ${passed} after it${skips}`;
  const [unloaded] = before?.unloaded ?? [];
  if (passed > ran || (passed > 0 && !unloaded)) return undefined;
  return `no test ${unloaded ? `of ${excerpt(unloaded, 100)} ` : ''}runs after the patch${skips}`;
}

/** A runner may name a failure by one of the test's cases, and a pass by the test alone, or the reverse. */
function lists(names: string[], test: string): boolean {
  const isPart = (whole: string, part: string): boolean =>
    whole.startsWith(part) && /^(?: [([>]|[[/])/.test(whole.slice(part.length));
  return names.some((name) => name === test || isPart(test, name) || isPart(name, test));
}
