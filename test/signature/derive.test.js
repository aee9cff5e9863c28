import { expect, test } from 'vitest';
import { compareFailure } from '../../src/signature/compare.ts';
import { deriveSignature } from '../../src/signature/derive.ts';
import { failuresIn, fingerprintIn, SAMPLES, sample } from './support.js';

const PLAIN = SAMPLES.filter(({ truth }) => truth.wrapper === 'none');
const stack = (headline, ...frames) => `${headline}\n${frames.map((frame) => `    at ${frame}\n`).join('')}`;

test('a signature states the code, the status, the causes and the innermost ten frames', () => {
  const frames = Array.from({ length: 12 }, (_, i) => ['app/a', `f${i}`]);
  const causes = [{ exception_type: 'RangeError', message: 'x' }];
  expect(
    deriveSignature('id', { type: 'ApiError', message: 'no (really)', code: 'E1', status: 402, causes }, frames),
  ).toEqual({
    comparator_version: 3,
    case_id: 'id',
    exception_type: 'ApiError',
    message_regex: '^\\s*no \\(really\\)\\s*(?:\\n|$)',
    top_frames: frames.slice(2),
    code: 'E1',
    status: 402,
    cause_types: ['RangeError'],
  });
});

test('a message that mail wrapped matches the one that the program printed', () => {
  const signature = deriveSignature('', { type: 'Error', message: 'must be of type\nstring', causes: [] }, []);
  expect(
    compareFailure(signature, { exception_type: 'Error', message: 'must be of type string', frames: [] }).matches,
  ).toBe(true);
});

test.each(PLAIN)('$name keeps its fingerprint in another folder and on other lines', ({ text }) => {
  const moved = text
    .replaceAll('/srv/app/', '/home/lee/work/shop-2/')
    .replace(
      /(\.(?:[cm]?[jt]s|py|rb|go|rs|java|php)(?::|\(|", line ))(\d+)/g,
      (_, place, line) => place + (Number(line) + 17),
    );
  expect(moved).not.toBe(text);
  expect(fingerprintIn(moved)).toBe(fingerprintIn(text));
});

test('two samples share a fingerprint only where they show one bug', () => {
  const failing = SAMPLES.filter(({ truth }) => !truth.no_failure);
  const bug = ({ truth }) => `${truth.exception_type} ${truth.message_contains}`;
  const pairs = new Set(failing.map((each) => `${bug(each)} ${fingerprintIn(each.text)}`));
  expect(pairs.size).toBe(new Set(failing.map(bug)).size);
  expect(pairs.size).toBe(new Set(failing.map(({ text }) => fingerprintIn(text))).size);
});

test.each([
  ['function', stack('Error: no', 'load (/a/x.js:1:1)'), stack('Error: no', 'save (/a/x.js:1:1)')],
  ['file', stack('Error: no', 'load (/a/x.js:1:1)'), stack('Error: no', 'load (/a/y.js:1:1)')],
  [
    'cause',
    sample('java-executor-jira'),
    sample('java-executor-jira').replace('Caused by: java.lang.Arithmetic', 'Caused by: java.lang.Other'),
  ],
  ...[
    [
      'member',
      ...['ECONNREFUSED', 'ETIMEDOUT'].map(
        (code) => `AggregateError\n    at f (node:net:1:1) {\n  [errors]: [\n    Error: ${code}\n  ]\n}\n`,
      ),
    ],
  ],
])('another %s is another bug', (_, a, b) => {
  expect(fingerprintIn(a)).not.toBe(fingerprintIn(b));
});

test.each([
  [
    'a new minified build',
    ...[
      ['t', '3f9a1c2e'],
      ['n', '77b0d4aa'],
    ].map(([name, hash]) =>
      stack('Error: no', `${name} (/a/main.${hash}.js:1:48213)`, `checkout (/a/main.${hash}.js:1:900)`),
    ),
  ],
  [
    'a source map',
    stack('Error: no', 'load (/a/dist/x.js:9:1)'),
    stack('Error: no', 'load (webpack://shop/./src/x.ts:2:1)'),
  ],
  ['Windows', stack('Error: no', 'load (/a/x.js:9:1)'), stack('Error: no', 'load (C:\\new things\\x.js:9:1)')],
  [
    'where a recursion overflows',
    sample('node-stack-overflow'),
    sample('node-stack-overflow').replace(/ {4}at Array.*\n.*\n/, ''),
  ],
])('%s leaves the fingerprint as it is', (_, a, b) => {
  expect(fingerprintIn(a)).toBe(fingerprintIn(b));
});

test('occurrences that differ by an id are counted as one failure', () => {
  const log = [1, 22, 333].map((id) => stack(`Error: order ${id} is gone`, 'load (/a/x.js:1:1)')).join('');
  expect(failuresIn(log)).toMatchObject([{ count: 3, trace: { message: 'order 333 is gone', line: 5 } }]);
});
