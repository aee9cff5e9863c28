import { expect, test } from 'vitest';
import { inBothLanguages } from './programs.js';

const PROGRAM = {
  node: "console.log('total: 40'); console.error('warning: café is stale');",
  python: "import sys\nprint('total: 40')\nprint('warning: café is stale', file=sys.stderr)",
};
const behaviour = (...prints) => ({ prints, sends: {}, writes: {} });

inBothLanguages((play) => {
  test('what is expected, and what must be absent, are each reported and each fail the run', async () => {
    const scenario = { expect: behaviour('total: {*}', 'done'), absent: ['café is', 'NaN'] };
    const { exit, report } = await play(PROGRAM, { scenario });
    expect(exit).toBe(1);
    expect(report).toMatchObject({
      oracle: 'no_failure',
      unmet: ['it still prints "café is"', 'it did not print "done"'],
      unmet_expect: ['it did not print "done"'],
      still_printed: ['café is'],
    });
  });

  test('a wrong line is set beside the one that is expected', async () => {
    const { exit, failure } = await play(PROGRAM, {
      scenario: { expect: behaviour('total: 41'), absent: ['total: 40'] },
    });
    expect([exit, failure.message]).toEqual([1, expect.stringContaining('It prints "total: 40" for "total: 41"')]);
  });

  test('a run that meets both passes', async () => {
    const { exit, report } = await play(PROGRAM, { scenario: { expect: behaviour('total: 40'), absent: ['NaN'] } });
    expect([exit, report.unmet_expect, report.still_printed]).toEqual([0, [], []]);
  });
});
