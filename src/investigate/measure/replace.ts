import { withLease } from '../../bundle/lease.ts';
import type { Measurement } from '../../bundle/measurement.ts';
import { usageError } from '../../core/errors.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { isTaken } from '../../core/paths.ts';
import { publishFolder } from '../../pipeline/emit/output.ts';

/** A new folder gets each trial as it ends. An earlier measurement stays until the new one is complete. */
export function replacingMeasurement(
  out: string,
  options: ExecutionOptions & { force?: boolean },
  measure: (folder: string) => Promise<Measurement>,
): Promise<Measurement> {
  return withLease(out, options, async ({ signal }) => {
    if (!(await isTaken(out))) return measure(out);
    if (!options.force) throw usageError(`${out} already exists.`, 'Add --force to replace it.');
    return publishFolder(out, true, async (fresh) => {
      const measurement = await measure(fresh);
      signal?.throwIfAborted();
      return measurement;
    });
  });
}
