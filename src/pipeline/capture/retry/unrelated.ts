// A real project has tests that fail or flake whatever the fix. They are told from those that a partial fix leaves.
import { changedPaths, readText, type Tree } from '../../../bundle/tree.ts';
import type { Verdict, VerdictRun } from '../../../bundle/verdict.ts';
import { MB } from '../../../core/limits.ts';
import { type ExecutionOptions, notice, step } from '../../../core/options.ts';
import { isTestFile } from '../../../core/test-files.ts';
import { someOf } from '../../../core/text.ts';
import type { CommandOutput } from '../../../signature/command/criteria.ts';
import { textOf } from '../../../signature/command/failures.ts';
import { failuresShown, signaturesOf } from '../../../signature/command/judge.ts';
import { failingIn } from '../../../signature/command/unrelated.ts';
import { compareFailure } from '../../../signature/compare.ts';
import { readCounts } from '../../../signature/counts/counts.ts';
import type { Failure } from '../../../signature/failure.ts';
import { outputWith, type Remedy, type Tried } from './retry.ts';

/** By the names of tests, what the patch does to them. */
interface Sides {
  /** They fail in every run before it, and in none after it. */
  mended: string[];
  /** They fail in some run on each side. */
  left: string[];
}

export const withoutUnrelatedTests: Remedy = async (tried, options) => {
  const { capture, verdict, fixed } = tried;
  const sides = fixed && !capture.unrelatedTests ? sidesOf(verdict, failingOf(capture.output)) : undefined;
  if (!sides || !fixed) return undefined;
  const { earlierTests, files } = capture;
  const ofFix = changedPaths(earlierTests ?? files, files).filter((path) => isTestFile(path) && files.has(path));
  let doubtful = await inSameFiles(sides, files, ofFix);
  if (doubtful.length > 0 && ofFix.length > 0) {
    step(options, "Running the tests as they were before the fix's own");
    const earlier = failingOf(await outputWith(tried, { files: earlierTests }, options));
    doubtful = doubtful.filter((name) => !earlier.includes(name));
  }
  if (doubtful.length > 0) return askAbout(doubtful, options);
  const pick = await pickMended(tried, fixed, options);
  return pick ? { unrelatedTests: sides.left, pick } : undefined;
};

/** The same for a fix that is given later, which brings no tests. */
export async function unrelatedIn(
  verdict: Verdict,
  app: Tree,
  options: ExecutionOptions,
): Promise<string[] | undefined> {
  const sides = sidesOf(verdict, []);
  const doubtful = sides && (await inSameFiles(sides, app, []));
  return doubtful?.length ? askAbout(doubtful, options) : sides?.left;
}

/** Undefined unless the patch mends a test, and breaks none. */
function sidesOf({ result, pre, post }: Verdict, inUsersRun: string[]): Sides | undefined {
  const namesOf = (run: VerdictRun): string[] => run.tests?.failing ?? [];
  const before = new Set([...inUsersRun, ...pre.flatMap(namesOf)]);
  const left = [...new Set(post.flatMap(namesOf))].sort();
  const isExplained = post.every((run) => run.exit === 0 || namesOf(run).length > 0);
  const isSteady = (runs: VerdictRun[], name: string): boolean => runs.every((run) => namesOf(run).includes(name));
  // One that always fails now, and did not always, may be the patch's doing.
  const isNoWorse = (name: string): boolean => before.has(name) && (isSteady(pre, name) || !isSteady(post, name));
  const mended = [...before].filter((name) => !left.includes(name) && isSteady(pre, name));
  const isOpen = ['FAILED_POST', 'FAILED_FLAKY'].includes(result) && left.length > 0 && mended.length > 0;
  return isOpen && isExplained && left.every(isNoWorse) ? { mended, left } : undefined;
}

/** Those that may be in a file with a mended test, or in one that the fix brings. */
async function inSameFiles({ mended, left }: Sides, files: Tree, ofFix: string[]): Promise<string[]> {
  const texts = new Map<string, string>();
  for (const [path, { size }] of files) if (isTestFile(path) && size < MB) texts.set(path, await readText(files, path));
  const filesOf = (name: string): string[] => {
    const named = [...texts.keys()].filter((path) => path.endsWith(name.split(/::| > /)[0] as string));
    return named.length > 0 ? named : filesWithTitle(name, texts);
  };
  const concerned = mended.map(filesOf);
  const isConcerned = (path: string): boolean =>
    ofFix.includes(path) || concerned.some((paths) => paths.length === 0 || paths.includes(path));
  return left.filter((name) => filesOf(name).length === 0 || filesOf(name).some(isConcerned));
}

/** A name runs from the suites on to the title, so the longest ending that some file spells out is that title. */
function filesWithTitle(name: string, texts: Map<string, string>): string[] {
  for (const { index } of name.matchAll(/(?<=^|[ .:])\S/g)) {
    const title = name.slice(index);
    const spellings = [`'${title}'`, `"${title}"`, `\`${title}\``, `def ${title}(`];
    const paths = [...texts].flatMap(([path, text]) => (spellings.some((each) => text.includes(each)) ? path : []));
    if (paths.length > 0) return paths;
  }
  return [];
}

function askAbout(doubtful: string[], options: ExecutionOptions): undefined {
  const names = someOf(
    doubtful.map((name) => JSON.stringify(name)),
    10,
  );
  notice(
    options,
    `These tests fail with the fix and without it, beside ones that it mends: ${names}. If it is not meant for them, list them under "unrelated_tests" in bundle.json, and --resume.`,
  );
}

/** From 1, the first failure of the user's run that the patch ends. One that the user picked is not given up. */
async function pickMended(tried: Tried, fixed: Tree, options: ExecutionOptions): Promise<number | undefined> {
  const { capture, signature, verdict } = tried;
  const seen = verdict.post.flatMap(({ observed }) => observed ?? []);
  const isAmong = (failures: Failure[], wanted = signature): boolean =>
    failures.some((failure) => compareFailure(wanted, failure).matches);
  if (!isAmong(seen)) return capture.pick ?? 1;
  const after = capture.pick ? undefined : await outputWith(tried, { files: fixed }, options);
  if (!after) return undefined;
  const left = [...seen, ...failuresShown(after, {}).map(({ failure }) => failure)];
  const offered = signaturesOf(capture.output, { fails_when: capture.failsWhen, expect: capture.expect });
  // A bare line of the output may be any test's.
  const isOfOneTest = ({ frames, test }: Failure): boolean => frames.length > 0 || test !== undefined;
  return offered.findIndex((each) => isOfOneTest(each.failure) && !isAmong(left, each.signature)) + 1 || undefined;
}

/** The first failure of the user's run may be one that flakes, or that only their machine has. */
export const withSteadyFailure: Remedy = async ({ capture, verdict }, options) => {
  const { result, pre, post } = verdict;
  const isUnsteady = ['FAILED_PRE', 'FAILED_FLAKY'].includes(result) && post.length === 0;
  const observed = pre.find((run) => !run.signature_match)?.observed;
  if (!isUnsteady || !observed || !capture.fix || capture.pick || !pre.every((run) => run.tests?.failing))
    return undefined;
  const offered = signaturesOf(capture.output, { fails_when: capture.failsWhen, expect: capture.expect });
  const pick = offered.findIndex(({ signature }) => compareFailure(signature, observed).matches) + 1;
  if (pick <= 1) return undefined;
  step(options, `The first failure does not show in every run, so number ${pick} is taken`);
  return { pick };
};

function failingOf(output: CommandOutput | undefined): string[] {
  return output ? failingIn(readCounts(textOf(output), 'tests')) : [];
}
