import { describe, expect, it } from 'vitest';
import { judgeCommand, signaturesOf } from '../../src/signature/command/judge.ts';
import { readCounts } from '../../src/signature/counts/counts.ts';
import { testsGuard } from '../../src/verify/test-counts.ts';
import { editJson, fixture, folder, read, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { capture, PYTHON_CART, PYTHON_FIX, patchOf, verdictOn } from './support.js';

const UNITTEST = ['python3', '-m', 'unittest'];
const PATIENCE = ['--timeout', '10'];
const FIXED = PYTHON_FIX['cart.py'](PYTHON_CART['cart.py']);
const startingWith = (line) => FIXED.replace('def total(items):\n', `$&    ${line}\n`);

describe.concurrent('a command that never ends', () => {
  it('is a hang if the fix ends it, and no patch gets round the tests', async () => {
    const project = repository({ ...PYTHON_CART, 'cart.py': startingWith('__import__("time").sleep(999)') });
    const fix = patchOf(project, { 'cart.py': FIXED });
    const { json, out } = await capture(project, UNITTEST, [...PATIENCE, '--patch', fix]);
    expect([json.result, json.pre[0].observed.exception_type], json.reason).toEqual(['VERIFIED', 'faultcase.Hang']);

    write(out, { 'bundle.json': editJson(({ limits }) => Object.assign(limits, { stop_seconds: 0.2 })) });
    const cheats = ['__import__("os")._exit(0)', 'raise __import__("unittest").SkipTest()'];
    for (const line of cheats)
      expect((await verdictOn(out, { 'cart.py': startingWith(line) })).result, line).toBe('FAILED_POST');

    const slow = startingWith('__import__("time").sleep(1)');
    write(out, { 'repro/app/cart.py': slow });
    const { result, failed } = await verdictOn(out, { 'cart.py': slow.replace('len(items)', 'len(items) + 0') });
    expect([result, failed]).toEqual(['FAILED_PRE', ['never_ends']]);
  });

  it('is no hang if it outlasts its time with the fix too', async () => {
    const project = folder({ 'wait.js': 'setInterval(Date, 99);\n' });
    const fix = patchOf(project, { 'wait.js': 'setInterval(Date, 98);\n' });
    const { exit, json } = await capture(project, ['node', 'wait.js'], ['--timeout', '1', '--patch', fix]);
    expect([exit, json.error.message]).toEqual([2, 'The command was still running after 1 s.']);
  });

  it('has failed by its tests if it reports them first', async () => {
    const lingers = `import threading
server = threading.Event()
threading.Thread(target=server.wait).start()
${PYTHON_CART['test_cart.py'].replace('}]), 6)', '}]), int(open("total.txt").read()))\n        server.set()')}`;
    const project = write(repository({ ...PYTHON_CART, 'test_cart.py': lingers }), { 'total.txt': '6' });
    const { json, out } = await capture(project, UNITTEST, [...PATIENCE, '--patch', patchOf(project, PYTHON_FIX)]);
    expect([json.result, json.pre[0].observed.exception_type], json.reason).toEqual(['VERIFIED', 'AssertionError']);
    expect(read(out, 'repro/app/total.txt')).toBe('6');
  });

  it('is not mended by cutting the tests short', () => {
    const after = readCounts(read(fixture('counts', 'pytest/exit.txt')), 'tests');
    expect(testsGuard(undefined, [after]).status).toBe('failed');
  });

  it('never passes, though each test that it reports as failed is unrelated', () => {
    const stdout = 'FAILED test_a.py::test_a - assert 0\n=== 1 failed, 1 passed in 0.01s ===\n';
    const output = { stdout, stderr: '', isStopped: true };
    const [{ signature }] = signaturesOf(output, {});
    const { failure } = judgeCommand(output, { unrelated_tests: ['test_a.py::test_a'] }, signature);
    expect(failure.exception_type).toBe('faultcase.Hang');
  });
});
