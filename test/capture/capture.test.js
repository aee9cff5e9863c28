import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { faultcase, run } from '../support/cli.js';
import { file, folder, read, readJson, write } from '../support/files.js';
import { gitIn, repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';
import {
  accept,
  CART,
  CART_FIX,
  capture,
  contentsOf,
  PYTHON_CART,
  PYTHON_FIX,
  patchOf,
  REPORT,
  REPORT_FIX,
} from './support.js';

const appOf = (out) => Object.keys(contentsOf(join(out, 'repro/app'))).sort();
const fixing = (root, edits) => ['--patch', patchOf(root, edits)];

describe.concurrent('a Node project', () => {
  it('verifies the fix of a failing test, and leaves the tree and git as they were', async () => {
    const root = repository({ ...CART, '.gitignore': '*.log\n' });
    write(root, { 'debug.log': 'old', 'notes.txt': 'untracked', 'staged.txt': 'staged' });
    gitIn(root, 'add', 'staged.txt');
    const before = contentsOf(root);
    const command = ['sh', '-c', 'echo new > debug.log; rm notes.txt; git add -A; npm test'];
    const { exit, json, out } = await capture(root, command, fixing(root, CART_FIX));
    expect(json).toMatchObject({ result: 'VERIFIED', oracle: 'asserted', patch_target: 'customer_code' });
    expect(exit).toBe(0);
    expect([json.pre[0].tests, json.post[0].tests]).toEqual([
      { passed: 1, failed: 1, skipped: 0, failing: ['totals'] },
      { passed: 2, failed: 0, skipped: 0 },
    ]);
    expect(contentsOf(root)).toEqual(before);
    expect(appOf(out)).toEqual([...Object.keys(CART), '.gitignore', 'notes.txt', 'staged.txt'].sort());
    expect(readJson(out, 'bundle.json').protected).toEqual(['repro/app/package.json', 'repro/app/test/']);
    expect(Object.values(contentsOf(out)).filter((text) => text.includes(root))).toEqual([]);
  });

  it('reproduces a crash outside git, replays it, and takes a fix later', async () => {
    const root = folder(REPORT);
    const { exit, out } = await capture(root, ['node', 'report.js']);
    expect(exit).toBe(5);
    const signature = readJson(out, 'repro/failure_signature.json');
    expect([signature.exception_type, signature.top_frames.at(-1)]).toEqual(['TypeError', ['app/report', 'describe']]);
    const replayed = await faultcase(['replay', out, '--runner', LOCAL, '--json']);
    expect([replayed.exit, replayed.json.run.stdout]).toEqual([0, 'Orders\n1: A\n']);
    const fixed = await run(['-o', out, '--resume', '--runner', LOCAL, '--runs', '1', ...fixing(root, REPORT_FIX)]);
    expect(fixed).toMatchObject({ exit: 1, json: { result: 'FAILED_UNPROVEN', oracle: 'no_failure' } });
    expect((await accept(out)).json).toMatchObject({ result: 'VERIFIED', oracle: 'asserted' });
  });

  it('exits 0 with --repro-only', async () => {
    const { exit, json } = await capture(folder(REPORT), ['node', 'report.js'], ['--repro-only']);
    expect([exit, json.result]).toEqual([0, 'VERIFIED_REPRO_ONLY']);
  });

  it.each([
    [['--expect-json'], 'stdout is not valid JSON', 'VERIFIED'],
    [['--expect-contains', '"total":6'], 'stdout lacks "\\"total\\":6"', 'VERIFIED'],
    // This one says what is wrong, and not what is right.
    [['--stdout-regex', 'total.*NaN'], 'stdout matches /total.*NaN/', 'FAILED_UNPROVEN'],
  ])('takes wrong output for a failure, by %j', async (flags, message, result) => {
    const root = folder({ 'sum.js': "const item = { n: 6 };\nconsole.log('{\"total\":' + item.m * 1 + '}');\n" });
    const fix = fixing(root, { 'sum.js': (text) => text.replace('item.m', 'item.n') });
    const { json } = await capture(root, ['node', 'sum.js'], [...flags, ...fix]);
    expect([json.result, json.pre[0].observed.message]).toEqual([result, message]);
  });

  it('keeps links, modes and odd names, and obeys --include and --exclude', async () => {
    const root = repository({
      '.gitignore': 'built/\n',
      'data/orders ü.json': REPORT['orders.json'],
      'report.js': `#!/usr/bin/env node\nrequire('./built/banner.js');\n${REPORT['report.js']}`,
      'video/big.bin': 'x',
    });
    write(root, { 'built/banner.js': '' });
    chmodSync(join(root, 'report.js'), 0o755);
    symlinkSync('data/orders ü.json', join(root, 'orders.json'));
    symlinkSync(file('outside.txt', 'not of the project'), join(root, 'outside.txt'));
    const { exit, out, stderr } = await capture(root, ['./report.js'], ['--include', 'built', '--exclude', '*.bin']);
    expect(exit).toBe(5);
    expect(appOf(out)).toEqual(['.gitignore', 'built/banner.js', 'data/orders ü.json', 'report.js']);
    expect(stderr).toContain('outside.txt is left out: it is a link to something outside the project.');
  });

  it('does not call it reproduced when the bundle fails for want of an ignored file', async () => {
    const root = write(repository({ '.gitignore': '*.json\n', 'report.js': REPORT['report.js'] }), REPORT);
    const { exit, json } = await capture(root, ['node', 'report.js']);
    expect([exit, json.result]).toEqual([1, 'FAILED_PRE']);
  });

  it('runs in a workspace of a monorepo, with a sibling and a locked package', async () => {
    const root = repository({
      '.gitignore': 'node_modules\n',
      'package.json': { private: true, workspaces: ['packages/*'] },
      'packages/time/package.json': { name: '@shop/time', version: '1.0.0', dependencies: { ms: '^2.1.1' } },
      'packages/time/index.js': "exports.seconds = (text) => require('ms')(text);\n",
      'packages/web/package.json': {
        name: 'web',
        dependencies: { '@shop/time': '*' },
        scripts: { test: 'node --test' },
      },
      'packages/web/web.test.js': `require('node:test')('waits', () => {
  require('node:assert').equal(require('@shop/time').seconds('2s'), 2);
});\n`,
    });
    await execa('npm', ['install', '--no-save', 'ms@2.1.2'], { cwd: root });
    const fix = fixing(root, { 'packages/time/index.js': (text) => text.replace('(text);', '(text) / 1000;') });
    const { json, out } = await capture(join(root, 'packages/web'), ['npm', 'test'], fix);
    expect(json.result).toBe('VERIFIED');
    expect(readJson(out, 'repro/package-lock.json').packages['node_modules/ms'].version).toBe('2.1.2');
  });

  it('turns a change of version in package.json into a pin', async () => {
    const root = folder({
      'package.json': { dependencies: { ms: '2.0.0' } },
      'weeks.js': "console.log(require('ms')('1w').toFixed());\n",
    });
    await execa('npm', ['install'], { cwd: root });
    const fix = fixing(root, { 'package.json': (text) => text.replace('2.0.0', '2.1.3') });
    const { json } = await capture(root, ['node', 'weeks.js'], ['--expect-contains', '604800000', ...fix]);
    expect(json).toMatchObject({ result: 'VERIFIED', patch_target: 'dependency_pin' });
  });

  it('keeps the reproduction when the patch changes a test', async () => {
    const root = folder(CART);
    const cheat = fixing(root, { 'test/cart.test.js': (text) => text.replace("test('totals", "test.skip('totals") });
    const { exit, json, out } = await capture(root, ['npm', 'test'], cheat);
    expect([exit, json.outcome]).toEqual([1, 'rejected']);
    expect(json.static_problems[0]).toContain('cart.test.js: it is a part of the tests');
    expect([existsSync(join(out, 'bundle.json')), existsSync(join(out, 'fix/candidate.patch'))]).toEqual([true, false]);
  });
});

describe.concurrent('what cannot be captured', () => {
  it.each([
    [['node', '-e', '0'], [], 'The command exited 0, and its output shows no failure.'],
    [['node', 'report.js'], ['--exit-code', '3'], 'it is not true that it exited with code 3'],
  ])('%j %j is exit 3', async (command, flags, why) => {
    const { exit, out } = await capture(folder(REPORT), command, flags);
    expect(exit).toBe(3);
    expect(readJson(out, 'missing_info.json').missing[0].why).toContain(why);
  });

  it.each([
    [[], [], 'No command was given.'],
    [['no-such-program'], [], 'no-such-program could not be started: it was not found.'],
    [['sh', '-c', 'echo "jest: not found" >&2; exit 127'], [], 'The command did not get to start: jest: not found'],
    [['node', '-e', 'setInterval(Date, 99)'], ['--timeout', '1'], 'The command was still running after 1 s.'],
    [['node', 'report.js'], ['--env', 'NOT_SET_HERE'], '--env NOT_SET_HERE is not set.'],
    [['node', 'report.js'], ['--include', 'nothing/*'], '--include nothing/* matches no file.'],
    [['node', 'report.js'], ['--stdout-regex', '(?=x)'], '--stdout-regex (?=x) is not a valid pattern.'],
    [['node', 'report.js'], ['--exit-code', '256'], '--exit-code is "256"; expected a whole number from 0 to 255.'],
    [['node', 'report.js'], ['--pick', '9'], '--pick is 9, and the output shows 2 failures.'],
    [['node', 'report.js'], ['--fix-from', 'HEAD'], '--fix-from needs a git repository.'],
  ])('%j %j is a usage error', async (command, flags, message) => {
    const { exit, json, out } = await capture(folder(REPORT), command, flags);
    expect([exit, json.error.kind, json.error.message, existsSync(out)]).toEqual([2, 'usage', message, false]);
  });

  it.each(['.', '..', 'src'])('--force does not replace %s, which holds the project', async (out) => {
    const root = join(folder(), 'project');
    const before = contentsOf(write(root, CART));
    const { exit } = await capture(root, ['npm', 'test'], ['-o', out, '--force']);
    expect([exit, contentsOf(root)]).toEqual([2, before]);
  });
});

needing('python', 'a Python project', () => {
  it.concurrent('verifies the fix of a unittest', async () => {
    const root = repository(PYTHON_CART);
    const before = contentsOf(root);
    const { json } = await capture(root, ['python3', '-m', 'unittest'], fixing(root, PYTHON_FIX));
    expect([json.result, json.post[0].tests.passed, contentsOf(root)]).toEqual(['VERIFIED', 2, before]);
  });

  it.concurrent('takes a corrected copy of a script that crashes', async () => {
    const script = 'def mean(values):\n    return sum(values) / len(values)\n\n\nprint(mean([]))\n';
    const fix = file('mean.py', script.replace('len(values)', 'max(len(values), 1)'));
    const flags = ['--expect-contains', '0.0', '--patch', fix];
    const { json } = await capture(folder({ 'mean.py': script }), ['python3', 'mean.py'], flags);
    expect([json.result, json.pre[0].observed.exception_type]).toEqual(['VERIFIED', 'ZeroDivisionError']);
  });

  // The installed pytest is packed, so no index is asked.
  if (spawnSync('python3', ['-c', 'import pytest']).status === 0) {
    it.concurrent('verifies the fix of a pytest test in a src layout', async () => {
      const root = repository({
        'pyproject.toml': '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
        'src/cart.py': PYTHON_CART['cart.py'],
        'tests/test_cart.py': `from cart import total\n\n\ndef test_totals():\n    assert total([{"price": 2, "quantity": 3}]) == 6\n`,
      });
      const fix = fixing(root, { 'src/cart.py': PYTHON_FIX['cart.py'] });
      const { json } = await capture(root, ['python3', '-m', 'pytest', '-q'], ['--offline', ...fix]);
      expect(json).toMatchObject({ result: 'VERIFIED', post: [{ tests: { passed: 1 } }] });
    });
  }
});

needing('docker', 'on an engine', () => {
  const on = ['--runner', 'docker', '--runs', '1'];

  it('serves another language through --base-image and --setup', async () => {
    const source = 'my $count = 0;\nprint 6 / $count, "\\n";\n';
    const root = folder({ '.gitignore': 'total.pl\n', 'total.pl.in': source, 'total.pl': source });
    const fix = fixing(root, { 'total.pl.in': (text) => text.replace('= 0', '= 2') });
    const flags = [
      '--base-image',
      'node:20-slim',
      '--setup',
      'cp total.pl.in total.pl',
      '--expect-contains',
      '3',
      ...fix,
    ];
    const { json, out } = await capture(root, ['perl', 'total.pl'], flags, { on });
    expect([json.result, readJson(out, 'bundle.json').language]).toEqual(['VERIFIED', 'other']);
    expect(read(out, 'input/output.log')).toContain('Illegal division by zero');
    expect(appOf(out)).toEqual(['.gitignore', 'total.pl.in']);
  });
});
