import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { errorsInOutput, parseStack } from '../../templates/node/harness/failure.mjs';
import { file } from '../support/files.js';
import { failuresIn, namesIn, sample, traceIn } from './support.js';

function outputOf(code) {
  const { stdout, stderr } = spawnSync(process.execPath, [file('app.cjs', code)], { encoding: 'utf8' });
  return stdout + stderr;
}

test.each([
  [
    'throw new AggregateError([new RangeError("a")], "two failed")',
    { type: 'AggregateError', message: 'two failed', member: { exception_type: 'RangeError' } },
  ],
  ['require("fs").readFile("/no/such", (error) => { throw error; })', { type: 'Error', code: 'ENOENT', crashed: true }],
  ['throw new Error("a", { cause: new TypeError("b") })', { causes: [{ exception_type: 'TypeError', message: 'b' }] }],
  ['throw Object.assign(new Error("no"), { status: 429 })', { status: 429 }],
  ['throw "plain"', { type: 'faultcase.Exit', message: "threw 'plain'" }],
  ['throw { code: 42 }', { type: 'faultcase.Exit', message: 'threw { code: 42 }' }],
  ['console.error("Error:", new TypeError("x"))', { type: 'TypeError', message: 'x', crashed: false }],
  ['console.error({ id: 1, err: new TypeError("x") })', { type: 'TypeError', message: 'x' }],
  ['console.error(new Error("denied\\nRequestId: 7"))', { type: 'Error', message: 'denied\nRequestId: 7' }],
  [
    'console.error(new Error("2 problems:\\nTypeError: age"))',
    { type: 'Error', message: '2 problems:\nTypeError: age' },
  ],
  [
    'console.error(new Error(JSON.stringify([{ message: "Required" }], null, 2)))',
    { message: '[\n  {\n    "message": "Required"\n  }\n]' },
  ],
  [
    'console.error(new Error("400 " + JSON.stringify({ stack: new Error("theirs").stack })))',
    { message: expect.stringMatching(/^400 \{"stack"/) },
  ],
  [
    'class CardDeclined extends Error { name = "CardDeclined" }; CardDeclined.prototype.name = "CardDeclined"; console.error("Error: retrying"); console.error("pay:", new CardDeclined("no funds"))',
    { type: 'CardDeclined', message: 'no funds' },
  ],
])('reads what Node prints for %s', (code, expected) => {
  expect(traceIn(outputOf(code))).toMatchObject(expected);
});

test.each(['console.trace("here")', 'process.emitWarning("Error: careful")'])('%s is no failure', (code) => {
  expect(failuresIn(outputOf(code))).toEqual([]);
});

test.each([
  'throw new TypeError("one\\ntwo")',
  'new URL("nope")',
  'class Cart { get total() { return [1].map(function line(x) { return x.y.z; }); } constructor() { this.total; } }; new Cart()',
])('agrees with the harness on %s', (code) => {
  const output = outputOf(code);
  const [trace, { name, message, stack }] = [traceIn(output), errorsInOutput(output).at(-1)];
  expect([trace.type, trace.message, namesIn(trace)]).toEqual([
    name,
    message,
    parseStack(stack)
      .map((frame) => frame.name)
      .reverse(),
  ]);
});

test.each([
  ['TypeError: x is not a function', 'x is not a function'],
  ["[Error: ENOENT: no such file, open 'a'] {", "ENOENT: no such file, open 'a'"],
  ['sync failed: TypeError: x is bad', 'x is bad'],
  ['2026-12-25T08:53:19Z ERROR [sync] TypeError: x is bad', 'x is bad'],
])('%s is an error with no stack', (line, message) => {
  expect(traceIn(`${line}\n`)).toMatchObject({ message, frames: [], line: 1 });
});

test.each([
  '  ✓ throws TypeError: when the id is missing',
  'ok 3 - Error: prefix is kept',
  'We get a TypeError: it is not the one from last week.',
  'GET /search?q=TypeError: 200',
  '2026-12-25T08:53:19Z INFO last run: Error: none since Monday',
  'Error: null',
  '    at load (/srv/app/x.js:1:1)',
])('%s is no failure', (line) => {
  expect(failuresIn(`${line}\n`)).toEqual([]);
});

test("an assertion's caret is not a crash's", () => {
  expect(traceIn(sample('node-test-spec'))).toMatchObject({ code: 'ERR_ASSERTION', crashed: false, line: 3 });
});

test('a line of another writer between two frames loses no frame', () => {
  const text = sample('node-esm-async');
  expect(namesIn(traceIn(text.replace('    at async Promise', 'GET /health 200\n$&')))).toEqual(namesIn(traceIn(text)));
});

test("Node 14's source-mapped place replaces the built one", () => {
  expect(traceIn('Error: no\n    at load (/a/dist/x.js:9:1)\n        -> /a/src/x.ts:2:1\n').frames).toEqual([
    { path: '/a/src/x.ts', name: 'load', line: 2, column: 1 },
  ]);
});
