import { join } from 'node:path';
import { readTree, writeTree } from '../bundle/disk.ts';
import { withLease } from '../bundle/lease.ts';
import type { SuiteReport } from '../bundle/suite-report.ts';
import { acceptable } from '../bundle/verdict.ts';
import { notice } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { withAccepted } from '../pipeline/accept.ts';
import { addCase } from './add.ts';
import { type CheckOptions, checkSuite } from './check.ts';
import { Suite } from './store.ts';

/** Checks the cases, stores what the fixed code of each unproven one does as right, and checks them again. */
export async function acceptSuite(patterns: string[], options: CheckOptions): Promise<SuiteReport> {
  await withLease(options.suite, options, (leased) => acceptUnproven(patterns, leased));
  return checkSuite(patterns, options);
}

async function acceptUnproven(patterns: string[], options: CheckOptions): Promise<void> {
  const { cases } = await checkSuite(patterns, { ...options, write: false });
  const suite = await Suite.open(options.suite);
  for (const { id, verdict } of cases) {
    const unproven = verdict && acceptable(verdict);
    const stored = unproven && (await suite.find(id));
    if (!unproven || !stored?.record) continue;
    const { folder, record } = stored;
    const accepted = await withAccepted(await readTree(folder), unproven, { ...options, out: folder });
    const { expect, reason } = await withScratch(async (scratch) => {
      await writeTree(accepted, join(scratch, id));
      const { expect, trials } = record;
      // The --source of a check is the whole project, and not this case's folder.
      return addCase(join(scratch, id), { ...options, id, force: true, expect, trials, source: undefined });
    });
    notice(
      options,
      expect
        ? `${id} now expects ${JSON.stringify(unproven.expect ?? unproven.manifest)}`
        : `${id} was left as it was. ${reason}`,
    );
  }
}
