import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { runPipeline } from '../../dist/index.js';
import { capture, REPORT, REPORT_FIX } from '../capture/support.js';
import { CASE, CODE, FETCH, stockTicket } from '../models/case.js';
import { copyOf, editJson, folder, freshPath, read, readJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { diffOf } from '../support/tickets.js';
import { CASES, rows, storeAsItIs, suiteIn } from './support.js';

const BUILDING = 'the report is still being built';
const deliberate = (code) => code.replace(FETCH, `${FETCH}  if (report.building) throw new Error('${BUILDING}');\n`);
const outcome = ({ exit, json }) => [exit, ...rows(json)];

let made;
/** A copy of a project whose suite has a ticket's bundle as `stock` and a captured one as `report`, with no fixes. */
async function project() {
  made ??= (async () => {
    const root = folder();
    const options = { out: freshPath(), runner: LOCAL, runs: 1, reproOnly: true };
    const stock = await runPipeline([stockTicket({ 'case.yaml': CASE })], options);
    const report = await capture(folder(REPORT), ['node', 'report.js']);
    for (const [id, { out }] of Object.entries({ stock, report }))
      expect((await suiteIn(root)('add', out, '--id', id)).json.expect).toBe('open');
    return root;
  })();
  const root = copyOf(await made);
  return { root, suite: suiteIn(root) };
}

/** As a version that took any passing patch for a fix would have stored it. */
function storeFix(root, id, changes) {
  const stored = join(root, CASES, id);
  write(stored, {
    'fix/candidate.patch': diffOf(stored, changes),
    'fix/patch_target': 'customer_code\n',
    'case.json': editJson((record) => Object.assign(record, { expect: 'patched' })),
  });
  return storeAsItIs(stored);
}

describe.concurrent('suite check --accept', () => {
  test('states what each stored patch does, and the cases keep their history', async () => {
    const { root, suite } = await project();
    await storeFix(root, 'stock', { 'repro/app/stock.mjs': deliberate });
    await storeFix(root, 'report', { 'repro/app/report.js': REPORT_FIX['report.js'] });
    const kept = () => [read(root, CASES, '../history.jsonl'), readJson(root, CASES, 'stock/case.json').key];
    const before = kept();
    const { exit, json } = await suite('check');
    expect([exit, ...json.cases.map(({ verdict, next }) => [verdict.result, next])]).toEqual([
      1,
      ['FAILED_UNPROVEN', 'faultcase suite check report --accept'],
      ['FAILED_UNPROVEN', 'faultcase suite check stock --accept'],
    ]);

    const accepted = await suite('check', '--accept');
    expect([accepted.exit, accepted.json.counts.passed], accepted.stderr).toEqual([0, 2]);
    expect(accepted.stderr).toMatch(/report now expects .*2: nobody[\s\S]*stock now expects .*still being built/);
    expect(readJson(root, CASES, 'report/bundle.json').expect.contains).toContain('2: nobody');
    expect(parse(read(root, CASES, 'stock/case.yaml'))).toMatchObject({
      expect: { throws: `Error: ${BUILDING}` },
      source: { expect: 'stated' },
    });
    expect((await suite('show', 'stock')).json.verdict).toMatchObject({ result: 'VERIFIED', oracle: 'asserted' });
    expect([(await suite('lint')).json.findings, kept()]).toEqual([[], before]);
  });

  test('leaves a patch that is wrong, and a case that is not named', async () => {
    const { root, suite } = await project();
    const hiding = (code) => code.replace('report.shelves.reduce', '(report.shelves ?? []).reduce');
    await storeFix(root, 'stock', { 'repro/app/stock.mjs': hiding });
    await storeFix(root, 'report', { 'repro/app/report.js': REPORT_FIX['report.js'] });
    const records = () => ['stock', 'report'].map((id) => read(root, CASES, id, 'case.json'));
    const before = records();
    const { exit, json } = await suite('check', 'stock', '--accept');
    expect([exit, json.cases[0].verdict.result, records()]).toEqual([1, 'FAILED_POST', before]);
  });

  test.each([
    ['stock', { 'stock.mjs': deliberate(CODE) }, BUILDING],
    ['report', { ...REPORT, 'report.js': REPORT_FIX['report.js'](REPORT['report.js']) }, 'nobody'],
  ])('with --source, states what your code does for %s, and then holds it to that', async (id, files, word) => {
    const { root, suite } = await project();
    write(join(root, 'tree'), files);
    await suite('expect', id, 'unpatched');
    const unproven = await suite('check', id, '--source', 'tree');
    const [{ reason, next }] = unproven.json.cases;
    expect([unproven.exit, reason, next]).toEqual([
      1,
      expect.stringMatching(/^Nothing shows that it is fixed/),
      `faultcase suite check ${id} --accept --source tree`,
    ]);
    expect(outcome(await suite(...next.split(' ').slice(2)))).toEqual([0, `${id}: passed fixed`]);
    // The stored bundle still has the bug, and no patch.
    expect((await suite('check', id)).json.cases[0]).toMatchObject({
      status: 'passed',
      verdict: { result: 'FAILED_NO_PATCH' },
    });

    write(join(root, 'tree'), { [Object.keys(files).at(-1)]: (text) => text.replace(word, 'other') });
    const changed = await suite('check', id, '--source', 'tree', '--accept');
    expect([changed.exit, changed.json.cases[0].verdict.result]).toEqual([1, 'FAILED_POST']);
  });

  test('with --source, states nothing that would fail the stored patch', async () => {
    const { root, suite } = await project();
    await storeFix(root, 'report', { 'repro/app/report.js': REPORT_FIX['report.js'] });
    const other = REPORT['report.js'].replace('customer.name', "customer?.name ?? 'a guest'");
    write(join(root, 'tree'), { ...REPORT, 'report.js': other });
    const before = read(root, CASES, 'report/case.json');
    const { exit, stderr } = await suite('check', 'report', '--source', 'tree', '--accept');
    expect([exit, read(root, CASES, 'report/case.json')]).toEqual([1, before]);
    expect(stderr).toContain('report was left as it was.');
  });
});
