import { once } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { infrastructureError } from '../src/core/errors.ts';
import { withRetry } from '../src/runner/retry.ts';
import { runTrials } from '../src/trials/trials.ts';

/** Trials that each resolve to their index and the most that ran beside them. Later ones end sooner. */
function crowd(count) {
  let running = 0;
  return Array.from({ length: count }, (_, index) => async () => {
    running++;
    await turn();
    const together = running;
    for (let i = index; i < count; i++) await turn();
    running--;
    return { index, together };
  });
}

describe('trials', () => {
  it('run no more than `jobs` at once, and keep their order', async () => {
    const results = await runTrials({ trials: crowd(7), jobs: 3 });
    expect(results.map(({ index }) => index)).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect(Math.max(...results.map(({ together }) => together))).toBe(3);
  });

  it.each([
    [true, 4],
    [false, 6],
  ])('that hang alone too are not all run again, where they are alike (%s)', async (areAlike, expected) => {
    let count = 0;
    await runTrials({ trials: Array(3).fill(async () => ++count), jobs: 3, areAlike, disturbed: () => true });
    expect(count).toBe(expected);
  });

  it('that may have been disturbed are run again alone', async () => {
    const results = await runTrials({ trials: crowd(3), jobs: 3, disturbed: ({ index }) => index > 0 });
    expect(results.map(({ together }) => together)).toEqual([3, 1, 1]);
  });

  it('that ran alone are not run again', async () => {
    let calls = 0;
    const trial = async () => ++calls;
    expect(await runTrials({ trials: [trial, trial], jobs: 1, disturbed: () => true })).toEqual([1, 2]);
  });

  it('stop at the first error, which is thrown once the others have cleaned up', async () => {
    const log = [];
    const fault = new Error('the engine went away');
    const waits = async (signal) => {
      await once(signal, 'abort');
      await turn();
      log.push('cleaned up');
      throw new Error('stopped');
    };
    const trials = [waits, () => Promise.reject(fault), async () => log.push('started')];
    await expect(runTrials({ trials, jobs: 2 })).rejects.toBe(fault);
    expect(log).toEqual(['cleaned up']);
  });

  it('give no results after an interruption, even if every one ended', async () => {
    const controller = new AbortController();
    await expect(runTrials({ trials: [async () => controller.abort(130)], signal: controller.signal })).rejects.toBe(
      130,
    );
  });
});

describe('the retry of a run', () => {
  const fault = infrastructureError('The engine failed.');
  const bug = new TypeError('ours');

  it.each([
    ['is not used on a failure', [1, 0], 1],
    ['outlives one fault', [fault, 0], 0],
    ['does not outlive two', [fault, infrastructureError('It is gone.'), 0], fault],
    ['is not used on any other error', [bug, 0], bug],
    ['discounts one SIGKILL', [137, 0], 0],
    ['counts two', [137, 137, 0], 137],
    ['does not count one that follows a fault', [fault, 137], fault],
  ])('%s', async (_, endings, expected) => {
    const next = endings.values();
    const run = async () => {
      const { value } = next.next();
      if (value instanceof Error) throw value;
      return { exit: value };
    };
    expect(
      await withRetry(run).then(
        ({ exit }) => exit,
        (error) => error,
      ),
    ).toBe(expected);
  });
});
