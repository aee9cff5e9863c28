import { changedPaths, type Tree } from '../../bundle/tree.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { notice } from '../../core/options.ts';
import { isRunnerSettings } from '../../core/test-files.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';
import { bundleCommand } from '../bundle-command.ts';
import type { Capture } from '../capture/capture.ts';
import { withTestsOf } from '../capture/fix.ts';
import { packagesFor } from '../capture/language.ts';
import type { RunOptions, RunResult, TranscriptReport } from '../run-options.ts';
import type { Episode } from './read/failures.ts';
import type { Rebuilt } from './rebuild/project.ts';
import { touchedByPrograms } from './rebuild/scripts.ts';

const FIX_NAME = "the agent's edits";

export interface Job {
  repo: string | undefined;
  /** The user's own fix, in place of the agent's. */
  patch: GivenFile | undefined;
  /** Filled in as things are found out. */
  report: TranscriptReport;
  scrubber: Scrubber;
}

/** The agent's edits to the code are tried alone, against the tests as they were when they failed. */
export async function withFix(
  capture: Capture,
  project: Rebuilt,
  episode: Episode,
  job: Job,
  options: RunOptions,
): Promise<RunResult> {
  const bundle = (fix: Capture['fix']): Promise<RunResult> =>
    bundleCommand({ ...capture, fix }, { ...options, pick: undefined });
  if (job.patch || options.reproOnly) return bundle(job.patch);
  const { files, fixed } = project;
  const { session, at, until = at } = episode;
  const isUnexplained = episode.isConfirmed && changedPaths(files, fixed).length === 0 && project.lostInFix.size === 0;
  const lostInFix = isUnexplained ? await touchedByPrograms(session, at + 1, until, files) : project.lostInFix;
  for (const [path, why] of lostInFix) {
    const note = job.scrubber.conceal(`The agent's fix cannot be rebuilt: ${path} ${why}.`);
    job.report.assumed.push(note);
    notice(options, note);
  }
  const changed = lostInFix.size > 0 ? [] : changedPaths(files, fixed);
  const tests =
    changed.length > 0
      ? changedPaths(files, await withTestsOf(files, fixed, packagesFor(capture, options.baseImage)))
      : [];
  const fixOf = (paths: string[]): Capture['fix'] => ({
    name: FIX_NAME,
    files: withPaths(files, fixed, paths),
    tests: 'patch',
  });
  const code = changed.filter((path) => !tests.includes(path));
  // A new test cannot make an old one pass.
  const bent = tests.filter((path) => files.has(path) || isRunnerSettings(path));
  let result: RunResult | undefined;
  if (code.length > 0) {
    result = await bundle(fixOf(code));
    if (resultOf(result) === 'VERIFIED' && tests.length > 0)
      notice(
        options,
        `The agent also changed ${tests.join(', ')}. The patch leaves that out, and passes the tests as they were.`,
      );
    if (resultOf(result) !== 'FAILED_POST' && result.outcome !== 'rejected') return result;
  }
  if (bent.length > 0) {
    job.report.tests_changed = bent;
    return bundle(fixOf([...code, ...bent]));
  }
  if (result && episode.isConfirmed) return result;
  if (result) notice(options, "The agent's later edits do not make the command pass, so the bundle has no patch.");
  return bundle(undefined);
}

function withPaths(before: Tree, after: Tree, paths: string[]): Tree {
  const tree = new Map(before);
  for (const path of paths) {
    const file = after.get(path);
    if (file) tree.set(path, file);
    else tree.delete(path);
  }
  return tree;
}

export function resultOf(result: RunResult | undefined): string | undefined {
  return result?.outcome === 'bundle' ? result.verdict.result : undefined;
}
