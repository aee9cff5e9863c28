import { withUnpacked } from '../../bundle/archive/open.ts';
import { snapshotTree } from '../../bundle/disk.ts';
import type { Tree } from '../../bundle/tree.ts';
import { classify, usageError } from '../../core/errors.ts';
import { readGivenFile } from '../../core/given-file.ts';
import { type ExecutionOptions, notice, requireValid, step } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { requireArchives } from '../../ecosystem/restore.ts';
import { openRunner } from '../../runner/open.ts';
import type { Runner } from '../../runner/runner.ts';
import { Findings } from '../../verify/findings.ts';
import { inspectFix } from '../../verify/fix.ts';
import { type Bundle, inspectBundle } from '../../verify/inspect.ts';
import type { Substitute } from '../../verify/substitute.ts';
import { requireFolder } from '../../verify/verify.ts';

export interface ReplayOptions extends ExecutionOptions {
  /** With the bundle's patch applied. */
  patched?: boolean;
  /** A file with another patch to apply. */
  patch?: string;
  /** The control scenario: a healthy server. */
  control?: boolean;
  substitute?: Substitute;
}

export interface Subject {
  bundle: Bundle;
  /** The whole bundle, patched or not. */
  tree: Tree;
  runner: Runner;
}

/** Checks a snapshot of the bundle as the verifier does. Resolves to the static problems, or to what `work` gives. */
export async function withSubject<T>(
  given: string,
  options: ReplayOptions,
  work: (subject: Subject) => Promise<T>,
): Promise<{ problems: string[] } | { done: T }> {
  requireValid(options);
  return withUnpacked(given, options, (folder, inner) => inFolder(folder, inner, work));
}

async function inFolder<T>(
  folder: string,
  options: ReplayOptions,
  work: (subject: Subject) => Promise<T>,
): Promise<{ problems: string[] } | { done: T }> {
  await requireFolder(folder);
  try {
    return await withScratch(async (scratch) => {
      await requireArchives(folder, options);
      step(options, 'Checking the bundle');
      const findings = new Findings();
      const snapshot = await findings.read(() => snapshotTree(folder, scratch));
      const bundle = snapshot && (await inspectBundle(snapshot, findings));
      const patch = options.patch === undefined ? undefined : await readGivenFile('--patch', options.patch, options);
      const isPatched = options.patched || patch;
      const tree = bundle && (isPatched ? (await inspectFix(bundle, patch, findings)).applied : bundle)?.tree;
      if (!bundle || findings.problems.length > 0) return { problems: findings.problems };
      if (!tree) throw usageError(`${folder} has no patch to apply.`, 'Leave out --patched.');
      if (options.control && !bundle.manifest.control)
        throw usageError(`${folder} has no control scenario.`, 'Replay it without --control.');
      const subject = (await options.substitute?.apply(bundle, tree)) ?? tree;
      const runner = await openRunner(options.runner ?? 'auto', options);
      if (options.baseImage && runner.name !== 'docker')
        notice(options, `--base-image has no effect on the ${runner.name} runner.`);
      return { done: await work({ bundle, tree: subject, runner }).finally(() => runner.close()) };
    });
  } catch (error) {
    options.signal?.throwIfAborted();
    throw classify(error);
  }
}
