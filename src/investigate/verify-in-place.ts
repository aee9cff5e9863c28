import { archiveAt } from '../bundle/archive/open.ts';
import { readCaseRecord, suiteAround } from '../bundle/suite.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { classify, usageError } from '../core/errors.ts';
import { withScratch } from '../core/scratch.ts';
import { type InPlace, Substitution } from '../pipeline/substitute/substitution.ts';
import type { VerifyOptions } from '../verify/options.ts';
import type { Substitute } from '../verify/substitute.ts';
import { verifyWith } from '../verify/verify.ts';

/** Verifies a bundle with other code or packages in its second phase, laid over its patch unless `withPatch` is false. */
export function verifyInPlace(folder: string, options: VerifyOptions & InPlace, withPatch: boolean): Promise<Verdict> {
  if (options.reproOnly || options.coverage)
    throw usageError('--source and --with are no patch, so they cannot go with --repro-only or --coverage.');
  return withSubstitute(folder, options, withPatch, (substitute) => verifyWith(folder, options, substitute));
}

export function withSubstitute<T>(
  folder: string,
  options: VerifyOptions & InPlace,
  withPatch: boolean,
  work: (substitute: Substitute | undefined) => Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    try {
      const substitution = await Substitution.read(options, scratch, [
        archiveAt(folder)?.file ?? suiteAround(folder) ?? folder,
      ]);
      // The verifier says what is wrong with a record.
      const record = suiteAround(folder) ? await readCaseRecord(folder).catch(() => undefined) : undefined;
      const result = await work(substitution?.of({ withPatch, home: record?.source }));
      substitution?.noteUnused();
      return result;
    } catch (error) {
      options.signal?.throwIfAborted();
      throw classify(error);
    }
  });
}
