import { expect, test } from 'vitest';
import { killerOf } from '../../src/signature/command/killed.ts';
import { compareLogged } from '../../src/signature/compare.ts';
import { deriveSignature } from '../../src/signature/derive.ts';
import { fixture, read } from '../support/files.js';
import { failuresIn, fingerprintIn, traceIn } from './support.js';

const output = (name) => read(fixture('counts', `${name}.txt`));
const failureIn = (log) => ({ ...traceIn(log), exception_type: traceIn(log).type, frames: [] });
const isSame = (a, b) => compareLogged(deriveSignature('', traceIn(a), []), failureIn(b)).matches;
const python = (headline) =>
  `Traceback (most recent call last):\n  File "/srv/app/job.py", line 1, in check\n    go()\n${headline}\n`;

test.each([
  ['node-test/spec-fail', 'rounds'],
  ['node-test/tap-fail', 'rounds'],
  ['node-test/v24-fail', 'rounds'],
  ['mocha/fail', 'tax rates rounds'],
  ['jest/fail', 'tax › rates › rounds'],
  ['vitest/fail', 'tax > rates > rounds'],
])('in %s, the same assertion in another test is another bug', (name, title) => {
  const [log, other] = [output(name), output(name).replaceAll('rounds', 'floors')];
  expect(failuresIn(log).map(({ trace }) => trace.test)).toEqual([title]);
  expect([isSame(log, log), isSame(log, other), fingerprintIn(log) === fingerprintIn(other)]).toEqual([
    true,
    false,
    false,
  ]);
});

test('a name counts only where both sides have one, and only for an assertion', () => {
  const log = output('node-test/spec-fail');
  const bare = log.replace(/^ *✖.*\n/gm, '');
  const crash = log.replaceAll('AssertionError', 'TypeError');
  expect([isSame(log, bare), isSame(bare, log), isSame(crash, crash.replaceAll('rounds', 'floors'))]).toEqual([
    true,
    true,
    true,
  ]);
});

test.each([
  ['AssertionError: 250000 != 750000', 'AssertionError: 199999 != 200000', false],
  ['AssertionError: 1767225600 != 0', 'AssertionError: 1767225601 != 0', true],
  ['AssertionError: order 250000 is open', 'AssertionError: order 199999 is open', true],
  ['KeyError: 250000', 'KeyError: 199999', true],
])('%s and %s are one bug: %s', (a, b, same) => {
  expect([isSame(python(a), python(b)), fingerprintIn(python(a)) === fingerprintIn(python(b))]).toEqual([same, same]);
});

test.each([
  [2, '', 'make: *** [Makefile:2: all] Killed\n', 'SIGKILL'],
  [2, '', 'make: *** [Makefile:2: all] Error 143\n', 'SIGTERM'],
  [2, '', 'make: *** [Makefile:2: all] Error 1\n', undefined],
  [129, '', 'usage: git log\n', undefined],
  [137, '\n  1 passing (4ms)\n  137 failing\n', '', undefined],
])('exit %d with %j and %j is a kill by %s', (exit, stdout, stderr, signal) => {
  expect(killerOf({ exit, stdout, stderr })).toBe(signal);
});
