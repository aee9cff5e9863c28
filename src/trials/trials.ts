import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';

export interface TrialPlan<T> {
  /** Each starts one trial, and must clean up and reject when its signal aborts. */
  trials: ((signal: AbortSignal) => Promise<T>)[];
  jobs?: number;
  /** Whether a result may only mean that the machine was busy, as a timeout may. */
  disturbed?(result: T): boolean;
  /** They are runs of one program, so one that ends in that way on its own speaks for the rest. */
  areAlike?: boolean;
  share?: Share;
  signal?: AbortSignal;
}

/** For trials that run beside those of another plan. */
export interface Share {
  /** The jobs of both. */
  limit: LimitFunction;
  onQueued?(): void;
  /** Resolves once none of the other's trials is running or will start. */
  whenAlone(): Promise<void>;
}

const MOST_JOBS_BY_DEFAULT = 4;

/**
 * Runs trials side by side, and resolves to their results in order. A result that may have been disturbed by
 * the others is replaced by a run on its own. The first error stops the rest, and is thrown once they have ended.
 */
export async function runTrials<T>(plan: TrialPlan<T>): Promise<T[]> {
  const { trials, jobs = defaultJobs(), disturbed, share, signal } = plan;
  const failed = new AbortController();
  const stop = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;
  const limit = share?.limit ?? pLimit(jobs);
  const run = async (trial: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    try {
      stop.throwIfAborted();
      // A signal of its own, so that listeners do not pile up on the shared one.
      return await trial(AbortSignal.any([stop]));
    } catch (error) {
      failed.abort(error);
      throw error;
    }
  };
  const pending = trials.map((trial) => limit(run, trial));
  share?.onQueued?.();
  await Promise.allSettled(pending);
  stop.throwIfAborted();
  const results = await Promise.all(pending);
  if (jobs === 1 || (trials.length === 1 && !share)) return results;
  for (const [index, trial] of trials.entries()) {
    if (!disturbed?.(results[index] as T)) continue;
    await share?.whenAlone();
    results[index] = await run(trial);
    if (plan.areAlike && disturbed(results[index])) break;
  }
  return results;
}

export function defaultJobs(): number {
  // One more than the cores, because much of a run is waiting.
  return Math.min(MOST_JOBS_BY_DEFAULT, availableParallelism() + 1);
}
