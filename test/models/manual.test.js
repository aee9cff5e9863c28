import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { faultcase, run, verify } from '../support/cli.js';
import { editJson, file, folder, freshPath, read, readJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { diffOf } from '../support/tickets.js';
import {
  ANALYSIS,
  begin,
  CODE,
  caseWith,
  DRAFT,
  FETCH,
  fixed,
  handIn,
  JUDGEMENT,
  QUICK,
  REFUSAL,
  REPRODUCTION,
  SECRET,
  stockTicket,
  workspaceAt,
} from './case.js';

const FLAGS = ['--runner', LOCAL, '--runs', '1'];
const FIX = { 'app/stock.mjs': fixed, 'analysis.md': ANALYSIS };

test('an outside author goes from a ticket to a verified fix, one task at a time', async () => {
  const out = freshPath();
  const first = await run([stockTicket(), '-o', out, '--adapter', 'manual', '--search-timeout', '1ms', ...FLAGS]);
  expect(first).toMatchObject({
    exit: 4,
    json: { outcome: 'workspace', stage: 'judge', prompt: join(out, 'PROMPT.md') },
  });
  expect(read(out, 'PROMPT.md')).toMatch(/Your task: judge[\s\S]*just after midnight[\s\S]*report\.shelves\.reduce/);
  expect(read(out, 'PROMPT.md')).not.toMatch(new RegExp(`${SECRET}|${out}|\\{\\{`));
  expect(read(out, 'workspace/REFERENCE.md')).toMatch(
    / {2}- `times` \(integer\): How many it answers[\s\S]*`short_body`: sends fewer bytes/,
  );
  expect((await verify([out, ...FLAGS])).json.error.message).toMatch(
    /is a workspace in which nothing has been reproduced/,
  );

  // With the command that the prompt gives, from where it says.
  const resume = async (files) => {
    write(join(out, DRAFT), files);
    const command = /```sh\nfaultcase (.*)/.exec(read(out, 'PROMPT.md'))[1].split(' ');
    return faultcase([...command, '--runs', '1', '--json'], { cwd: out });
  };
  expect(await resume({})).toMatchObject({ exit: 4, json: { stage: 'judge', adapter: { attempts: 0 } } });
  expect(await resume({ 'judgement.json': JUDGEMENT })).toMatchObject({ exit: 4, json: { stage: 'reproduce' } });
  expect(await resume(REPRODUCTION)).toMatchObject({ exit: 4, json: { stage: 'fix', problems: [] } });
  expect(read(out, 'PROMPT.md')).toMatch(/Your task: fix it[\s\S]*json: \{ building: true \}[\s\S]*mustRequest: true/);
  const last = await resume({ ...FIX, 'my-notes.txt': 'mine' });
  expect(last).toMatchObject({
    exit: 0,
    json: { result: 'VERIFIED', oracle: 'reference', adapter: { name: 'manual', attempts: 3 } },
  });
  expect(last.json.guards).toContainEqual(expect.objectContaining({ name: 'change_coverage', status: 'passed' }));
  expect(last.json.guards.filter(({ status, name }) => status === 'flagged' && name !== 'isolation')).toEqual([]);
  expect(readJson(out, 'fix/verification.json').result).toBe('VERIFIED');
  expect(read(out, 'analysis/likely_root_causes.md')).toMatch(
    /proposed by an outside author[\s\S]*no `shelves` \[E1\], as they guessed \[(E\d+)\]\.\n[\s\S]*- \1: It fails just after midnight/,
  );
  expect(read(out, 'reply.md')).toContain('+  if (report.building');
  expect(existsSync(join(out, 'PROMPT.md'))).toBe(false);
  expect(readdirSync(join(out, 'workspace'), { recursive: true })).toEqual(['draft', join('draft', 'my-notes.txt')]);
  expect((await verify([out, ...FLAGS])).exit).toBe(0);
});

describe.concurrent('the judge', () => {
  test('may abstain, which leaves a plain refusal', async () => {
    const missing = [{ ...REFUSAL.missing[0], how_to_collect: 'Send `a.json`. ![x](https://evil.example/p)' }];
    const { out, outcome, refusal } = await handIn(await workspaceAt('judge'), {
      'refusal.json': { ...REFUSAL, missing },
    });
    expect([outcome, refusal.missing[0].kind, refusal.hypotheses]).toEqual([
      'refusal',
      'response_body',
      REFUSAL.hypotheses,
    ]);
    expect(readdirSync(out)).toEqual(['faultcase-record.cjs', 'missing_info.json', 'reply.md']);
    expect(read(out, 'reply.md')).toContain('Send `a.json`. !\\[x\\](https');
  });

  test('can be the last to work, and must cite', async () => {
    const out = await workspaceAt('judge');
    const uncited = await handIn(out, { 'judgement.json': { sufficient: true, why: 'Trust me [E99].' } });
    expect(uncited.problems).toEqual([expect.stringContaining('cites [E99], which does not exist')]);
    write(out, { [`${DRAFT}judgement.json`]: JUDGEMENT });
    const judged = await run(['-o', out, '--resume', '--stop-after', 'judge', ...FLAGS]);
    expect(judged).toMatchObject({ exit: 0, json: { outcome: 'judged', sufficient: true, why: JUDGEMENT.why } });
  });
});

describe.concurrent('a fix is sent back, and the bundle keeps no patch, when it', () => {
  const edit = (from, to) => ({ ...FIX, 'app/stock.mjs': (code) => code.replace(from, to) });
  test.each([
    [
      'makes the answer up',
      edit(FETCH, `${FETCH}  if (!report.shelves) return 6 * 7;\n`),
      /never gets an answer to GET \/stock/,
    ],
    [
      'hides the error',
      edit('report.shelves.reduce', '(report.shelves ?? []).reduce'),
      /does not print "in stock: 42"/,
    ],
    ['adds a hook', { ...FIX, 'app/package.json': {} }, /may not change repro\/app\/package.json/],
    ['imports a new package', edit('const KEY', "import 'left-pad';\nconst KEY"), /no new package, such as left-pad/],
    ['pins an address', { ...FIX, 'versions.json': { x: 'git+https://evil.example/x' } }, /must be one release/],
    ['changes nothing', { 'analysis.md': ANALYSIS }, /changes nothing/],
    [
      'has an uncited claim',
      { ...FIX, 'analysis.md': `${ANALYSIS}- It is a race.\n` },
      /proven, but .*"It is a race\." cites nothing/,
    ],
  ])('%s', async (_, files, why) => {
    const { out, outcome, problems } = await handIn(await workspaceAt('fix'), files);
    expect([outcome, problems.join('\n')]).toEqual(['workspace', expect.stringMatching(why)]);
    expect(read(out, 'PROMPT.md')).toContain(problems[0]);
    expect(existsSync(join(out, 'fix/candidate.patch'))).toBe(false);
  });
});

describe.concurrent('only a person may say that a result is right, so', () => {
  const THROWS = 'Error: the report is being built';
  const deliberate = {
    ...FIX,
    'app/stock.mjs': (code) =>
      code.replace(FETCH, `${FETCH}  if (report.building) throw new Error('the report is being built');\n`),
  };

  test('an unproven fix is kept, with exit 1, until it is accepted', async () => {
    const out = await workspaceAt('fix');
    write(join(out, DRAFT), deliberate);
    expect(await run(['-o', out, '--resume', ...FLAGS])).toMatchObject({
      exit: 1,
      json: { outcome: 'bundle', result: 'FAILED_UNPROVEN', unproven: { expect: { throws: THROWS } } },
    });
    expect(read(out, 'fix/candidate.patch')).toContain('+  if (report.building) throw');
    expect(read(out, 'case.yaml')).not.toContain('expect:');
    expect([readJson(out, 'fix/verification.json').result, existsSync(join(out, 'workspace'))]).toEqual([
      'FAILED_UNPROVEN',
      false,
    ]);
    expect((await run(['-o', out, '--resume', '--accept', ...FLAGS])).json.result).toBe('VERIFIED');
    expect(read(out, 'analysis/likely_root_causes.md')).toContain('as they guessed');
  });

  test('--accept does not approve a draft, whose result nobody has seen', async () => {
    const out = await workspaceAt('fix');
    write(join(out, DRAFT), deliberate);
    const { exit, json, stderr } = await run(['-o', out, '--resume', '--accept', ...FLAGS]);
    expect([exit, json.result, stderr]).toEqual([
      1,
      'FAILED_UNPROVEN',
      expect.stringContaining('Nothing was accepted'),
    ]);
    expect(read(out, 'case.yaml')).not.toContain('expect:');
  });

  test.each([
    ['adds', undefined, { throws: THROWS }],
    ['changes', { prints: ['in stock: 42'] }, { throws: THROWS }],
    ['takes away', { prints: ['in stock: 42'] }, undefined],
  ])('an author who %s `expect` while fixing is sent back', async (_, before, now) => {
    const { out } = await handIn(await workspaceAt('reproduce'), caseWith({ expect: before }));
    const settled = read(out, 'case.yaml');
    const { stage, problems } = await handIn(out, { ...deliberate, ...caseWith({ expect: now }) });
    expect([stage, problems]).toEqual(['fix', [expect.stringMatching(/^expect: leave it as it was/)]]);
    expect([read(out, 'case.yaml'), existsSync(join(out, 'fix/candidate.patch'))]).toEqual([settled, false]);
  });
});

describe.concurrent('the workspace', () => {
  test.each([
    ['repro/failing_test.mjs', (text) => text.replace('mustRequest: true', 'mustRequest: false')],
    ['repro/fixture.json', editJson((fixture) => fixture.routes[0].script.shift())],
    ['repro/failure_signature.json', editJson((signature) => signature.top_frames.pop())],
    ['repro/harness/judge.mjs', (text) => `${text}// changed\n`],
    ['repro/app/stock.mjs', fixed],
    ['case.yaml', (text) => text.replace('times: 1', 'times: 2')],
  ])('is not judged once the frozen %s has changed', async (path, change) => {
    const out = write(await workspaceAt('fix'), { [path]: change });
    const { problems, adapter } = await handIn(out, FIX);
    expect(problems).toEqual([
      expect.stringContaining(`${path} is frozen, and was changed. Copy workspace/frozen/${path}`),
    ]);
    expect(adapter.attempts).toBe(2);
    write(out, { [path]: read(out, 'workspace/frozen', path) });
    expect((await handIn(out, { 'refusal.json': {} })).problems).toEqual([
      expect.stringContaining('refusal.json: why'),
    ]);
  });

  test('takes a patch that is left where a bundle has it, as a Windows editor saves it', async () => {
    const out = await workspaceAt('fix');
    const saved = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    write(out, { 'fix/candidate.patch': saved(diffOf(out, { 'repro/app/stock.mjs': fixed })) });
    const { verdict } = await handIn(out, { 'analysis.md': saved(ANALYSIS), 'app/stock.mjs': saved });
    expect(verdict.result).toBe('VERIFIED');
  });

  test('still delivers the reproduction when the author gives up', async () => {
    const out = write(await workspaceAt('fix'), { [`${DRAFT}refusal.json`]: { why: 'The server must change.' } });
    const { exit, json, stderr } = await run(['-o', out, '--resume', ...FLAGS]);
    expect([exit, json.reproduced]).toEqual([5, true]);
    expect(stderr).toContain('The server must change.');
  });

  test('keeps a proven patch at the last attempt, without the uncited claim', async () => {
    const out = await workspaceAt('fix');
    const { verdict } = await handIn(out, { ...FIX, 'analysis.md': `${ANALYSIS}- It is a race.\n` }, { maxRepairs: 0 });
    expect(verdict.result).toBe('VERIFIED');
    expect(read(out, 'analysis/likely_root_causes.md')).toMatch(/^(?![\s\S]*a race)[\s\S]*as they guessed/);
  });

  test("tries the user's own fix once there is a reproduction", async () => {
    const { out } = await begin(stockTicket(), { patch: file('stock.mjs', fixed(CODE)) });
    expect(read(out, 'workspace/state.json')).not.toContain(SECRET);
    const { verdict } = await handIn(out, { 'judgement.json': JUDGEMENT, ...REPRODUCTION });
    expect(verdict.result).toBe('VERIFIED');
    expect(existsSync(join(out, 'workspace'))).toBe(false);
  });

  test('ends with the reproduction under --repro-only, and can be opened again for a fix', async () => {
    const { out, verdict } = await handIn(await workspaceAt('reproduce'), REPRODUCTION, { reproOnly: true });
    expect([verdict.result, existsSync(join(out, 'workspace'))]).toEqual(['VERIFIED_REPRO_ONLY', false]);
    expect(await runPipeline([], { out, resume: true, adapter: 'manual', ...QUICK })).toMatchObject({ stage: 'fix' });
  });

  test('follows no link, and names a broken or newer state', async () => {
    const resumed = (out) => runPipeline([], { out, resume: true, ...QUICK });
    const [linked, elsewhere] = [write(await workspaceAt('fix'), { [DRAFT]: null }), folder({ 'app/keep': 'x' })];
    symlinkSync(elsewhere, join(linked, 'workspace/draft'));
    await expect(resumed(linked)).rejects.toThrow('workspace/draft: is not a folder');
    const inner = await workspaceAt('fix');
    symlinkSync(join(elsewhere, 'app/keep'), join(inner, DRAFT, 'analysis.md'));
    expect((await resumed(inner)).problems).toEqual([expect.stringContaining('analysis.md: a link')]);
    await expect(resumed(write(inner, { 'workspace/state.json': '{' }))).rejects.toThrow('state.json: not valid JSON');
    await expect(resumed(write(inner, { 'workspace/state.json': { format_version: 2 } }))).rejects.toThrow(
      'format_version 2',
    );
  });
});

test.each([
  [['--adapter', 'gpt'], 'There is no adapter "gpt"'],
  [['--adapter', 'manual', '--stop-after', 'author'], 'expected judge'],
  [['--stop-after', 'judge'], 'needs an adapter'],
  [['--dry-run'], 'builtin sends nothing'],
  [['--adapter', 'anthropic', '--runner', 'host'], 'has no isolation'],
  [['--max-repairs', '-1'], 'a whole number of 0 or more'],
])('%j is wrong usage', async (flags, why) => {
  const { exit, json } = await run([stockTicket(), '-o', freshPath(), ...flags]);
  expect([exit, json.error.kind, json.error.message]).toEqual([2, 'usage', expect.stringContaining(why)]);
});
