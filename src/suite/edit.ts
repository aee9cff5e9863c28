import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { PATHS } from '../bundle/layout.ts';
import { withLease } from '../bundle/lease.ts';
import type { Expectation } from '../bundle/suite.ts';
import { usageError } from '../core/errors.ts';
import { plural } from '../core/text.ts';
import { requireId } from './ids.ts';
import type { SuiteOptions } from './options.ts';
import { Suite } from './store.ts';

/** Resolves to the ids that were removed. Their history stays. */
export function removeCases(patterns: string[], options: SuiteOptions & { force?: boolean }): Promise<string[]> {
  return editing(options, async (suite) => {
    const cases = await suite.cases(patterns);
    if (!options.force) {
      const what = cases.length === 1 ? cases[0]?.id : plural(cases.length, 'case');
      throw usageError(`Removing ${what} lets a known bug come back unnoticed.`, 'Add --force to remove it.');
    }
    await suite.remove(cases);
    return cases.map(({ id }) => id);
  });
}

export function renameCase(from: string, to: string, options: SuiteOptions): Promise<void> {
  return editing(options, async (suite) => {
    const [{ id, folder }, taken] = [await suite.get(from), await suite.find(requireId(to))];
    if (taken && taken.id !== id) throw usageError(`The suite has a case ${taken.id} already.`);
    await rename(folder, suite.folderOf(to));
  });
}

export function setExpectation(id: string, expect: Expectation, options: SuiteOptions): Promise<void> {
  return editing(options, async (suite) => {
    const found = await suite.get(id);
    if (found.record.kind !== 'bundle')
      throw usageError(`${id} is from ${found.record.kind}, and is only expected to pass its own checks.`);
    if (expect === 'patched' && !existsSync(join(found.folder, PATHS.patch)))
      throw usageError(`${id} has no patch.`, 'Expect it to pass unpatched, or add a bundle that has one.');
    await suite.amend(found, { expect });
  });
}

function editing<T>(options: SuiteOptions, edit: (suite: Suite) => Promise<T>): Promise<T> {
  return withLease(options.suite, options, async () => edit(await Suite.open(options.suite)));
}
