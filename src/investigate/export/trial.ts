// Runs an exported test in a runner, before and after the bundle's patch.
import { PATHS } from '../../bundle/layout.ts';
import { fileAt, mergeTrees, subtree, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { packagePath } from '../../core/paths.ts';
import { excerpt, lastLines } from '../../core/text.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import type { Runner } from '../../runner/runner.ts';
import { readCounts } from '../../signature/counts/counts.ts';
import type { Signature } from '../../signature/failure.ts';
import { literalText } from '../../signature/message.ts';
import { describeStop, limitsFor } from '../../trials/scenario-runs.ts';
import type { Bundle } from '../../verify/inspect.ts';
import { withBaseImage } from '../../verify/phases.ts';
import type { Framework, TestFile } from './framework.ts';
import type { Start } from './start.ts';

/** The test's own source, as vitest quotes it. */
const CODE_FRAME = /^\s*\d+\|.*/gm;
const FAILED_CHECK = /AssertionError|timed out|SystemExit|process\.exit/i;

export interface Bench {
  bundle: Bundle;
  runner: Runner;
  authoring: Authoring;
  framework: Framework;
  start: Start;
  options: ExecutionOptions;
}

export interface TestRun {
  passed: boolean;
  output: string;
  /** The exact version of each package that the test brings. */
  versions: Record<string, string>;
}

/** `tree` is the whole bundle, patched or not. */
export async function runTest(test: TestFile, tree: Tree, bench: Bench): Promise<TestRun> {
  const { bundle, runner, authoring, framework, start, options } = bench;
  const names = Object.keys(test.packages);
  const uninstallable = (error: unknown): never => {
    if (!(error instanceof ContentError)) throw error;
    throw infrastructureError(
      `${names.join(' and ')} cannot be installed beside the bundle's packages: ${error.message}`,
    );
  };
  const repro = await withBaseImage(subtree(tree, PATHS.repro), options.baseImage);
  const locked = await authoring.relock(repro, test.packages, options).catch(uninstallable);
  const driver = await fileAt(packagePath('templates', framework.language, 'export', framework.driver));
  const context = mergeTrees(
    repro,
    locked,
    new Map([[authoring.ecosystem.testFile, driver]]),
    treeOf({ [`app/${framework.fileName('faultcase-exported', start)}`]: test.text }),
  );
  const prepared = await runner.prepare({ context, manifest: bundle.manifest, draft: true }).catch(uninstallable);
  const limits = limitsFor(bundle.manifest, options);
  const { exit, stopped, stdout, stderr } = await prepared.run({ limits, signal: options.signal });
  if (stopped) throw infrastructureError(`The exported test ${describeStop(stopped, limits)}.`);
  const output = `${stdout}\n${stderr}`;
  const counts = readCounts(output, 'tests');
  if (!counts) throw infrastructureError(`${framework.name} did not start: ${lastLines(output, 8)}`);
  const versions = await authoring.lockedVersions(context);
  return {
    passed: exit === 0 && counts.passed === 1,
    output: output.replace(CODE_FRAME, ''),
    versions: Object.fromEntries(names.map((name) => [name, versions[name] ?? ''])),
  };
}

/** By its words: a test framework gives the failure other frames, and may quote it inside an assertion. */
export function showsFailure(
  { output }: TestRun,
  { exception_type, message_regex }: Signature,
  wrongOutput: string[],
): boolean {
  const squeeze = (text: string): string => text.replace(/\\[nrt]|[\s\\]+/g, '');
  const shows = (phrase: string): boolean => squeeze(output).includes(squeeze(phrase));
  if (exception_type.startsWith('faultcase.')) return FAILED_CHECK.test(output) && wrongOutput.every(shows);
  const phrases = literalText(message_regex);
  return phrases.length > 0 ? phrases.every(shows) : shows(exception_type.split('.').at(-1) as string);
}

/** The last error that the run names, which for a script is its own and not the test's wait for it. */
export function errorIn({ output }: TestRun): string {
  const errors = output.match(/^[\w.]*(Error|Exception|Failed)\b.*: .*/gm);
  return excerpt(errors?.at(-1) ?? lastLines(output, 1), 200);
}
