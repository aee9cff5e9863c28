import { expect, test } from 'vitest';
import { failuresIn, noise, sample } from './support.js';

const logged = (level, type, name) =>
  `2026-12-25T08:53:19Z ${level} ${type}: ${name} went badly wrong\n    at ${name} (/srv/app/a.js:1:1)\n`;
const LOG =
  logged('ERROR', 'RefundError', 'refundOrder') +
  logged('ERROR', 'MailError', 'sendReceipt') +
  logged('WARN', 'CacheError', 'warmCache');
const types = (...given) => failuresIn(...given).map(({ trace }) => trace.type);

test('the last error comes first, and warnings last', () => {
  expect(types(LOG)).toEqual(['MailError', 'RefundError', 'CacheError']);
});

test('a crash comes before what was logged after it', () => {
  expect(types(sample('go-nil-deref') + LOG)[0]).toBe('panic');
});

test.each([
  ['quotes its message', 'It says "warmCache went badly wrong".', 'CacheError'],
  ['names its type', 'We keep getting RefundErrors.', 'RefundError'],
  ['speaks of what its function does', 'Refunds fail since Monday.', 'RefundError'],
])('a ticket that %s chooses it', (_, prose, type) => {
  expect(types(LOG, prose)[0]).toBe(type);
});

test('a line that repeats a trace is no second failure', () => {
  expect(types(`job failed: RangeError: port 80800 is above 65535\nstarting\n${sample('node-cause-chain')}`)).toEqual([
    'StartupError',
  ]);
});

test('an early crash outlasts thousands of other errors, and each occurrence counts once', () => {
  const others = Array.from(
    { length: 3000 },
    (_, i) => logged('ERROR', 'Error', `step${i}`) + sample('java-suppressed').replace('"main"', '"pool"'),
  );
  const found = failuresIn([sample('go-nil-deref'), ...others, noise(10)]);
  expect(found[0].trace.type).toBe('panic');
  expect(found.filter(({ language }) => language.id === 'java')).toMatchObject([{ count: 3000 }]);
});
