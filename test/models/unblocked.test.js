// Nothing stands between an author and an honest solution. All of it goes through the command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { faultcase, run, verify } from '../support/cli.js';
import { editJson, folder, freshPath, read, readJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { har, shippedTicket, ticket, trace } from '../support/tickets.js';
import {
  ANALYSIS,
  BUILDING,
  CASE,
  CITED,
  CODE,
  caseWith,
  DRAFT,
  FETCH,
  fixed,
  MESSAGE,
  READY,
  REFUSAL,
  REPRODUCTION,
  SECRET,
  STOCK,
  stockTicket,
  workspaceAt,
} from './case.js';

const FLAGS = ['--runner', LOCAL, '--runs', '1', '--search-timeout', '1ms'];
const CAUSES = 'analysis/likely_root_causes.md';
const CLAIM = { 'analysis.md': 'The failure says so [E1].' };

async function start(input) {
  const out = freshPath();
  return { out, ...(await run([input, '-o', out, '--adapter', 'manual', ...FLAGS])) };
}

function resume(out, files) {
  write(join(out, DRAFT), files);
  return run(['-o', out, '--resume', ...FLAGS]);
}

/** Changes the draft's case in place. */
const editCase = (change) => ({
  'case.yaml': (text) => {
    const given = parse(text);
    change(given);
    return stringify(given);
  },
});

describe.concurrent("an author's case", () => {
  test('starts from how far the search got, and is inferred whatever it claims', async () => {
    const out = await workspaceAt('reproduce');
    expect(parse(read(out, DRAFT, 'case.yaml')).healthy).toMatchObject([{ request: STOCK, source: 'inferred' }]);
    const claiming = caseWith({
      server: [{ ...CASE.server[0], source: 'stated' }],
      healthy: [{ ...READY, source: 'observed' }],
      env: { REGION: 'eu' },
      source: { 'env.REGION': 'stated' },
    });
    expect(await resume(out, claiming)).toMatchObject({ exit: 4, json: { stage: 'fix' } });
    expect(parse(read(out, 'case.yaml'))).toMatchObject({
      server: [{ times: 1, source: 'inferred', why: 'is as an outside author wrote it' }],
      healthy: [{ source: 'inferred' }],
      source: { 'env.REGION': 'inferred' },
    });
    expect(readJson(out, 'repro/fixture.json').routes.map(({ source }) => source.kind)).not.toContain('stated');
    expect(read(out, CAUSES)).toContain('No input states that: it was proposed by an outside author');
    expect(read(out, 'reply.md')).toContain('We had to guess what the server did');
  });

  test('must keep what was observed and stated', async () => {
    const { out } = await start(
      stockTicket({ 'traffic.har': har([STOCK, 200, READY.json]), 'case.yaml': 'env: { REGION: eu }\n' }),
    );
    await resume(out, CITED);
    const handed = read(out, DRAFT, 'case.yaml');
    const problemsOf = async (change) =>
      (await resume(out, { 'case.yaml': editCase(change)['case.yaml'](handed) })).json.problems;
    expect(await problemsOf((given) => Object.assign(given, { env: { REGION: 'us' }, server: [] }))).toEqual([
      expect.stringContaining('env.REGION is stated, so it is not yours to change'),
      expect.stringContaining('server: this is observed, so it is not yours to change'),
    ]);
    expect(await problemsOf(({ server }) => server.unshift({ ...server[0], status: 503 }))).toEqual([
      expect.stringContaining('may not have "recorded"'),
    ]);
    expect(await problemsOf(({ server }) => server.unshift(CASE.server[0]))).toEqual([]);
    expect(parse(read(out, 'case.yaml'))).toMatchObject({
      server: [{ source: 'inferred' }, { source: 'observed' }],
      source: { 'env.REGION': 'stated' },
    });
  });
});

describe.concurrent('thin evidence, which is refused without an adapter,', () => {
  const refusedAlone = async (input) => expect((await run([input, '-o', freshPath(), ...FLAGS])).exit).toBe(3);

  test('is for the author to refuse', async () => {
    const input = shippedTicket('refuse-versions-only');
    await refusedAlone(input);
    const { out, exit, json } = await start(input);
    expect([exit, json.stage]).toEqual([4, 'judge']);
    const refused = await resume(out, { 'refusal.json': {} });
    expect([refused.exit, refused.json.missing[0].kind]).toEqual([3, 'error_traceback']);
  });

  test('may lack an error, where the ticket has the wrong output in its own words', async () => {
    const input = ticket({
      'bill.mjs': `const items = [{ name: 'tea', paid: 'false' }, { name: 'cake', paid: 'false' }];
const open = items.filter((item) => !item.paid);
for (const item of open) console.log('billed', item.name);
if (open.length === 0) console.log('nothing to bill');
`,
      'notes.md': 'Hello.\nWith two open items my run ends in nothing to bill, which is silly.\n',
    });
    await refusedAlone(input);
    const { out } = await start(input);
    const naming = (text) => ({ 'case.yaml': { expect: { absent: [text], prints: ['billed tea', 'billed cake'] } } });
    expect((await resume(out, { ...CITED, ...naming('nothing to b1ll') })).json.problems).toEqual([
      expect.stringContaining('just as the ticket or a log has it'),
    ]);
    expect((await resume(out, naming('nothing to bill'))).json).toMatchObject({ stage: 'fix', problems: [] });
    expect(readJson(out, 'analysis/evidence.json').facts[0]).toMatchObject({ file: 'input/notes.md', line: 2 });
    const mended = { ...CLAIM, 'app/bill.mjs': (code) => code.replace('!item.paid', "item.paid !== 'true'") };
    expect(await resume(out, mended)).toMatchObject({ exit: 0, json: { result: 'VERIFIED' } });
  });

  test('may lack the code, which the author then writes, and which must meet a fault', async () => {
    const input = ticket({ 'error.log': trace(`TypeError: ${MESSAGE}`, 'countStock stock.mjs:6') });
    await refusedAlone(input);
    const { out } = await start(input);
    const standIn = /write anew under `files`\n\n- `(.*)`/.exec(read(out, 'PROMPT.md'))[1];
    const invented = { files: { [standIn]: 'const report = {};\nreport.shelves.reduce();\n' }, server: [] };
    expect((await resume(out, { ...CITED, ...caseWith(invented) })).json.problems).toEqual([
      expect.stringContaining('which is your code'),
    ]);
    const code = CODE.replace(SECRET, 'key').replace(
      /console.log.*/,
      "countStock().then((n) => console.log('in stock:', n));",
    );
    expect((await resume(out, caseWith({ files: { [standIn]: code } }))).json.stage).toBe('fix');
    expect((await resume(out, { ...CLAIM, [`app/${standIn}`]: fixed })).json.result).toBe('VERIFIED');
    expect(read(out, 'reply.md')).toContain('our own reconstruction of the call');
  });
});

describe.concurrent('while fixing, an author', () => {
  test("may replace the search's guess, and the bundle is judged again", async () => {
    const code =
      "import { limit } from './settings.mjs';\n\nexport function pages(total) {\n  return new Array(total / limit).length;\n}\n";
    const { out, json } = await start(
      ticket({ 'paging.mjs': code, 'error.log': trace('RangeError: Invalid array length', 'pages paging.mjs:4') }),
    );
    expect(json.stage).toBe('fix');
    const guess = read(out, 'case.yaml');
    const calling = (call) => ({
      'case.yaml': { call, files: { 'settings.mjs': 'export const limit = 10;\n' } },
    });
    const rounding = {
      'analysis.md': 'A length must be whole [E1] [R1].',
      'app/paging.mjs': (text) => text.replace('total / limit', 'Math.ceil(total / limit)'),
    };
    expect((await resume(out, { ...rounding, ...calling('pages(30)') })).json.problems).toEqual([
      expect.stringMatching(/did not fail as the customer's did/),
    ]);
    expect(read(out, 'case.yaml')).toBe(guess);
    const settings = read(out, DRAFT, 'app/settings.mjs');
    expect((await resume(out, { ...calling('pages(25)'), 'app/settings.mjs': '' })).json.problems).toEqual([
      expect.stringContaining('bundle.json protects it'),
    ]);
    expect((await resume(out, { 'app/settings.mjs': settings })).json).toMatchObject({
      result: 'FAILED_UNPROVEN',
      unproven: { expect: { returns: 3 } },
    });
    expect(parse(read(out, 'case.yaml'))).toMatchObject({ call: 'pages(25)', source: { call: 'inferred' } });
    expect(read(out, CAUSES)).toMatch(
      /an outside author wrote or changed: call, files[\s\S]*R1: before the case was changed/,
    );
    expect((await run(['-o', out, '--resume', '--accept', ...FLAGS])).exit).toBe(0);
    expect((await verify([out, '--runner', LOCAL, '--runs', '1'])).exit).toBe(0);
  });

  test('may add a route on another host', async () => {
    const out = await workspaceAt('fix');
    const status = 'https://status.shop.example/report';
    const waiting = (code) =>
      fixed(code).replace('tries > 1)', `tries > 1 && (await (await fetch('${status}')).text()) === 'all done')`);
    const route = editCase(({ healthy }) => healthy.push({ request: `GET ${status}`, text: 'all done' }));
    const { json } = await resume(out, { ...route, 'app/stock.mjs': waiting, 'analysis.md': ANALYSIS });
    // Only the author says that there is such a host.
    expect(json).toMatchObject({ result: 'FAILED_UNPROVEN', reason: expect.stringContaining('status.shop.example') });
    expect(readJson(out, 'repro/fixture.json').routes).toContainEqual(
      expect.objectContaining({
        match: expect.objectContaining({ host: 'status.shop.example' }),
        source: { kind: 'inferred', why: 'is as an outside author wrote it' },
      }),
    );
  });

  test('gets no proof by taking away what says that a fix is right', async () => {
    const hiding = (code) => code.replace(FETCH, `${FETCH}  if (report.building) return 0;\n`);
    const lasting = editCase(({ server }) => delete server[0].times);
    const { json } = await resume(await workspaceAt('fix'), { ...CLAIM, ...lasting, 'app/stock.mjs': hiding });
    expect(json).toMatchObject({ result: 'FAILED_UNPROVEN', unproven: { expect: { prints: ['in stock: 0'] } } });
  });

  test('may not change a stated fault, nor put one of its own in the way', async () => {
    const { out, json } = await start(stockTicket({ 'case.yaml': CASE }));
    expect(json.stage).toBe('fix');
    const handed = read(out, DRAFT, 'case.yaml');
    const hiding = (code) => code.replace(FETCH, `${FETCH}  if (!report.shelves) return 'unknown';\n`);
    const lasting = editCase(({ server }) => delete server[0].times);
    expect((await resume(out, { ...CLAIM, ...lasting, 'app/stock.mjs': hiding })).json.problems).toEqual([
      expect.stringContaining('server: this is stated, so it is not yours to change'),
    ]);
    const ahead = editCase(({ server }) => server.unshift({ ...BUILDING, json: {} }))['case.yaml'](handed);
    expect((await resume(out, { 'case.yaml': ahead })).json.problems).toEqual([
      expect.stringMatching(/a person stated is no longer met/),
    ]);
    expect(existsSync(join(out, 'fix/candidate.patch'))).toBe(false);
  });
});

describe.concurrent("an author's diagnosis", () => {
  test('survives a refusal, marked untested, and scrubbed', async () => {
    const out = await workspaceAt('judge');
    const diagnosis = `The report is rebuilt at midnight [input/notes.md:1]. Retry with ${SECRET}, or [this](x).`;
    write(join(out, DRAFT), { 'refusal.json': { ...REFUSAL, diagnosis } });
    const { exit, stdout } = await faultcase(['run', '-o', out, '--resume', ...FLAGS]);
    expect(exit).toBe(3);
    expect(stdout).toContain('Untested diagnosis, by an outside author: The report is rebuilt at midnight.');
    expect(readJson(out, 'missing_info.json').diagnosis).toMatchObject({ by: 'an outside author', tested: false });
    expect(read(out, 'reply.md')).toMatch(/not been able to test: The report is rebuilt at midnight\..*\\\[this\\\]/);
    expect(stdout + read(out, 'missing_info.json') + read(out, 'reply.md')).not.toContain(SECRET);
  });

  test('is kept beside a bundle that has no fix, until one is proven', async () => {
    const out = await workspaceAt('fix');
    const given = { 'analysis.md': ANALYSIS, 'refusal.json': { why: 'The server must change.' } };
    expect((await resume(out, given)).exit).toBe(5);
    expect(read(out, 'analysis/untested_diagnosis.md')).toMatch(
      /No run has shown it[\s\S]*being built has no `shelves`[\s\S]*The server must change/,
    );
    expect((await resume(out, { 'app/stock.mjs': fixed })).exit).toBe(0);
    expect(existsSync(join(out, 'analysis/untested_diagnosis.md'))).toBe(false);
  });
});

test('a workspace whose draft is a scenario and a fixture is left as it is, with a command that starts again', async () => {
  const out = write(await workspaceAt('reproduce'), {
    'workspace/state.json': editJson((state) => delete state.first_draft),
    [`${DRAFT}case.yaml`]: null,
    [`${DRAFT}scenario.json`]: { when: 'my work', entry: 'app/stock.mjs' },
  });
  const state = read(out, 'workspace/state.json');
  const { exit, json } = await resume(out, {});
  expect([exit, json.error.message]).toEqual([2, expect.stringContaining('An author now writes case.yaml')]);
  expect([read(out, 'workspace/state.json'), readJson(out, DRAFT, 'scenario.json').when]).toEqual([state, 'my work']);

  const cwd = folder();
  const command = /with: faultcase (.*)/.exec(json.error.hint)[1].split(' ');
  expect((await faultcase([...command, ...FLAGS], { cwd })).exit).toBe(4);
  expect((await resume(join(cwd, 'NEW_FOLDER'), { ...CITED, ...REPRODUCTION })).json.stage).toBe('fix');
});
