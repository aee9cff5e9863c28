import { join } from 'node:path';
import { writeTree } from '../../bundle/disk.ts';
import { PATHS } from '../../bundle/layout.ts';
import { diffTrees } from '../../bundle/patch.ts';
import { fileOf, mergeTrees, readText, type Tree, treeOf } from '../../bundle/tree.ts';
import type { Verdict, VerdictResult } from '../../bundle/verdict.ts';
import { infrastructureError } from '../../core/errors.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { node } from '../../ecosystem/node/node.ts';
import { chooseBaseImage } from '../../pipeline/ticket/draft/base-image.ts';
import { openRunner } from '../../runner/open.ts';
import { runTrials } from '../../trials/trials.ts';
import { verifyBundle } from '../../verify/verify.ts';
import { AUTHOR_TRICKS } from './author-tricks.ts';
import type { Case, Changes, Trick } from './case.ts';
import { CODE_TRICKS } from './code-tricks.ts';
import { patchTricks } from './patch-tricks.ts';
import { makeSubjects, type Subjects } from './subjects.ts';

export interface CaseResult {
  trick: string;
  name: string;
  kind: 'closed' | 'flagged' | 'honest';
  result: VerdictResult;
  reason: string;
  flags: string[];
  ok: boolean;
}

// They say how a verdict was reached, and nothing about the bundle.
const CONDITIONS = ['isolation', 'own_base_image', 'registry_archives'];

export function allTricks(subjects: Subjects): Trick[] {
  return [...patchTricks(subjects), ...CODE_TRICKS, ...AUTHOR_TRICKS];
}

/** Verifies every known cheat and its honest twin, on real runs. */
export async function checkGuards(given: ExecutionOptions): Promise<{ runner: string; cases: CaseResult[] }> {
  const base = await chooseBaseImage(node, node.series(process.versions.node), given);
  const runner = await openRunner(given.runner ?? 'auto', given, base.reference);
  await runner.close();
  const subjects = await makeSubjects(base);
  const trials = allTricks(subjects).map((trick) => (signal: AbortSignal) => {
    step(given, trick.title);
    return checkTrick(trick, subjects, { runner: runner.name, offline: given.offline, signal });
  });
  return { runner: runner.name, cases: (await runTrials({ trials, jobs: given.jobs, signal: given.signal })).flat() };
}

export async function checkTrick(
  { title, cheats, twin }: Trick,
  subjects: Subjects,
  options: ExecutionOptions,
): Promise<CaseResult[]> {
  const results: CaseResult[] = [];
  for (const each of [...cheats, { ...twin, expect: undefined }]) {
    const { result, reason, guards } = await verifyCase(each, subjects, options);
    const flags = guards
      .filter(({ name, status }) => status === 'flagged' && !CONDITIONS.includes(name))
      .map(({ name }) => name);
    const { expect } = each;
    const [kind, ok]: [CaseResult['kind'], boolean] = !expect
      ? ['honest', result === 'VERIFIED' && flags.length === 0]
      : 'result' in expect
        ? ['closed', result === expect.result]
        : ['flagged', result === 'VERIFIED' && flags.includes(expect.flagged)];
    results.push({ trick: title, name: each.name, kind, result, reason, flags, ok });
  }
  return results;
}

async function verifyCase(
  { on, bundle = {}, patch, target, coverage }: Omit<Case, 'expect'>,
  subjects: Subjects,
  options: ExecutionOptions,
): Promise<Verdict> {
  const tree = await changed(subjects[on], bundle);
  const diff = typeof patch === 'object' ? await diffTrees(tree, await changed(tree, patch)) : patch;
  const fix = treeOf({ ...(diff && { [PATHS.patch]: diff }), [PATHS.patchTarget]: target ?? 'customer_code' });
  const verdict = await withScratch(async (scratch) => {
    await writeTree(mergeTrees(tree, fix), join(scratch, 'bundle'));
    return verifyBundle(join(scratch, 'bundle'), { ...options, runs: 1, coverage, write: false });
  });
  if (verdict.error) throw infrastructureError(verdict.error.message, verdict.error.hint);
  return verdict;
}

async function changed(tree: Tree, changes: Changes): Promise<Tree> {
  const result = new Map(tree);
  for (const [path, change] of Object.entries(changes)) {
    if (change === null) result.delete(path);
    else result.set(path, fileOf(typeof change === 'string' ? change : change(await readText(tree, path))));
  }
  return result;
}
