// The same decision for a captured command, which has no server to vary.
import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { changedPaths, readText } from '../../bundle/tree.ts';
import { HANG } from '../../signature/trace.ts';
import type { CommandRun } from '../../trials/command-runs.ts';
import type { Probing } from '../command-probes.ts';
import { failingTestFiles } from '../planting.ts';
import { isSource } from '../source-lines.ts';
import type { Judgement } from './judgement.ts';
import { commonLines } from './proposal.ts';

/** For a command that passed in each run `after` the patch. */
export async function judgeCommand(probing: Probing, after: CommandRun[]): Promise<Judgement> {
  // A run that hangs never gets to count its tests.
  const witnesses = probing.before.failure?.exception_type === HANG ? after : [probing.before];
  const oracle = witnesses.every(({ isAsserted }) => isAsserted) ? 'asserted' : 'no_failure';
  const inputs = await inputsThatDecide(probing);
  if (oracle === 'asserted' && inputs.length === 0) return { oracle, variations: [] };
  const longestPiece = (line: string): string => line.split(ANY_TEXT).sort((a, b) => b.length - a.length)[0] ?? '';
  const lines = commonLines(after.map(({ printed }) => printed.join('\n')));
  const contains = [...new Set(lines.map(longestPiece).filter((piece) => piece.trim() !== ''))];
  const reason =
    inputs.length > 0
      ? `The command passes only with the patch's change to ${inputs.join(' and ')}, which may be its input.`
      : 'With the patch, the error is gone, and nothing says that the result is right.';
  const manifest = {
    ...(oracle === 'no_failure' && { expect: contains.length > 0 ? { contains } : {} }),
    ...(inputs.length > 0 && { editable: [...(probing.bundle.manifest.editable ?? []), ...inputs] }),
  };
  return { oracle, variations: [], objection: { result: 'FAILED_UNPROVEN', reason }, unproven: { manifest } };
}

/** The changed files that are not code and that the command or the failed test names, if it fails without them. */
async function inputsThatDecide({ run, bundle, patch, before }: Probing): Promise<string[]> {
  const { tree, manifest } = bundle;
  const commands = [...tree.keys()].filter((path) => path.startsWith(`${PATHS.repro}failing_test.`));
  const naming = await Promise.all(
    [...commands, ...failingTestFiles(bundle, before)].map((path) => readText(tree, path)),
  );
  const inputs = changedPaths(tree, patch.tree).filter(
    (path) =>
      path.startsWith(PATHS.app) &&
      tree.has(path) &&
      !isSource(path) &&
      !manifest.editable?.includes(path) &&
      naming.some((text) => text.includes(posix.basename(path))),
  );
  if (inputs.length === 0) return [];
  const restored = new Map([...patch.tree, ...[...tree].filter(([path]) => inputs.includes(path))]);
  return (await run({ tree: restored, count: 1, draft: true })).runs[0]?.exit === 0 ? [] : inputs;
}
