import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCounts } from '../../src/signature/counts/counts.ts';
import { fixture } from '../support/files.js';
import { holds, soup } from '../support/property.js';

const output = (name) => readFileSync(fixture('counts', `${name}.txt`), 'utf8');
const numbers = (counts) => counts && [counts.tool, counts.passed, counts.failed, counts.skipped].join(' ');

// Tool, passed, failed and skipped, counted by hand from the tests that were run.
const EXPECTED = {
  'vitest 2 0 2': 'vitest/pass vitest/load-error printed/vitest-late-tap',
  'vitest 4 1 2': 'vitest/fail vitest/verbose vitest/dot vitest/colour vitest/v1-verbose vitest/agent vitest/actions',
  'vitest 1 0 0': 'vitest/unhandled vitest/hook-error',
  'vitest 0 0 2': 'vitest/all-skipped',
  'vitest 0 0 4': 'vitest/filtered',
  'vitest 0 0 0': 'vitest/none vitest/only-load-error',
  'vitest 1 0 1': 'vitest/xfail',
  'jest 2 0 2': 'jest/pass jest/load-error',
  'jest 4 1 2': 'jest/fail jest/verbose jest/colour jest/json-and-text jest/agent jest/summary-reporter',
  'jest 3 0 0': 'jest/agent-pass',
  'jest 0 0 2': 'jest/all-skipped',
  'jest 0 0 4': 'jest/filtered',
  'jest 0 0 0': 'jest/none',
  'mocha 2 0 2': 'mocha/pass',
  'mocha 4 1 2': 'mocha/fail mocha/colour mocha/dot mocha/list mocha/min mocha/parallel',
  'mocha 2 0 0': 'mocha/min-pass workspaces/nx printed/mocha',
  'mocha JSON 1 1 0': 'mocha/json mocha/json-stream',
  'mocha 0 0 2': 'mocha/all-skipped workspaces/nx-cached',
  'mocha 0 0 0': 'mocha/filtered',
  'node:test 2 0 2':
    'node-test/spec-pass node-test/tap-pass node-test/spec-load-error node-test/tap-load-error node-test/v24-load-error',
  'node:test 4 1 2': 'node-test/spec-fail node-test/tap-fail node-test/colour node-test/v24-fail',
  'node:test 0 0 2': 'node-test/spec-all-skipped node-test/tap-all-skipped node-test/nested-skipped',
  'node:test 0 0 4': 'node-test/spec-filtered node-test/tap-filtered',
  'node:test 0 0 0':
    'node-test/spec-empty-file node-test/tap-empty-file node-test/empty-suite node-test/v24-filtered node-test/v24-tap-filtered',
  'node:test 1 0 0': 'node-test/hook-error',
  'ava 2 3 3': 'ava/fail',
  'ava 1 3 3': 'ava/v3-fail',
  'ava 1 0 0': 'ava/pass ava/load-error',
  'jasmine 1 2 1': 'jasmine/fail',
  'jasmine 1 0 3': 'jasmine/filtered',
  'jasmine 1 0 1': 'jasmine/hook-error',
  'uvu 1 1 1': 'uvu/fail',
  'uvu 1 0 1': 'uvu/pass',
  'pytest 1 0 0': 'pytest/exit',
  'pytest 3 0 2': 'pytest/pass',
  'pytest 4 2 2': 'pytest/fail pytest/verbose pytest/quiet pytest/report-all pytest/colour pytest/xdist',
  'pytest 0 0 1': 'pytest/all-skipped',
  'pytest 0 0 5': 'pytest/filtered',
  'pytest 0 0 0': 'pytest/none pytest/collect-only pytest/load-error',
  'unittest 2 0 2': 'unittest/pass unittest/load-error',
  'unittest 3 3 2': 'unittest/fail unittest/verbose',
  'unittest 2 0 4': 'unittest/skipped-class unittest/skipped-class-verbose',
  'unittest 0 0 1': 'unittest/all-skipped',
  'unittest 0 0 0': 'unittest/filtered',
  'go test 3 0 1': 'go/pass go/cover go/here go/load-error',
  'go test 4 1 1': 'go/fail go/json',
  'go test 2 0 0': 'go/no-newline',
  'go test 0 1 0': 'go/plain-fail',
  'go test 0 0 1': 'go/all-skipped',
  'go test 0 0 4': 'go/cached go/json-cached',
  'go test 0 0 0': 'go/plain go/none go/filtered go/json-load-error',
  'cargo test 2 0 1': 'cargo/pass',
  'cargo test 4 1 1': 'cargo/fail cargo/quiet cargo/colour',
  'cargo test 1 1 0': 'cargo/nocapture',
  'cargo test 0 0 1': 'cargo/only-compiled',
  'cargo test 0 0 3': 'cargo/all-skipped',
  'cargo test 0 0 5': 'cargo/filtered',
  'cargo test 0 0 0': 'cargo/load-error',
  'Maven 2 0 0': 'maven/no-skips',
  'Maven 2 0 1': 'maven/pass',
  'Maven 3 2 1': 'maven/fail maven/colour maven/failure-ignored',
  'Maven 1 2 0': 'maven/quiet-fail',
  'Maven 0 0 1': 'maven/all-skipped',
  'Maven 0 0 0': 'maven/skip-tests maven/load-error',
  'TAP 4 1 2': 'vitest/tap vitest/tap-flat mocha/tap',
  'TAP 3 0 2': 'tap/perl-pass',
  'TAP 1 1 0': 'tap/perl-fail tap/perl-bail',
  'TAP 1 1 1': 'tap/tape',
  'TAP 0 0 0': 'tap/perl-all-skipped',
  'JUnit XML 4 1 2': 'vitest/junit mocha/xunit node-test/junit',
  'JUnit XML 4 2 2': 'pytest/junit',
  'JUnit XML 1 2 0': 'maven/junit',
  'JUnit XML 0 0 0': 'node-test/v24-junit-filtered node-test/junit-empty-suite',
  'JUnit XML 1 0 0': 'pytest/junit-exit',
  'jest JSON 1 0 0': 'vitest/json-hook-error',
  'jest JSON 4 1 2': 'jest/json vitest/json',
  'jest, mocha, node:test, vitest 8 0 8': 'workspaces/npm workspaces/pnpm workspaces/turbo',
  'jest, mocha, node:test, vitest 0 0 16': 'workspaces/turbo-cached',
  // Two tests, of which one prints the summaries of five tools.
  'vitest 2 0 0': 'printed/vitest',
  'jest 2 0 0': 'printed/jest',
  'node:test 2 0 0': 'printed/node-spec printed/node-tap',
  'pytest 2 0 0': 'printed/pytest printed/pytest-quiet pytest/quiet-uncaptured',
  'unittest 2 0 0': 'printed/unittest',
  // TypeScript 7 prints the same with --noCheck as for a small project.
  'tsc 2 0 0': 'tsc/v5-diagnostics tsc/v7-diagnostics tsc/v5-build tsc/v7-build tsc/v7-no-check',
  'tsc 1 0 0': 'tsc/v5-unlisted tsc/v7-unlisted',
  'tsc 2 1 0': 'tsc/v7-fail-diagnostics',
  'tsc 0 1 0':
    'tsc/v5-fail tsc/v7-fail tsc/v5-pretty tsc/v7-pretty tsc/v5-fail-listed tsc/v7-fail-listed tsc/v5-none tsc/v7-none',
  'tsc 0 0 0': 'tsc/v5-solution tsc/v7-solution tsc/v5-list-only tsc/v7-list-only tsc/v5-no-check',
  'mypy 2 0 0': 'mypy/pass',
  'mypy 2 1 0': 'mypy/fail mypy/colour',
  'mypy 0 1 0': 'mypy/syntax',
  'mypy 0 0 0': 'mypy/none',
  'eslint 2 0 0': 'eslint/json eslint/debug eslint/v8-debug',
  'eslint 3 1 0': 'eslint/json-fail eslint/debug-fail',
  'eslint 1 1 0': 'eslint/fail eslint/colour',
  'eslint 1 0 0': 'eslint/warning',
  'eslint 0 0 0': 'eslint/ignored eslint/json-ignored',
  'Biome 2 0 0': 'biome/pass biome/ci biome/write',
  'Biome 3 1 0': 'biome/fail',
  'Biome 2 1 0': 'biome/colour biome/summary',
  'Biome 0 1 0': 'biome/none',
  'ruff 2 0 0': 'ruff/verbose ruff/format',
  'ruff 2 1 0': 'ruff/verbose-fail',
  'ruff 1 1 0': 'ruff/verbose-json ruff/verbose-github ruff/verbose-grouped',
  'ruff 2 2 0': 'ruff/format-fail',
  'ruff 0 1 0': 'ruff/fail ruff/concise',
  'ruff 0 0 0': 'ruff/pass ruff/none ruff/verbose-none',
  unreadable: [
    'mocha/load-error node-test/dot pytest/very-quiet cargo/no-run maven/quiet maven/filtered pytest/died cargo/died',
    'tsc/v5-silent tsc/v7-silent tsc/v5-listed tsc/v7-listed mypy/no-summary eslint/silent eslint/json-none ruff/quiet',
  ].join(' '),
};
const CASES = Object.entries(EXPECTED).flatMap(([expected, names]) => names.split(' ').map((name) => [name, expected]));

test.each(CASES)('%s reads as %s', (name, expected) => {
  expect(numbers(readCounts(output(name))) ?? 'unreadable').toBe(expected);
});

test('every recorded output has an expectation', () => {
  const recorded = readdirSync(fixture('counts'), { recursive: true }).filter((name) => name.endsWith('.txt'));
  expect(CASES.map(([name]) => `${name}.txt`).sort()).toEqual(recorded.sort());
});

test('a byte-order mark, CRLF and a missing last newline change nothing', () => {
  for (const [name] of CASES) {
    const saved = `\ufeff${output(name).trimEnd().replaceAll('\n', '\r\n')}`;
    expect(readCounts(saved), name).toEqual(readCounts(output(name)));
  }
});

test.each([
  ['vitest/verbose', 'test/tax.test.mjs > tax > rates > rounds', 'test/tax.test.mjs > tax > rates > is zero abroad'],
  ['jest/verbose', 'test/tax.test.js > tax > rates > rounds', 'test/tax.test.js > tax > rates > is zero abroad'],
  ['mocha/fail', 'tax > rates > rounds', 'tax > rates > is zero abroad'],
  ['node-test/spec-fail', 'tax > rates > rounds', 'tax > rates > is zero abroad'],
  ['node-test/tap-fail', 'tax > rates > rounds', 'tax > rates > is zero abroad'],
  ['pytest/xdist', 'test_tax.py::TestRates::test_rounds', 'test_cart.py::test_removes[c - d]'],
  ['unittest/verbose', 'test_tax.Rates.test_each', 'test_cart.Cart.test_removes'],
  ['go/json', 'example.com/shop/tax > TestRates/rounds', 'example.com/shop/tax > TestRates/abroad'],
  ['cargo/nocapture', 'rounds', 'abroad'],
  ['vitest/tap', 'test/tax.test.mjs > tax > rates > rounds', 'test/tax.test.mjs > loads'],
  ['maven/junit', 'shop.TaxTest > rounds', 'shop.TaxTest > abroad'],
])('%s names each test once, and in full', (name, failure, pass) => {
  const { names, passed, failed } = readCounts(output(name));
  expect(names.failed).toContain(failure);
  expect(names.passed).toContain(pass);
  expect([names.passed.length, names.failed.length]).toEqual([passed, failed]);
});

test.each([
  ['vitest/load-error', 'test/broken.test.mjs'],
  ['jest/load-error', 'test/broken.test.js'],
  ['node-test/v24-load-error', 'test/broken.test.js'],
  ['pytest/load-error', 'test_broken.py'],
  ['unittest/load-error', 'test_broken'],
  ['go/load-error', 'example.com/shop/broken'],
  ['cargo/load-error', 'shop (test "broken")'],
  ['maven/load-error', 'cart'],
])('%s has a file that did not load, and no failed test', (name, file) => {
  expect(readCounts(output(name))).toMatchObject({ unloaded: [file], names: { failed: [] } });
});

test.each([
  '7 passed',
  'Tests: 7 passed, 7 total',
  'ok',
  'OK',
  'PASS',
  'ok 1 - adds',
  'Ran 7 tests in 0.1s\nOK',
  '# pass 7',
  '<testsuite tests="7"><testcase name="cut short"/>',
])('%j is no summary', (text) => expect(readCounts(text)).toBeUndefined());

test('runs of different tools add up in any order', () => {
  const passes = {
    'vitest/pass': 2,
    'jest/pass': 2,
    'mocha/pass': 2,
    'node-test/spec-pass': 2,
    'node-test/tap-pass': 2,
    'pytest/pass': 3,
    'pytest/quiet': 4,
    'unittest/pass': 2,
    'go/pass': 3,
    'cargo/pass': 2,
    'maven/pass': 2,
    'maven/no-skips': 2,
    'jest/agent-pass': 3,
    'pytest/quiet-uncaptured': 2,
    'workspaces/nx-cached': 0,
    'jest/none': 0,
    'mypy/pass': 0,
    'biome/pass': 0,
  };
  return holds(fc.array(fc.constantFrom(...Object.keys(passes)), { maxLength: 4 }), (names) => {
    const sum = names.reduce((count, name) => count + passes[name], 0);
    expect(readCounts(names.map(output).join(''), 'tests')?.passed ?? 0).toBe(sum);
  });
});

test('no run hides the failure of another, before or after it', () => {
  const tests = CASES.map(([name]) => ({ name, ...readCounts(output(name), 'tests') }));
  const failing = tests.filter(({ failed }) => failed > 0);
  const passing = tests.filter(({ passed, failed }) => passed > 0 && failed === 0);
  const hidden = failing
    .flatMap((a) =>
      passing.flatMap((b) => [
        [a.name, b.name],
        [b.name, a.name],
      ]),
    )
    .filter((pair) => !readCounts(pair.map(output).join('\n'), 'tests').failed);
  expect(hidden.map((pair) => pair.join(' + '))).toEqual([]);
});

test.each([
  ['vitest/unhandled', 'an error was not handled'],
  ['vitest/hook-error', 'a suite failed outside its tests'],
  ['vitest/json-hook-error', 'a suite failed outside its tests'],
  ['node-test/hook-error', 'a suite failed outside its tests'],
  ['pytest/exit', 'pytest was stopped before its last test'],
  ['pytest/pass pytest/died', 'a run of pytest ended with no summary'],
  ['pytest/died pytest/pass', 'a run of pytest ended with no summary'],
  ['cargo/pass cargo/died', 'a run of cargo test ended with no summary'],
])('%s has no failed test, but %s', (names, trouble) => {
  expect(readCounts(names.split(' ').map(output).join('\n'))).toMatchObject({ failed: 0, trouble });
});

test('no other output has trouble, unless a file did not load', () => {
  const troubled = CASES.map(([name]) => name).filter((name) => readCounts(output(name))?.trouble);
  expect(troubled.filter((name) => !/-error$|unhandled|exit$/.test(name))).toEqual([]);
});

test("a slow test of mocha's does not start a run of node:test", () => {
  const slow = output('mocha/fail').replace('✔ adds', '✔ adds (52ms)');
  expect(numbers(readCounts(slow + output('node-test/spec-pass')))).toBe('mocha, node:test 6 1 4');
});

test('a TAP plan that is not met is a failure, and XML in a comment or CDATA is no test', () => {
  expect(readCounts('ok 1\n1..2').names.failed).toEqual(['2 planned, 1 reported']);
  const xml = `<testsuite><!-- <testcase name="a"/> --><testcase\n name='b &amp; c > d'><system-out><![CDATA[
    <failure/> it's <testcase name="e"/>]]></system-out></testcase></testsuite>`;
  expect(readCounts(xml)).toMatchObject({ passed: 1, failed: 0, names: { passed: ['b & c > d'] } });
});

test('any mixture of real lines gives whole numbers', () => {
  const lines = [...new Set(CASES.flatMap(([name]) => output(name).split(/(?<=\n)/)))];
  return holds(soup(...lines), (text) => {
    const { passed = 0, failed = 0, skipped = 0 } = readCounts(text) ?? {};
    expect([passed, failed, skipped].every((count) => Number.isInteger(count) && count >= 0)).toBe(true);
  });
});

test('an older jest, which puts no space in a time, names the same tests', () => {
  const timed = (time) => output('jest/verbose').replace(/([✓✕] .*?)(?: \(\d+ ms\))?$/gm, `$1 (${time})`);
  expect(readCounts(timed('3ms')).names).toEqual(readCounts(output('jest/verbose')).names);
});

test('uvu names a failed test with its suite', () => {
  expect(readCounts(output('uvu/fail')).names.failed).toEqual(['cart > rounds']);
});
