import { readFile } from 'node:fs/promises';
import { CLASSIC_TEST } from '../bundle/classic.ts';
import type { AppliedPatch } from '../bundle/patch.ts';
import { mergeTrees, readBytes, treeOf } from '../bundle/tree.ts';
import type { Guard } from '../bundle/verdict.ts';
import { step } from '../core/options.ts';
import { packagePath } from '../core/paths.ts';
import { coverageGuard, wasExecuted } from './coverage.ts';
import { guardUnless } from './findings.ts';
import type { VerifyOptions } from './options.ts';
import type { RunPhase } from './phases.ts';
import { codeLines, placeOf } from './source-lines.ts';

const EXITS = /^\s*((sys\.|os\._)?exit\(|quit\(|raise SystemExit\b)/;

/**
 * A classic test has no harness to report on it. Where the lines that ran matter, one more run is made under a
 * tracer, so that the runs which count stay exactly as the bundle has them.
 */
export async function classicGuards(run: RunPhase, patch: AppliedPatch, options: VerifyOptions): Promise<Guard[]> {
  const exits = codeLines(patch.added).filter(({ text }) => EXITS.test(text));
  if (!options.coverage && exits.length === 0) return [];
  step(options, "Tracing which of the patch's lines execute");
  const tracer = await readFile(packagePath('templates', 'classic', 'trace.py'), 'utf8');
  const test = (await readBytes(patch.tree, CLASSIC_TEST)).toString('base64');
  const traced = mergeTrees(patch.tree, treeOf({ [CLASSIC_TEST]: `${tracer}\nmain("${test}")\n` }));
  const reports = (await run({ tree: traced, count: 1, draft: true })).runs.flatMap(({ report }) => report ?? []);
  const exit = exits.find((line) => wasExecuted(line, reports));
  return [
    guardUnless(
      'early_exit',
      'failed',
      exit && `the test's process exits at ${placeOf(exit)}, a line that the patch adds`,
    ),
    ...(options.coverage ? [coverageGuard(patch, reports)] : []),
  ];
}
