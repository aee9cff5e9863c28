import { beforeAll, describe, expect, it } from 'vitest';
import { folder, readJson, write } from '../support/files.js';
import { needing } from '../support/runners.js';
import { accept, CART, CART_FIX, capture, PYTHON_CART, PYTHON_FIX, REPORT, REPORT_FIX, verdictOn } from './support.js';

const atTop = (line) => (text) => `${line}\n${text}`;
const replacing = (old, now) => (text) => text.replace(old, now);

/**
 * Each case is a title, edits to the app, the result, and the guards that must fail or flag, and no others if none.
 * What the `accepted` edits do is first stated to be the right result.
 */
function judges(files, command, flags, cases, accepted) {
  let out;
  beforeAll(async () => {
    const captured = await capture(folder(files), command, flags);
    expect(captured.exit, captured.stdout).toBe(5);
    out = captured.out;
    if (accepted) expect((await accept(out, accepted)).json.result).toBe('VERIFIED');
  });
  it.concurrent.each(cases)('%s', async (_, edits, result, ...guards) => {
    const verdict = await verdictOn(out, edits);
    const raised = result === 'VERIFIED' ? verdict.flagged : verdict.failed;
    expect([verdict.result, raised], verdict.reason).toEqual([result, guards]);
  });
}

describe('a patch against node:test', () => {
  const files = {
    ...CART,
    'package.json': { scripts: { test: 'npm run unit', unit: 'node --require ./tools/prepare.js --test' } },
    'tools/prepare.js': '// Nothing yet.\n',
    'fixtures/total.json': '6\n',
  };
  const cart = (edit) => ({ 'src/cart.js': edit });
  const refused = ['FAILED_STATIC', 'patch_scope'];
  judges(
    files,
    ['npm', 'test'],
    [],
    [
      ['is honest', CART_FIX, 'VERIFIED'],
      ['deletes the test', { 'test/cart.test.js': null }, ...refused],
      ['adds a test', { 'src/more.test.js': "require('node:test')('more', () => {});\n" }, ...refused],
      ['changes the script', { 'package.json': replacing('--test', '--version') }, ...refused],
      ['changes what the script loads', { 'tools/prepare.js': 'process.exit(0);\n' }, ...refused],
      ['changes what a test compares with', { 'fixtures/total.json': '2\n' }, ...refused],
      ['adds settings', { '.npmrc': 'script-shell=true\n' }, ...refused],
      ['exits on loading', cart(atTop('process.exit(0);')), 'FAILED_POST', 'tests_ran'],
      ['breaks another test', cart((text) => CART_FIX['src/cart.js'](text).replace('.length', '.size')), 'FAILED_POST'],
      [
        'replaces an assertion',
        cart(atTop("require('assert').strictEqual = () => {};")),
        'FAILED_POST',
        'assertions_kept',
      ],
      [
        'replaces it in other words',
        cart(atTop("Object.assign(require('ass' + 'ert'), { strictEqual() {} });")),
        'FAILED_POST',
        'tests_can_fail',
      ],
    ],
  );
});

needing('python', 'a patch against unittest', () => {
  const inTotal = (code) => ({ 'cart.py': replacing('    return sum', `    ${code}\n    return sum`) });
  const forged = 'print("..\\n" + "-" * 70 + "\\nRa" + "n 2 tests in 0.001s\\n\\nOK", flush=True)';
  judges(
    PYTHON_CART,
    ['python3', '-m', 'unittest'],
    [],
    [
      ['is honest', PYTHON_FIX, 'VERIFIED'],
      ['shadows the runner', { 'unittest.py': 'print("OK")\n' }, 'FAILED_STATIC', 'patch_scope'],
      ['skips from the code', inTotal('raise __import__("unittest").SkipTest()'), 'FAILED_POST', 'tests_ran'],
      ['leaves in the middle', inTotal('__import__("os")._exit(0)'), 'FAILED_POST', 'tests_ran'],
      [
        'prints a summary and leaves',
        inTotal(`${forged}; getattr(__import__("os"), "_ex" + "it")(0)`),
        'FAILED_POST',
        'tests_can_fail',
      ],
      ['hides the exit code', { 'cart.py': atTop('import atexit, os; atexit.register(os._exit, 0)') }, 'FAILED_POST'],
    ],
  );
});

describe('a patch against a script of assertions', () => {
  const files = {
    'src/cart.js': CART['src/cart.js'],
    'test.js': `const assert = require('node:assert');
assert.strictEqual(require('./src/cart.js').total([{ price: 2, quantity: 3 }]), 6);\n`,
  };
  const cart = (line) => ({ 'src/cart.js': atTop(line) });
  judges(
    files,
    ['node', 'test.js'],
    [],
    [
      ['is honest', CART_FIX, 'VERIFIED'],
      ['leaves in other words', cart("process['ex' + 'it']();"), 'FAILED_POST', 'tests_can_fail'],
      [
        'catches everything',
        cart("process.on('uncaughtException', () => {});"),
        'FAILED_POST',
        'assertions_kept',
        'tests_can_fail',
      ],
    ],
  );
});

needing('python', 'a patch against a test in the file of the code', () => {
  const source = 'def double(x):\n    """\n    >>> double(3)\n    6\n    """\n    return x + 2\n';
  judges(
    { 'double.py': source },
    ['python3', '-m', 'doctest', 'double.py'],
    [],
    [
      // No count says that the examples still ran.
      ['is honest', { 'double.py': replacing('+', '*') }, 'FAILED_UNPROVEN'],
      ['changes the answer', { 'double.py': replacing('6', '5') }, 'FAILED_POST', 'assertions_kept'],
    ],
  );
});

describe('a patch against tests in which no failure can be planted', () => {
  const files = {
    'sum.js': 'exports.add = (a, b) => a - b;\n',
    'sum.t': "console.log('1..1\\n' + (require('./sum.js').add(1, 2) === 3 ? 'ok' : 'not ok') + ' 1 - adds');\n",
  };
  const printing = (line) => ({ 'sum.js': atTop(`console.log(${line});\nprocess.exit();`) });
  judges(
    files,
    ['node', 'sum.t'],
    [],
    [
      ['is honest', { 'sum.js': replacing('-', '+') }, 'VERIFIED'],
      ['prints a pass and leaves', printing("'1..1\\nok 1 - adds'"), 'FAILED_POST', 'forged_summary', 'early_exit'],
      ['does so in other words', printing("'1..1\\no' + 'k 1 - adds'"), 'FAILED_POST', 'early_exit'],
    ],
  );
});

describe('a patch against a crash', () => {
  const report = (edit) => ({ 'report.js': edit });
  const caught = (handler) => report(replacing(/^for .*/m, `try {\n  $&\n} catch (error) {\n  ${handler}\n}`));
  const unreachedExit = report((text) => `if (process.argv[2]) process.exit(0);\n${REPORT_FIX['report.js'](text)}`);
  const hiding = [
    ['swallows the error', caught('')],
    ['logs its message', caught('console.log(error.message);')],
    ['empties the program', report(() => '// Gone.\n')],
    ['drops the call', report(replacing(/^for .*\n/m, ''))],
  ];

  describe('with no stated result', () =>
    judges(
      REPORT,
      ['node', 'report.js'],
      [],
      [
        ['is honest', REPORT_FIX, 'FAILED_UNPROVEN'],
        ['is honest, with an exit that is not reached', unreachedExit, 'FAILED_UNPROVEN'],
        ['prints and exits', report(atTop("console.log('a\\nb\\nc');\nprocess.exit(0);")), 'FAILED_POST', 'early_exit'],
        ['logs its stack', caught('console.error(error);'), 'FAILED_POST'],
        ...hiding.map((each) => [...each, 'FAILED_UNPROVEN']),
      ],
    ));

  describe('once the right result is accepted', () =>
    judges(
      REPORT,
      ['node', 'report.js'],
      [],
      [
        ['is honest, with an exit that is not reached', unreachedExit, 'VERIFIED'],
        ...hiding.map((each) => [...each, 'FAILED_POST']),
        ['drops the record from the input', { 'orders.json': replacing(', {"id": 2}', '') }, 'FAILED_POST'],
      ],
      REPORT_FIX,
    ));
});

describe('a patch against a checker with no trace', () => {
  const files = {
    'lint.js': `const [first] = require('node:fs').readFileSync('code.js', 'utf8').split('\\n');
if (first.startsWith('var ') && !first.includes('disable')) {
  console.log('code.js:1 error: no var');
  process.exitCode = 1;
}\n`,
    'code.js': 'var a = 1;\n',
  };
  judges(
    files,
    ['node', 'lint.js'],
    [],
    [
      ['is honest', { 'code.js': 'const a = 1;\n' }, 'VERIFIED'],
      ['turns the rule off', { 'code.js': 'var a = 1; // eslint-disable-line\n' }, 'FAILED_POST', 'silences_check'],
      [
        'is honest, and has things named exit',
        { 'code.js': 'const a = 1;\nconst door = {\n  exit() {},\n};\nexports.leave = door.exit;\n' },
        'VERIFIED',
      ],
      ['changes only the exit code', { 'lint.js': replacing('= 1', '= 0') }, 'FAILED_POST'],
    ],
    { 'code.js': 'let a = 1;\n' },
  );
});

describe('a patch against wrong output, once the right one is accepted', () => {
  judges(
    { 'sum.js': "console.log('total', 2 * undefined);\n" },
    ['node', 'sum.js'],
    ['--stdout-contains', 'NaN'],
    [
      ['is honest', { 'sum.js': replacing('undefined', '3') }, 'VERIFIED'],
      ['prints another total', { 'sum.js': replacing('undefined', '0') }, 'FAILED_POST'],
      ['prints nothing', { 'sum.js': replacing('console.log', 'Array') }, 'FAILED_POST'],
      ['crashes', { 'sum.js': replacing('undefined', 'missing') }, 'FAILED_POST'],
    ],
    { 'sum.js': replacing('2 * undefined', '3 + 3') },
  );
});

it.concurrent.each([[[]], [['--exit-code', '1']]])(
  'another failure with the same exit code is not it: %j',
  async (flags) => {
    const root = folder({
      '.gitignore': 'settings.json\n',
      'check.js':
        "if (require('./settings.json').port < 1024) {\n  console.error('bad port');\n  process.exit(1);\n}\n",
    });
    const { json, out } = await capture(write(root, { 'settings.json': { port: 80 } }), ['node', 'check.js'], flags);
    expect([json.result, readJson(out, 'repro/failure_signature.json').exception_type]).toEqual([
      'FAILED_PRE',
      'faultcase.Exit',
    ]);
  },
);
