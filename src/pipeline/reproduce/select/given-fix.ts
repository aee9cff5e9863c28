import { PATHS } from '../../../bundle/layout.ts';
import { mergeTrees, subtree, type Tree, underFolder } from '../../../bundle/tree.ts';
import type { ScenarioRun } from '../../../trials/scenario-runs.ts';
import { variationFile } from '../../../trials/variation-file.ts';
import type { Experiment } from '../experiment.ts';
import type { Judged } from '../judge/observe.ts';

/** The user's fix, which is run on the ticket's values and on ours, so that its verdict is the same for both. */
export interface TrialFix {
  text: string;
  /** The files of `app` as it changes them. Undefined where it does not apply, or needs other packages. */
  changes(app: Tree): Promise<Tree | undefined>;
}

export interface FixedRun {
  run: ScenarioRun;
  /** The SHA-256 of each changed file, by its path in the bundle. */
  hashes: Record<string, string>;
}

export async function runWithFix(
  { lab }: Experiment,
  { match, server, files }: Judged['outcome'],
  fix: TrialFix | undefined,
): Promise<FixedRun | undefined> {
  const changes = await fix?.changes(subtree(lab.draft.files, 'app/'));
  if (!changes) return undefined;
  const settings = { isSearch: true, files: mergeTrees(files, underFolder('app/', changes), variationFile()) };
  const { run, ranOut } = await lab.try('', { ...match.scenario, mustRun: [] }, server, settings);
  const hashes = Object.fromEntries([...changes].map(([path, { sha256 }]) => [PATHS.app + path, sha256]));
  return ranOut ? undefined : { run, hashes };
}
