import { expect, test } from 'vitest';
import { fixture, read } from '../support/files.js';
import { failuresIn, namesIn, sample } from './support.js';

function summary(text) {
  const [{ language, trace }] = failuresIn(text);
  const own = trace.frames.filter((frame) => language.ownerOf(frame).kind === 'app');
  return [trace.type, trace.message, own.at(-1)?.name, ...trace.causes.map((cause) => cause.exception_type)];
}

test.each([
  ['go-goroutine', 'panic', 'one\ntwo', 'main'],
  ['go-deadlock', 'fatal error', 'all goroutines are asleep - deadlock!', 'wait'],
  ['go-second-panic', 'panic', 'second', 'main', 'panic'],
  ['go-sigquit', 'faultcase.Hang', '', 'main'],
  ['java-multiline', 'J$Declined', 'one\ntwo: x', '<init>', 'java.lang.Error'],
  ['java-logged', 'java.lang.ArrayIndexOutOfBoundsException', 'Index 1 out of bounds for length 0', 'main'],
  ['java-deadlock', 'faultcase.Hang', '', 'lock'],
  ['php-closure', 'App\\Bad', 'no total in cart\nsecond', '<anonymous>', 'RuntimeException'],
  ['php-memory', 'Fatal error', expect.stringMatching(/^Allowed memory size/), '<anonymous>'],
  ['python-segfault', 'Fatal Python error', 'Segmentation fault', 'segv'],
  ['pytest-three', 'RuntimeError', 'cannot parse\nmore', 'parse', 'json.decoder.JSONDecodeError'],
  ['pytest-short', 'RuntimeError', 'cannot parse\nmore', 'parse', 'json.decoder.JSONDecodeError'],
  ['pytest-line', 'RuntimeError', 'cannot parse', undefined],
  ['ruby-cause', 'Shop::Bad', 'no total\nsecond', 'total', 'JSON::ParserError'],
  ['ruby-logger', 'Shop::Bad', 'no total\nsecond', 'total'],
  ['rust-thread', 'panic', 'in thread', '<anonymous>'],
  ['rust-trait', 'panic', 'assertion `left == right` failed: sums differ\n  left: 1\n right: 2', 'run'],
  ['rust-returned', 'Error', expect.stringMatching(/^Os \{ code: 2/), undefined],
  ['go-recovered', 'panic', 'no carrier: zone 4', 'ship'],
  ['go-slog-stack', 'panic', 'no carrier for zone 4', 'ship'],
  ['php-html', 'RuntimeException', 'view "cart" not found', 'render'],
  [
    'python-rich',
    'RuntimeError',
    expect.stringMatching(/^the price .* and so the import of the feed was given up$/),
    'to_cents',
    'ValueError',
  ],
  ['python-structlog-dict', 'ValueError', "invalid literal for int() with base 10: '1,20'", 'to_cents'],
  ['python-richhandler', 'ValueError', "invalid literal for int() with base 10: '1,20'", 'to_cents'],
  ['python-repr-list', 'ValueError', "invalid literal for int() with base 10: '1,20'", 'to_cents'],
  ['ruby-json', 'NoMethodError', "undefined method 'size' for nil", 'total'],
  ['node-worker', 'TypeError', "Cannot read properties of undefined (reading 'b')", 'pick'],
  ['ruby-rake', 'IOError', 'closed stream', 'migrate_users'],
  ['node-mocha', 'AssertionError', 'Expected values to be strictly equal:\n\n11 !== 12', 'checkTotal'],
  ['node-test-two', 'TypeError', "it's bad\nsecond", 'load', 'Error'],
])('%s', (name, ...expected) => {
  expect(summary(read(fixture('runtime-output', `${name}.log`)))).toEqual(expected);
});

test.each([
  [
    'Rails',
    "NoMethodError (undefined method `x' for nil):\n\napp/models/cart.rb:3:in `total'\n",
    ['NoMethodError', "undefined method `x' for nil", 'total'],
  ],
  [
    'Monolog',
    '[2026-12-25 08:53:19] production.ERROR: no {"exception":"[object] (App\\\\Bad(code: 0): no at /srv/app/Cart.php:4)\n[stacktrace]\n#0 /srv/app/index.php(2): App\\\\Cart->total()\n#1 {main}\n"}\n',
    ['App\\Bad', 'no', 'total'],
  ],
  [
    'net/http',
    '2026/12/25 08:53:19 http: panic serving 10.0.0.1:5: boom\ngoroutine 7 [running]:\nmain.serve({0x1, 0x2})\n\t/srv/app/main.go:9 +0x1\n',
    ['panic', 'boom', 'serve'],
  ],
  [
    'go test',
    '--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 4\nFAIL\n',
    ['faultcase.CheckFailed', 'got 3, want 4', 'TestSum'],
  ],
  ['Rust before 1.73', "thread 'main' panicked at 'no way', src/main.rs:2:5\n", ['panic', 'no way', '<anonymous>']],
  [
    'anyhow',
    'Error: cannot start\n\nCaused by:\n    0: no config\n    1: not found\n',
    ['Error', 'cannot start', undefined, 'Error', 'Error'],
  ],
  [
    "Lambda's answer for Python",
    JSON.stringify({
      errorMessage: "'to'",
      errorType: 'KeyError',
      stackTrace: ['  File "/var/task/a.py", line 2, in handler\n    x()\n'],
    }),
    ['KeyError', "'to'", 'handler'],
  ],
  [
    "Lambda's indented answer",
    JSON.stringify(
      {
        errorMessage: "'to'",
        errorType: 'KeyError',
        stackTrace: ['  File "/var/task/a.py", line 2, in handler\n    x()\n'],
      },
      null,
      2,
    ),
    ['KeyError', "'to'", 'handler'],
  ],
  [
    'a full heap',
    'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory\n',
    ['faultcase.OutOfMemory', 'JavaScript heap out of memory', undefined],
  ],
  ["jest's plain error", '  ● loads\n\n    boom\n\n      at load (cart.js:2:9)\n', ['Error', 'boom', 'load']],
])('%s', (_, text, expected) => {
  expect(summary(text)).toEqual(expected);
});

test.each([
  ['python-pytest-long', 14, ['total_weight', 'parse_quantity']],
  ['node-cjs-typeerror', 3, ['checkout', 'total', 'map', '<anonymous>', 'lineTotal']],
  ['python-faulthandler-hang', 10, ['post_transfer', 'write_audit_row']],
])('%s is read without its first %i lines', (name, count, innermost) => {
  const [{ trace }] = failuresIn(sample(name).split('\n').slice(count).join('\n'));
  expect(namesIn(trace).slice(-innermost.length)).toEqual(innermost);
});
