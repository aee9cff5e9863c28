import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { measurementSchema } from '../../src/bundle/measurement.ts';
import { diffMasked } from '../../src/investigate/measure/contrast.ts';
import { failedStart } from '../../src/trials/failed-start.ts';
import { connect } from '../mcp/support.js';
import { faultcase, start } from '../support/cli.js';
import { copyOf, folder, read, readJson, write } from '../support/files.js';
import { eventually, processesWith } from '../support/processes.js';
import { holds, soup } from '../support/property.js';

/** `cases` are the arms of a shell `case` on the trial's number. */
const script = (cases) => ['sh', '-c', `case $FAULTCASE_TRIAL in ${cases} esac`];
const trace = (headline) =>
  `printf '${headline}\\n    at load (%s/app.js:3:9)\\n\\nNode.js v20.0.0\\n' "$PWD" >&2; exit 1`;
const trialsIn = (out) => read(out, 'trials.jsonl').trim().split('\n').map(JSON.parse);

async function measure(flags, command, cwd = folder()) {
  const ran = await faultcase(['measure', '--json', ...flags, '--', ...command], { cwd });
  return { ...ran, cwd, out: ran.json.out && join(cwd, ran.json.out) };
}

it('counts the commonest failure, and never a timeout, a signal, a failed start or another crash', async () => {
  const cases = `1) ${trace('RangeError: too far')};; 2|4|6) ${trace('TypeError: lost item %s')};;
    3) sleep 60;; 5) kill -SEGV $$;; 7) no-such-program;; 8) yes;;`;
  const flags = ['--runs', '10', '--jobs', '3', '--timeout', '2s', '--max-output', '1MB'];
  const { exit, json, out } = await measure(flags, script(cases.replace('item %s\\n', "item '$FAULTCASE_TRIAL'\\n")));
  expect(exit).toBe(1);
  expect(measurementSchema.parse(json)).toMatchObject({ result: 'seen', trials: 10, matches: 3, passes: 2, rate: 0.3 });
  expect(json.failure.headline).toBe('TypeError: lost item 2');
  expect(json.other_failures.map(({ headline }) => headline)).toEqual([
    'RangeError: too far',
    'was stopped after 2 s (--timeout)',
    'was killed by SIGSEGV',
    expect.stringMatching(/^did not start: .*no-such-program/),
    'printed more than 1 MB (--max-output)',
  ]);
  const trials = trialsIn(out);
  expect(trials.map(({ outcome }) => outcome[0]).join('')).toBe('omomomoopp');
  expect(read(out, trials[7].stdout)).toMatch(/^(y\n){16384}\n\[faultcase left out \d+ characters]\n(y\n){16384}$/);
  expect(readJson(out, 'measurement.json')).toEqual({ ...json, out: undefined });
});

it('tells failures apart that end with the same line, and those that come together', async () => {
  const cwd = folder({
    'a.js': 'throw new [TypeError, RangeError, TypeError][process.env.FAULTCASE_TRIAL - 1]("boom")',
    'a.test.js': `const { test } = require('node:test');
      test('always', () => { throw new TypeError('always'); });
      test('sometimes', () => { if (process.env.FAULTCASE_TRIAL === '2') throw new RangeError('sometimes'); });`,
  });
  expect((await measure(['--runs', '3'], ['node', 'a.js'], cwd)).json).toMatchObject({ matches: 2, also_failed: [] });
  expect((await measure(['--runs', '2'], ['node', 'a.test.js'], cwd)).json).toMatchObject({
    failure: { headline: 'TypeError: always' },
    also_failed: [{ headline: 'RangeError: sometimes', count: 1 }],
  });
});

const MIXED = script(
  `1) echo lost >&2; exit 3;; 2) ${trace('TypeError: boom')};; 3) echo lost;; 4) echo '{}';; 5) exit 1;;`,
);
const GOLDEN = {
  comparator_version: 3,
  exception_type: 'TypeError',
  message_regex: '^boom',
  top_frames: [['app/app', 'load']],
};

it.each([
  [['--exit-code', '3'], 'moppo'],
  [['--exit-code', '1'], 'ooppm'],
  [['--stderr-contains', 'lost'], 'moppo'],
  [['--stdout-regex', '^l.st$'], 'oompo'],
  [['--expect-json'], 'mompm'],
  [['--against', 'golden.json'], 'omppo'],
])('%j states the failure', async (flags, outcomes) => {
  const { out } = await measure(['--runs', '5', ...flags], MIXED, folder({ 'golden.json': GOLDEN }));
  expect(
    trialsIn(out)
      .map(({ outcome }) => outcome[0])
      .join(''),
  ).toBe(outcomes);
});

it.each([
  [['true'], [], 0, { result: 'not_seen', rate: 0, passes: 2 }],
  [['no-such-program'], [], 2, { matches: 0, passes: 0, error: { kind: 'inconclusive' } }],
  [['node', 'absent.js'], [], 2, { matches: 0, reason: expect.stringContaining("Cannot find module 'absent.js'") }],
  [['node', '-e', 'assert.strictEqual(2, 1)'], [], 1, { failure: { headline: expect.stringMatching(/: 2 !== 1$/) } }],
  [['sh', 'absent.sh'], [], 2, { matches: 0, reason: expect.stringContaining('did not start') }],
  [['npm', 'test'], ['--exit-code', '254'], 2, { matches: 0, reason: expect.stringContaining('did not start') }],
  [['sh', '-c', 'exit 3'], [], 1, { failure: { headline: expect.stringMatching(/nothing \(exit 3\)$/) } }],
  [['false'], ['--stderr-contains', 'lost'], 2, { result: 'inconclusive' }],
  [['false'], ['--max-matches', '1'], 1, { status: 'stopped_early', trials: 1, rate: null, interval: null }],
])('%j with %j exits %i', async (command, flags, exit, json) => {
  expect(await measure(['--runs', '2', ...flags], command)).toMatchObject({ exit, json });
});

it.each([
  ["/usr/bin/python3: can't open file '/srv/a.py': [Errno 2] No such file or directory", 2],
  ['/srv/.venv/bin/python: No module named pytest', 1],
  ['npm error Missing script: "tset"', 1],
  ["make: *** No rule to make target 'tset'.  Stop.", 2],
])('%s is a failed start, unless it is stated or something else ran', (line, exit) => {
  const output = { stdout: '\n> shop@1.0.0 test\n', stderr: `${line}\n`, exit };
  expect([failedStart(output), failedStart(output, { exit_code: exit })]).toEqual([line, line]);
  expect(failedStart(output, { stderr_contains: [line] })).toBeUndefined();
  expect(failedStart({ ...output, stdout: 'not ok 1 - starts a child\n' })).toBeUndefined();
});

it('shows what differs in output and variables, with volatile text and secrets masked', async () => {
  const line = 'echo "start $(date +%T) id $(cat /proc/sys/kernel/random/uuid) in $$ms"';
  const command = ['sh', '-c', `${line}; [ $ZONE = east ] && echo on time || { printf 'late\\007\\n'; exit 1; }`];
  const values = ['ZONE=east', 'ZONE=west', 'MODE=a', 'MODE=b', 'API_TOKEN=fake-token-0123456789'];
  const { json, out } = await measure(['--runs', '4', ...values.flatMap((each) => ['--env', each])], command);
  expect(json.difference).toMatchObject({
    stdout: [' start <*> id <*> in <*>', '-on time', '+late\x07'],
    variables: [{ name: 'ZONE', passing: 'east', failing: 'west' }],
  });
  expect(json.by_variable.map(({ value, matches }) => value + matches)).toEqual(['a1', 'b1', 'east0', 'west2']);
  expect(read(out, 'trials.jsonl')).not.toContain('0123456789');
  expect(await faultcase(['report', out])).toMatchObject({
    exit: 1,
    stdout: expect.stringContaining('| +late\\u0007'),
  });
});

it('finds no difference between a text and itself, and bounds any other', () =>
  holds(soup('a\n', '\r\n', '12ms', ' ', '\x1b[0m', '/tmp/x/', 'x'.repeat(200)), soup('b\n', 'a\n'), (one, other) => {
    expect(diffMasked(one, one)).toEqual([]);
    expect(Math.max(0, ...diffMasked(one, other).map(({ length }) => length))).toBeLessThan(310);
  }));

it("looks for a baseline's failure, for as long as its rate calls for", async () => {
  const { cwd } = await measure(['-o', 'before', '--runs', '10'], script(`*[02468]) ${trace('TypeError: boom')};;`));
  const again = (flags, command) => measure(['--baseline', 'before', ...flags], command, cwd);
  expect((await again([], ['true'])).json).toMatchObject({
    trials: 39,
    difference: { failing: { of_baseline: true } },
  });
  expect(await again(['--runs', '2'], script(`*) ${trace('RangeError: far')};;`))).toMatchObject({
    exit: 2,
    json: { difference: null },
  });
  expect((await again(['--exit-code', '1'], ['true'])).json.error.message).toContain('says otherwise');
  expect((await again(['-o', 'before', '--force'], ['true'])).json.error.message).toContain('holds the input');
  const cut = copyOf(join(cwd, 'before'), { 'trials.jsonl': (text) => text.split('\n').slice(0, 4).join('\r\n') });
  expect((await faultcase(['report', cut])).stderr).toContain('holds 4 of the 10 trials');
});

it.each([
  ['SIGINT', 130],
  ['SIGKILL', undefined],
])('keeps what it had after %s', async (signal, exit) => {
  const [cwd, mark] = [folder(), randomUUID()];
  const hang = exit ? `setsid sh -c 'sleep 200; : ${mark}' & sleep 200` : 'sleep 5';
  const command = script(`1) exit 1;; 3) touch third; ${hang};;`);
  const running = start('faultcase', ['measure', '--json', '-o', 'out', '--', ...command], { cwd });
  await eventually(() => expect(existsSync(join(cwd, 'third'))).toBe(true));
  running.kill(signal);
  const { exitCode, stdout } = await running;
  const kept = { status: 'interrupted', trials: 2, matches: 1, rate: null };
  expect(exitCode).toBe(exit);
  if (exit) expect(JSON.parse(stdout)).toMatchObject({ ...kept, error: { kind: 'interrupted' } });
  await eventually(() => expect(processesWith(mark)).toEqual([]));
  expect((await faultcase(['report', 'out', '--json'], { cwd })).json).toMatchObject(kept);
});

it('records requests', async () => {
  const server = (await import('node:http')).createServer((request, response) => {
    response.writeHead(request.url === '/a' ? 200 : 503).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}/`;
  const code = `fetch('${url}' + ' ab'[process.env.FAULTCASE_TRIAL]).then(({ ok }) => process.exit(ok ? 0 : 1))`;
  const { json } = await measure(['--runs', '2', '--record'], ['node', '-e', code]).finally(() => server.close());
  expect(json.difference.requests).toEqual(['-GET http://<*>/a -> 200', '+GET http://<*>/b -> 503']);
});

it.each([
  [[], 'Nothing to run was given.'],
  [['npm', 'test'], '2 arguments were given.'],
  [['bundle', '--', 'true'], 'Both a bundle (bundle) and a command were given.'],
  [['bundle', '--exit-code', '1'], "A bundle's signature says what its failure is."],
  [['--patched', '--', 'true'], '--patched is for a bundle.'],
  [['-o', 'mine', '--force', '--', 'true'], 'mine already exists, and is not an earlier result of this command.'],
  [['--baseline', 'mine', '--', 'true'], 'mine is not a measurement.'],
  [['--max-matches', '0', '--', 'true'], '--max-matches is "0"; expected a whole number of 1 or more.'],
])('refuses %j', async (args, message) => {
  const cwd = folder({ 'mine/notes.txt': 'mine' });
  expect(await faultcase(['measure', '--json', ...args], { cwd })).toMatchObject({
    exit: 2,
    json: { error: { message } },
  });
  expect(readdirSync(cwd, { recursive: true })).toEqual(['mine', 'mine/notes.txt']);
});

it('is a tool of the server, whose trials can be paged through', async () => {
  const { call, close } = await connect(folder(), { flags: ['--allow-host-commands'] });
  const { out, ...measured } = await call('measure_command', { command: MIXED, runs: 5, fails_when: { exit_code: 3 } });
  expect(measured).toMatchObject({ exit: 1, matches: 1 });
  expect((await call('read_run', { path: out, file: 'output/1.stderr.txt' })).text).toBe('lost\n');
  expect((await call('measure_command', { command: ['true'], out: '../out' })).error.message).toContain('outside');
  await close();
});

it.each([
  [['sh', '-c', 'cd . && sh job && echo done'], 'KILL'],
  [['sh', '-c', 'cd . && sh job && echo done'], 'TERM'],
  [['sh', '-c', 'cd . && sh job && echo done'], 'SEGV'],
  [['sh', 'job'], 'KILL'],
])('%j that ends by SIG%s has shown no failure, unless its exit code is stated', async (command, signal) => {
  const cwd = folder({ job: `kill -${signal} $$` });
  expect((await measure(['--runs', '1'], command, cwd)).json).toMatchObject({
    result: 'inconclusive',
    other_failures: [{ headline: `was killed by SIG${signal}` }],
  });
  const code = String(128 + constants.signals[`SIG${signal}`]);
  expect((await measure(['--runs', '1', '--exit-code', code], command, cwd)).json.result).toBe('seen');
});

it('capture does not take a kill for the failure', async () => {
  const cwd = folder({ 'job.js': "process.kill(process.pid, 'SIGKILL');" });
  const { exit, stderr } = await faultcase(['capture', '-o', 'out', '--', 'sh', '-c', 'node job.js && true'], { cwd });
  expect([exit, stderr]).toEqual([2, expect.stringContaining('killed by SIGKILL')]);
});

it("tells one test's assertion from another's, whatever the numbers of either", async () => {
  const cwd = folder({
    'cart.test.js': ['total', 'tax']
      .map(
        (name) =>
          `require('node:test')('${name}', () => require('node:assert').equal(process.env.BUG === '${name}' ? process.pid : 0, 0));`,
      )
      .join('\n'),
  });
  const matches = async (bug, ...flags) =>
    (await measure(['--runs', '2', ...flags], ['env', `BUG=${bug}`, process.execPath, '--test'], cwd)).json.matches;
  expect([await matches('total', '-o', 'before'), await matches('tax', '--baseline', 'before')]).toEqual([2, 0]);
  // As it was saved before keys had a test's name in them.
  const withoutName = (text) => text.replace(/("key": ?"\w{12})-\w{12}/g, '$1');
  write(cwd, { 'before/measurement.json': withoutName, 'before/trials.jsonl': withoutName });
  expect(await matches('total', '--baseline', 'before')).toBe(2);
});
