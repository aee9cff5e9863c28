import { join } from 'node:path';
import { readTree, writeTree } from '../../bundle/disk.ts';
import { PATHS } from '../../bundle/layout.ts';
import { filterTree, type Tree } from '../../bundle/tree.ts';
import type { Verdict } from '../../bundle/verdict.ts';
import { infrastructureError } from '../../core/errors.ts';
import { withScratch } from '../../core/scratch.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { update } from '../emit/output.ts';
import { warnOfLeaks } from '../emit/secrets.ts';
import { writeSummary } from '../emit/summary/write.ts';
import { REFUSAL_FILES } from '../refuse.ts';
import { verified } from '../resume.ts';
import type { Desk } from './desk.ts';

/**
 * Verifies a bundle in a scratch folder, as anyone's would be. `judge` throws to turn it down. Only one that it lets
 * pass replaces what is in the output folder.
 */
export function adoptIfProven(
  desk: Desk,
  bundle: Tree,
  how: { reproOnly: boolean; coverage?: boolean },
  judge: (verdict: Verdict) => Promise<void>,
): Promise<Verdict> {
  const { options, workspace } = desk;
  return withScratch(async (scratch) => {
    const trial = join(scratch, 'bundle');
    const isBundles = (path: string): boolean =>
      !/^(reply\.md|analysis\/reply\.sha256|PROMPT\.md)$/.test(path) &&
      !REFUSAL_FILES.includes(path) &&
      path !== PATHS.diagnosis;
    await writeTree(filterTree(bundle, isBundles), trial);
    const scrubber = new Scrubber(
      options.scrub,
      desk.scrubbed.flatMap(({ stand_in }) => stand_in ?? []),
    );
    const verdict = await verified({ ...(await desk.verifying(trial)), ...how }, await desk.vendor());
    // That is not the author's fault, and costs no attempt.
    if (verdict.error) throw infrastructureError(verdict.error.message, verdict.error.hint);
    await judge(verdict);
    const proven = filterTree(await readTree(trial), isBundles);
    await warnOfLeaks(proven, scrubber, options);
    await update(
      filterTree(desk.tree, (path) => isBundles(path) && path !== PATHS.verification),
      proven,
      workspace.out,
    );
    await writeSummary(workspace.out, verdict, options);
    return verdict;
  });
}
