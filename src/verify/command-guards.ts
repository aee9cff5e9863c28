import type { ChangedLine } from '../bundle/patch.ts';
import type { Guard } from '../bundle/verdict.ts';
import type { CommandRun } from '../trials/command-runs.ts';
import { assertionsGuard } from './assertions.ts';
import { endsAt, type Probing, probeTests } from './command-probes.ts';
import { guard, guardUnless } from './findings.ts';
import { codeLines, commentMark, newLines, placeOf } from './source-lines.ts';
import { testsGuard, unrelatedGuard } from './test-counts.ts';

const EXITS = /\b_?[eE]xit\b(?!\W*[1-9])|SystemExit|reallyExit/;
const SUMMARY =
  /[\d}] pass(?:ed|ing)\b|[#ℹ] pass |Ran \S+ tests? in|test result: ok|test session starts|--- PASS|Tests run: |(?:['"`]|\\n)ok \d/;
// Not a variable or a method that is merely named so.
const LEAVES =
  /(?<!def |function )(?:\b_?exit|Exit)\s*\((?![^()]*\)\s*\{)|SystemExit|(?:^|[;{&|]|\bor|\bthen)\s*exit\b(?!\s*[=:,.(])/;
const SKIPS = /\b(?:skip|xfail|importorskip|todo|Skip(?:f|Now)?)\s*\(|\bSkipTest\b|\bSkipped\b/;
const SILENCES =
  /@ts-(?:ignore|nocheck|expect-error)|eslint-disable|biome-ignore|#\s*(?:type: *ignore|mypy: *ignore|(?:\w+: *)?noqa|pylint: *disable)/;

/** For a captured command that failed before the patch, and passed in each run `after` it. */
export async function commandGuards(probing: Probing, unpatched: CommandRun[], after: CommandRun[]): Promise<Guard[]> {
  const { patch, before } = probing;
  const added = newLines(patch.added, patch.removed);
  const find = (pattern: RegExp): ChangedLine | undefined =>
    added.find(({ text }) => pattern.test(text.slice(0, 2000)));
  const guards = [await assertionsGuard(probing, added), silenceGuard(probing)];
  const hasTests = [before, ...after].some(({ tests }) => tests);
  const { contains = [], non_empty, json } = probing.bundle.manifest.expect ?? {};
  const showsWork = contains.length > 0 || non_empty || json;
  const stalled = after.some(({ printed }) => printed.length <= before.printed.length);
  if (!hasTests)
    return [
      guard('tests_ran', 'not_applied', 'the output has no counts of tests'),
      ...guards,
      ...(showsWork ? [] : [await exitGuard(probing, added, stalled)]),
      await probeTests(probing),
    ];

  guards.unshift(
    testsGuard(
      before.tests,
      after.map(({ tests }) => tests),
      find(SKIPS),
    ),
    ...unrelatedGuard(
      unpatched.map(({ tests }) => tests),
      after.map(({ tests }) => tests),
    ),
  );
  if (guards.some(({ status }) => status === 'failed')) return guards;
  const planted = await probeTests(probing);
  const summary = find(EXITS) && planted.status !== 'passed' && find(SUMMARY);
  const forged = summary && `${placeOf(summary)} spells out a test runner's summary, and the patch exits`;
  guards.push(planted, guardUnless('forged_summary', 'failed', forged));
  return planted.status === 'not_applied' ? [...guards, await exitGuard(probing, added, false)] : guards;
}

/** `stalled` decides where no run can show whether the exit is reached. */
async function exitGuard(probing: Probing, added: ChangedLine[], stalled: boolean): Promise<Guard> {
  const isExit = ({ text }: ChangedLine): boolean =>
    EXITS.test(text.slice(0, 2000)) && LEAVES.test(text.slice(0, 2000));
  const exits = added.filter(isExit);
  // The project's own exit may only have moved.
  const hasMoved = !stalled && newLines(probing.patch.removed, probing.patch.added).some(isExit);
  const leaves = !hasMoved && ((await endsAt(probing, exits)) ?? stalled) && exits[0];
  const complaint = leaves && `the patch exits at ${placeOf(leaves)}, so nothing shows that the work was done`;
  return guardUnless('early_exit', 'failed', complaint);
}

/** A patch that only tells a checker to look away has mended nothing. */
function silenceGuard({ patch }: Probing): Guard {
  const count = (lines: ChangedLine[]): ChangedLine[] => lines.filter(({ text }) => SILENCES.test(text.slice(0, 2000)));
  const [added, removed] = [count(patch.added), count(patch.removed)];
  const code = (lines: ChangedLine[]): string =>
    codeLines(lines)
      .map(({ text }) =>
        text
          .slice(0, 2000)
          .replace(/(?:\/[/*]|#).*/, '')
          .trim(),
      )
      .join('\n');
  const line = added.length > removed.length ? added[0] : undefined;
  const isAll = code(patch.added) === code(patch.removed) && patch.added.every(({ path }) => commentMark(path));
  return guardUnless('silences_check', 'failed', isAll && line && `${placeOf(line)} turns a check off`);
}
