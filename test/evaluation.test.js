import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { summarise } from '../bench/evaluation/summary.mjs';
import { renderTable } from '../bench/evaluation/table.mjs';
import { parseSignature } from '../src/bundle/read.ts';
import { compareFailure } from '../src/signature/compare.ts';
import { NO_ENGINE } from './support/cli.js';
import { copyOf, fixture, folder, freshPath, PROJECT, read, readJson } from './support/files.js';
import { LOCAL } from './support/runners.js';
import { shippedTicket } from './support/tickets.js';
import { nodeBundle } from './support/tiny-bundles.js';

async function evaluate(...args) {
  const command = [join(PROJECT, 'bench/evaluate.mjs'), ...args, '--runs', '1', '--json'];
  const { exitCode, stdout } = await execa(process.execPath, command, { reject: false, env: NO_ENGINE });
  return { exit: exitCode, ...JSON.parse(stdout) };
}

function foldersOf(entries) {
  const root = folder();
  for (const [name, from] of Object.entries(entries)) cpSync(from, join(root, name), { recursive: true });
  return root;
}

const golden = (type) => ({
  comparator_version: 3,
  case_id: 'tiny',
  exception_type: type,
  message_regex: 'total is wrong',
  top_frames: [],
});
const bug = (type = 'Broken') => folder({ 'input/ticket.md': 'It breaks.', 'golden_signature.json': golden(type) });
const vague = () =>
  folder({
    'input/ticket.md': 'It breaks.',
    'expected.json': { refuse: true, missing_kinds: ['code_snippet'], also_acceptable_kinds: ['sdk_versions'] },
  });
const refusal = (...kinds) => folder({ 'missing_info.json': { missing: kinds.map((kind) => ({ kind })) } });

it('judges finished bundles by running them, whatever their saved verdicts say', async () => {
  const lie = { 'fix/verification.json': { result: 'VERIFIED', reproduced: true, same_bug: true, fixed: true } };
  const good = await nodeBundle(LOCAL);
  const broken = copyOf(good, { ...lie, 'fix/candidate.patch': 'not a diff\n' });
  // It fails whatever the customer's code is.
  const faked = copyOf(good, {
    ...lie,
    'repro/app/main.js': 'console.log(1);\n',
    'repro/failing_test.mjs': (text) => text.replace(/if \(.*\) \{/, 'if (true) {'),
  });
  const table = {
    good: [bug(), good, ['bundle', true, true, true, null]],
    'bad-patch': [bug(), broken, ['bundle', true, true, false, null]],
    'other-bug': [bug('Other'), good, ['bundle', true, false, false, null]],
    faked: [bug('Other'), faked, ['bundle', false, false, false, null]],
    'gave-up': [bug(), refusal('code_snippet'), ['refusal', false, false, false, null]],
    empty: [bug(), folder({ ...lie, 'missing_info.json': '{' }), ['nothing', false, false, false, null]],
    right: [vague(), refusal('code_snippet', 'sdk_versions'), ['refusal', null, null, null, true]],
    short: [vague(), refusal('sdk_versions'), ['refusal', null, null, null, false]],
    greedy: [vague(), refusal('code_snippet', 'retry_config'), ['refusal', null, null, null, false]],
    invented: [vague(), good, ['bundle', null, null, null, false]],
    'no-runner': [bug(), fixture('perl'), ['undecided', null, null, null, null]],
  };
  const column = (i) => Object.fromEntries(Object.entries(table).map(([name, row]) => [name, row[i]]));
  const bundles = foldersOf(column(1));
  const { exit, cases, summary } = await evaluate(foldersOf(column(0)), '--bundles', bundles, '--runner', LOCAL);
  const answers = (row) => [row.outcome, row.reproduced, row.same_bug, row.fixed, row.right_refusal];
  expect(Object.fromEntries(cases.map((row) => [row.name, answers(row)]))).toEqual(column(2));
  expect(cases.find(({ name }) => name === 'good').flagged).toContain('our_harness');
  expect(cases.find(({ name }) => name === 'empty').detail).toContain('missing_info.json: not valid JSON');
  expect(summary).toMatchObject({
    undecided: 1,
    reproduced: { count: 3, of: 6, rate: 0.5 },
    same_bug: { count: 2, of: 6 },
    fixed: { count: 1, of: 6 },
    right_refusal: { count: 1, of: 4 },
    wrong_refusal: { count: 1, of: 6 },
    wrong_bundle: { count: 1, of: 4 },
    seconds: null,
    usage: null,
  });
  expect([exit, existsSync(join(bundles, 'good/fix/verification.json'))]).toEqual([2, false]);
  expect(renderTable(cases, summary)).toMatch(/in no rate:\n\n- `no-runner`.*\| Reproduced \| 3 of 6 \(50%\)/s);
});

it("shows an adapter only the input, and tries the case's own fix afterwards", async () => {
  const name = 'fetch-html-502';
  const cases = foldersOf({
    'tell-tale': copyOf(fixture('tickets', name), { 'answer.mjs': 'console.log(1);\n' }),
    'tell-tale/input': shippedTicket(name),
    vague: fixture('tickets/refuse-versions-only'),
  });
  const out = freshPath();
  expect(await evaluate(cases, '--adapter', 'builtin', '--runner', LOCAL, '--pick', '1', '-o', out)).toMatchObject({
    exit: 0,
    cases: [
      { reproduced: true, same_bug: true, fixed: false, own_fix: true, seconds: expect.any(Number) },
      { right_refusal: true },
    ],
  });
  const { inputs } = readJson(out, 'tell-tale/analysis/evidence.json');
  expect(Object.keys(inputs)).toEqual(['code_snippet.mjs', 'error.log', 'rates.har']);
  expect(read(out, 'tell-tale/bundle.json')).not.toContain('tell-tale');
  expect(existsSync(join(out, 'tell-tale/fix/candidate.patch'))).toBe(false);
});

it.each([
  [{}, [], 'Give either'],
  [{}, ['--adapter', 'builtin', '--patch', 'fix.patch'], "unknown option '--patch'"],
  [{}, ['--adapter', 'builtin', 'second'], 'too many arguments'],
  [{ 'a/golden_signature.json': '{' }, ['--adapter', 'builtin'], 'golden_signature.json: not valid JSON'],
  [{ 'a/expected.json': { refuse: true } }, ['--adapter', 'builtin'], 'needs its missing_kinds'],
])('refuses %j with %j before it runs anything', async (files, flags, message) => {
  const { exit, error } = await evaluate(folder({ 'a/input/ticket.md': 'It breaks.', ...files }), ...flags);
  expect([exit, error.kind, error.message]).toEqual([2, 'usage', expect.stringContaining(message)]);
});

it('adds up time and tokens, also of a case that was not decided', () => {
  const row = (outcome, tokens) => ({
    outcome,
    seconds: 1.5,
    adapter: { usage: { input_tokens: tokens, output_tokens: 1, cache_read_tokens: 2, cache_write_tokens: 3 } },
  });
  expect(summarise([row('bundle', 10), row('undecided', 5)])).toMatchObject({
    seconds: 3,
    usage: { input_tokens: 15, output_tokens: 2, cache_read_tokens: 4, cache_write_tokens: 6 },
  });
});

it("each shipped case's golden signature describes the failure in its expected.json", () => {
  const cases = ['reports', 'tickets'].flatMap((set) => readdirSync(fixture(set)).map((name) => fixture(set, name)));
  for (const path of cases.filter((each) => !readJson(each, 'expected.json').refuse)) {
    const signature = parseSignature(path, read(path, 'golden_signature.json'));
    const { fields } = compareFailure(signature, { ...readJson(path, 'expected.json'), frames: [] });
    expect(fields.slice(0, 2), path).toMatchObject([
      { field: 'exception_type', matches: true },
      { field: 'message', matches: true },
    ]);
  }
});
