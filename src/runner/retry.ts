import { isInfrastructure } from '../core/errors.ts';
import type { RunRecord } from './runner.ts';

const KILLED = 137;

/**
 * A run leaves nothing behind, so trying once more is safe. A SIGKILL that nothing explains may have come
 * from the machine, and counts as the scenario's only if it comes both times.
 */
export async function withRetry(run: () => Promise<RunRecord>): Promise<RunRecord> {
  let fault: Error | undefined;
  try {
    const first = await run();
    if (first.exit !== KILLED) return first;
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
    fault = error;
  }
  const second = await run().catch((error) => {
    // The first fault is nearer the cause.
    throw fault && isInfrastructure(error) ? fault : error;
  });
  if (fault && second.exit === KILLED) throw fault;
  return second;
}
