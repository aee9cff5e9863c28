import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../src/investigate/prove/judge.ts';
import { Lines } from '../../src/investigate/prove/lines.ts';
import { readCounts } from '../../src/signature/counts/counts.ts';
import { faultcase, start } from '../support/cli.js';
import { fixture, folder, read } from '../support/files.js';
import { eventually, processesWith } from '../support/processes.js';
import { holds, soup } from '../support/property.js';
import { NODE_TEST, prove, script, tests } from './support.js';

const project = () => folder({ 'a.test.js': tests({ adds: '', removes: '', merges: 't.skip()' }) });

test('proves tests that ran, with their output on stderr', async () => {
  const { exit, json, stderr } = await prove(project(), ['--min', '2']);
  expect([exit, stderr]).toEqual([0, expect.stringContaining('removes')]);
  expect(json).toEqual({
    ...{ proven: true, reason: '2 tests ran and passed.', command: NODE_TEST, kind: 'tests', min: 2, exit_code: 0 },
    ...{ tool: 'node:test', executed: 2, passed: 2, failed: 0, skipped: 1, failures: [], unloaded: [] },
  });
});

test('prints its verdict on a line of its own, after the output', async () => {
  expect(await faultcase(['prove', '--', ...script('process.stdout.write("7 passed")')])).toMatchObject({
    exit: 1,
    stdout: expect.stringMatching(/^7 passed\nNOT PROVEN {2}The command exited with 0, but its output has no count/),
  });
});

test.each([
  ['vitest/pass', { min: 3 }, 0, 'Only 2 tests ran, and --min is 3.'],
  ['vitest/pass', {}, 1, 'The command exited with 1.'],
  ['vitest/fail', {}, 1, 'exited with 1, and 1 test failed'],
  ['maven/failure-ignored', {}, 0, 'exited with 0, but 2 tests failed'],
  ['jest/load-error', {}, 0, 'test/broken.test.js could not be loaded'],
  ['pytest/all-skipped', {}, 0, 'no test that ran: 1 skipped'],
  ['go/cached', {}, 0, '-count=1'],
  ['go/plain', {}, 0, 'Add -v'],
  ['workspaces/turbo-cached', {}, 0, 'replayed from a cache'],
  ['workspaces/nx-cached', {}, 0, 'replayed from a cache'],
  ['vitest/unhandled', {}, 0, 'exited with 0, but an error was not handled'],
  ['mocha/pass', { command: ['npx', 'mocha', 'test', '--dry-run'] }, 0, 'mocha runs no test'],
  ['ruff/pass', { kind: 'lint' }, 0, 'Add --verbose'],
  ['eslint/silent', { kind: 'lint' }, 0, '--format json'],
  ['tsc/v7-silent', { kind: 'types' }, 0, '--extendedDiagnostics'],
  ['tsc/v7-silent', { command: ['npx', 'tsc'] }, 0, 'add --kind types'],
  ['tsc/v7-no-check', { kind: 'types', command: ['tsc', '--noCheck'] }, 0, 'checks no types'],
])('%s with %j and exit %d is not proven', (name, given, exit, words) => {
  const demand = { command: ['npm', 'test'], kind: 'tests', min: 1, results: [], ...given };
  const counts = readCounts(read(fixture('counts', `${name}.txt`)), demand.kind);
  const { proven, reason, hint } = judge(demand, { exit, counts, others: [] });
  expect([proven, `${reason} ${hint}`]).toEqual([false, expect.stringContaining(words)]);
});

test('a linter does not stand in for tests', async () => {
  const command = script(`console.log(${JSON.stringify(read(fixture('counts', 'biome/pass.txt')))})`);
  expect((await prove(folder(), [], command)).json).toMatchObject({
    proven: false,
    hint: 'For this tool, add --kind lint.',
  });
  expect((await prove(folder(), ['--kind', 'lint'], command)).json).toMatchObject({ proven: true, executed: 2 });
});

test.concurrent.each([
  [['cat', 'logs/old.log']],
  [['tail', '-n', '12', 'logs/old.log']],
  [['sh', '-c', 'node --test >/dev/null; cat logs/*.log']],
  [['sh', 'check.sh']],
  [['npm', '-s', 'test']],
  [script("process.stdout.write(require('fs').readFileSync('logs/old.log'))")],
])('%j only prints an old log', async (command) => {
  const cwd = folder({
    'logs/old.log': read(fixture('counts', 'node-test/tap-pass.txt')),
    'check.sh': 'cd logs && cat old.log',
    'package.json': { scripts: { test: 'sh check.sh' } },
  });
  expect(await prove(cwd, [], command)).toMatchObject({
    exit: 1,
    json: { reason: 'The output repeats logs/old.log, which was there before this run.' },
  });
});

test('a log that the run itself writes is no old one, even with the same text', async () => {
  const cwd = folder({ 'tap.sh': 'echo TAP version 13; echo 1..1; echo ok 1 - adds' });
  for (const _ of ['first', 'again'])
    expect((await prove(cwd, [], ['sh', '-c', 'sh tap.sh > run.log; cat run.log'])).exit).toBe(0);
});

test('--results counts only a report that this run wrote', async () => {
  const cwd = folder({
    'a.test.js': tests({ adds: '' }),
    'reports/old.xml': read(fixture('counts', 'maven/junit.txt')),
  });
  const writing = [...NODE_TEST, '--test-reporter=junit', '--test-reporter-destination=reports/new.xml'];
  expect((await prove(cwd, ['--results', 'reports'], writing)).json).toMatchObject({ proven: true, executed: 1 });
  expect((await prove(cwd, ['--results', 'reports'])).json.reason).toBe(
    'The command wrote no complete report to reports.',
  );
});

test.concurrent.each([
  ['workspaces/turbo-cached', 'replayed from a cache'],
  ['pytest/fail', 'its output shows a failure that no report has'],
  ['pytest/exit', 'pytest was stopped'],
])('--results does not take a passing report beside %s', async (name, words) => {
  const line = `cat "$0"; echo '<testsuite><testcase name="adds"/></testsuite>' > r.xml`;
  const { json } = await prove(folder(), ['--results', 'r.xml'], ['sh', '-c', line, fixture('counts', `${name}.txt`)]);
  expect([json.proven, `${json.reason} ${json.hint}`]).toEqual([false, expect.stringContaining(words)]);
});

test("sees a dry run in a package's script", async () => {
  const cwd = folder({
    'package.json': { scripts: { test: 'sh mocha --dry-run' } },
    mocha: `cat '${fixture('counts', 'mocha/pass.txt')}'`,
  });
  const { json } = await prove(cwd, [], ['npm', 'test', '--loglevel=notice']);
  expect(json.reason).toBe('With --dry-run, mocha runs no test.');
});

test.concurrent.each([
  ['mocha/pass', [], { '.mocharc.yml': 'dry-run: true' }, 'With dry-run in .mocharc.yml, mocha runs no test.'],
  ['mocha/pass', [], { '.mocharc.cjs': 'module.exports = { dryRun: true };' }, 'With dryRun in .mocharc.cjs'],
  ['mocha/pass', [], { '.mocharc.jsonc': '{ /* "dry-run": true */ }' }, 'ran and passed'],
  ['mocha/pass', ['--config', 'ci.yml'], { '.mocharc.yml': 'dry-run: true' }, 'ran and passed'],
  ['tsc/v7-no-check', [], { 'tsconfig.json': '{ "compilerOptions": { "noCheck": true, } }' }, 'checks no types'],
])('reads the settings behind %s with %j and %j', async (name, words, files, reason) => {
  const printing = script(`console.log(${JSON.stringify(read(fixture('counts', `${name}.txt`)))})`);
  const kind = name.startsWith('tsc') ? 'types' : 'tests';
  expect((await prove(folder(files), ['--kind', kind], [...printing, '--', ...words])).json.reason).toContain(reason);
});

test.each([
  [[], ['no-such-program'], 'no-such-program could not be started: it was not found.'],
  [[], ['./a.test.js'], './a.test.js could not be started: it is not executable.'],
  [['--min', '0'], NODE_TEST, '--min is "0"; expected a whole number of 1 or more.'],
  [['--kind', 'test'], NODE_TEST, '--kind is "test"; expected tests, lint or types.'],
  [['--red', 'main'], NODE_TEST, '--red needs a git repository, and this folder is in none.'],
])('%j %j decides nothing', async (flags, command, message) => {
  expect(await prove(project(), flags, command)).toMatchObject({
    exit: 2,
    json: { error: { kind: 'usage', message } },
  });
});

/** A command that ignores SIGTERM, with such a child in a group of its own. */
function stubborn(mark) {
  const wait = `/* ${mark} */ process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);`;
  const child = JSON.stringify(`${wait} require('fs').writeFileSync('ready', '')`);
  return script(`${wait} require('child_process').spawn(process.execPath, ['-e', ${child}], { detached: true });`);
}

test.concurrent.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s ends every process of the command', async (signal, exit) => {
  const [mark, cwd] = [randomUUID(), folder()];
  const running = start('faultcase', ['prove', '--', ...stubborn(mark)], { cwd });
  await eventually(() => expect(existsSync(join(cwd, 'ready'))).toBe(true));
  running.kill(signal);
  expect((await running).exitCode).toBe(exit);
  await eventually(() => expect(processesWith(mark)).toEqual([]));
});

test.concurrent('a command that does not end is not proven', async () => {
  const mark = randomUUID();
  expect(await prove(folder(), ['--timeout', '1'], stubborn(mark))).toMatchObject({
    exit: 1,
    json: { exit_code: null, reason: 'The command did not end within 1s.' },
  });
  await eventually(() => expect(processesWith(mark)).toEqual([]));
});

test.concurrent('a process that is left behind with the output open is ended', async () => {
  const mark = randomUUID();
  const line = `"$0" -e 'setInterval(() => {}, 1000) // ${mark}' & "$0" --test`;
  expect((await prove(project(), [], ['sh', '-c', line, process.execPath])).exit).toBe(0);
  await eventually(() => expect(processesWith(mark)).toEqual([]));
});

test('lines are the same wherever the chunks end', () =>
  holds(soup('\n', '✓ é', 'a', '\r\n'), fc.integer({ min: 1, max: 7 }), (text, size) => {
    const [found, bytes] = [[], Buffer.from(`${text}end`)];
    const lines = new Lines((line) => found.push(line));
    for (let at = 0; at < bytes.length; at += size) lines.add(bytes.subarray(at, at + size));
    lines.flush();
    expect(found).toEqual(bytes.toString().split('\n'));
  }));
