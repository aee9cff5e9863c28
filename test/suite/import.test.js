import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { sha256, treeOf } from '../../src/bundle/tree.ts';
import { ContentError } from '../../src/core/errors.ts';
import { checkEntropyCase, readEntropyPack } from '../../src/suite/import/entropy-loop.ts';
import { checkFailpack, hashMatching } from '../../src/suite/import/failpack-checks.ts';
import { quick } from '../capture/support.js';
import { editJson, file, folder, PROJECT, write } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { CASES, rows, suiteIn } from './support.js';

const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const calls = (name, id) => ({ type: 'assistant', message: { content: [{ type: 'tool_use', id, name, input: {} }] } });
const PACK = {
  'meta.json': JSON.stringify({ id: 'no-deploy', status: 'golden', schema_version: 1, event_count: 6 }),
  'transcript.jsonl': jsonl(
    ...[calls('Bash', 'a'), { type: 'tool_result', tool_use_id: 'a', content: 'built 3 pages' }],
    ...[calls('shell', 'b'), { type: 'tool_result', tool_use_id: 'b', content: [{ text: 'upload failed' }] }],
    ...[calls('WebFetch', 'c'), { type: 'tool_result', tool_use_id: 'c', content: 'no', permission: 'deny' }],
  ),
  'artifacts/exit_code.txt': '7\n',
  'artifacts/error.txt': 'upload\r\nfailed',
  'artifacts/files/a.txt': 'one\n',
  'artifacts/files/lib/b.txt': 'two\n',
  'assertions.yaml': `version: 1
exit_code: 7
min_events: 6
fingerprints:
- {path: artifacts/files/a.txt, sha256: ${sha256('one\n')}}
glob_fingerprint: {pattern: artifacts/files/**, sha256: 75f11053eecc4f653ae4a3564abc89dfbecf306c987a6e98ccdc844ecd677d28, file_count: 2}
substrings:
- {path: artifacts/error.txt, contains: "upload\\nfailed"}
tool_denied_contains: Fetch
bash_output_contains:
- built
- {contains: upload, match: last}
`,
};
const GUARD = {
  name: 'invoices',
  policy: { require_non_empty: true, required_terms: ['total'], expect_json: true, max_length: 16 },
  cases: ['inv 1', 'inv-2'].map((name) => ({ name, instruction: 'Give it', expected_rule: 'x', failure_reason: 'y' })),
  outputs: { 'inv 1': '{"total": 5}' },
};

async function tarOf(entries) {
  const tar = pack();
  for (const [name, content, more] of entries) tar.entry({ name, ...more }, content);
  tar.finalize();
  return buffer(tar);
}

describe("failpack's checks", () => {
  const edit = (path, from, to) => ({ [path]: PACK[path].replace(from, to) });
  test.each([
    [{}, 'pass 8 checks.'],
    [edit('artifacts/exit_code.txt', '7', '0'), ': exit_code'],
    [edit('meta.json', '6', '5'), ': min_events'],
    [
      edit('artifacts/files/a.txt', '\n', '\r\n'),
      'fingerprint:artifacts/files/a.txt, glob_fingerprint:artifacts/files/**',
    ],
    [{ 'artifacts/files/.more': '' }, ': glob_fingerprint:artifacts/files/**'],
    [edit('artifacts/error.txt', 'upload', 'Upload'), ': substring:artifacts/error.txt'],
    [edit('transcript.jsonl', '"deny"', '"allow"'), ': tool_denied_contains:Fetch'],
    [edit('transcript.jsonl', '"no","permission":"deny"', '"Permission denied"'), 'pass 8 checks.'],
    [edit('transcript.jsonl', '"shell"', '"Read"'), ': bash_output_contains:upload'],
    [{ 'assertions.yaml': 'pack_id: x' }, 'has no checks.'],
  ])('after %j: %s', async (changes, ending) => {
    const { status, reason } = await checkFailpack(treeOf({ ...PACK, ...changes }));
    expect([status, reason.slice(-ending.length)]).toEqual([ending.startsWith('pass') ? 'passed' : 'failed', ending]);
  });

  test.each([
    ['*.txt', 4],
    ['artifacts/files/?.txt', 1],
    ['artifacts/files/[!a]*', 1],
    ['{meta}.json', 0],
    ['[', 0],
  ])('the pattern %s matches %i', (pattern, count) => expect(hashMatching(treeOf(PACK), pattern).count).toBe(count));

  test('give a result or name the file, whatever the assertions are', () =>
    holds(
      soup(...PACK['assertions.yaml'].split(/(?<=\n)/), '- ', ': ', '*a', '&a ', '[z-a]', 'other: 1\n', '!!set '),
      async (yaml) => {
        const result = await checkFailpack(treeOf({ ...PACK, 'assertions.yaml': yaml })).catch((error) => error);
        expect(result instanceof ContentError ? result.message : result.status).toMatch(
          /^(assertions.yaml: |passed$|failed$)/,
        );
      },
    ));
});

test.each([
  ['{"total": NaN}', 'meets'],
  [`"total${'😀'.repeat(9)}"`, 'meets'],
  [' \n\u00a0', 'non_empty_output'],
  ['{"Total": 5', 'contains_required_terms'],
  ['```\n"total"\n```', 'valid_json_when_expected'],
  ['{"total": -NaN}', 'valid_json_when_expected'],
  ['{"total": 500000}', 'max_length'],
])("entropy-loop's policy on %j: %s", async (output, rule) => {
  const [{ files }] = readEntropyPack('p', JSON.stringify({ ...GUARD, outputs: { 'inv 1': output } }));
  expect((await checkEntropyCase(files)).reason).toContain(rule);
});

describe.concurrent('suite import', () => {
  test('takes an export and a pack, which pass until they are altered', async () => {
    const root = folder({ 'guard.json': GUARD });
    const suite = suiteIn(root);
    const entries = [
      ['failpack-manifest.json', '{}'],
      ...Object.entries(PACK).map(([name, text]) => [`no-deploy/${name}`, text]),
    ];
    const imported = await suite('import', file('no-deploy.tgz', gzipSync(await tarOf(entries))), 'guard.json');
    const [, spaced] = imported.json.cases.map(({ id }) => id);
    expect([imported.exit, rows(imported.json)]).toEqual([
      0,
      ['no-deploy: passed', `${spaced}: passed`, 'inv-2: skipped'],
    ]);
    expect((await suite('import', folder(PACK))).exit).toBe(0);
    const case_results = [{ case: 'inv 1', status: 'failed', message: 'was prose' }];
    const first = await suite('check', '--baseline', file('old.json', { cases: 1, case_results }));
    expect([first.exit, rows(first.json)[0]]).toEqual([0, `${spaced}: passed fixed`]);

    write(join(root, CASES), {
      'no-deploy/assertions.yaml': 'exit_code: 7',
      [`${spaced}/pack.json`]: editJson(({ outputs }) => Object.assign(outputs, { 'inv 1': 'prose' })),
    });
    expect((await suite('check')).json.cases.filter(({ trips }) => trips).map(({ reason }) => reason)).toEqual([
      'Its stored output fails contains_required_terms.',
      expect.stringMatching(/was changed or lost/),
    ]);
    expect((await suite('import', folder({ ...PACK, 'artifacts/exit_code.txt': '0' }))).json.error.hint).toMatch(
      /--force/,
    );
    expect((await suite('import', folder({ ...PACK, 'artifacts/exit_code.txt': '0' }), '--force')).exit).toBe(1);
  });

  test.each([
    ['a path that escapes', () => tarOf([['../meta.json', '{}']]), /leads out of the archive/],
    ['a link', () => tarOf([['p/meta.json', undefined, { type: 'symlink', linkname: '/etc/passwd' }]]), /a link/],
    ['a cut archive', async () => gzipSync(await tarOf(Object.entries(PACK))).subarray(0, 300), /not a whole tar/],
    ['a report', () => ({ cases: 0, case_results: [] }), /is a report, not a pack/],
    ['a later schema', () => ({ ...GUARD, schema_version: '2' }), /schema_version/],
  ])('refuses %s, and adds nothing', async (_, content, message) => {
    const root = folder();
    const { exit, json } = await suiteIn(root)('import', file('good.json', GUARD), file('given', await content()));
    expect([exit, json.error.message, readdirSync(root)]).toEqual([2, expect.stringMatching(message), []]);
  });

  test('makes a bundle of a FailTrace bundle, unless it was altered or does not reproduce', async () => {
    const failtrace = (config, changes = {}) => {
      const common = {
        schemaVersion: 2,
        sourceRunId: 'run-1',
        repeat: 2,
        input: { path: 'input/rows.json', kind: 'file' },
      };
      const files = {
        'repro.json': JSON.stringify({ ...common, command: 'node', args: ['sum.js', '{input}'], ...config }),
        'source/sum.js': "console.log('Sum: ' + require(process.argv[2]).reduce((a, b) => a + b), process.env.UNIT);",
        'input/rows.json': '[1, "2"]',
      };
      const listed = Object.entries(files).map(([path, text]) => ({ path, sha256: sha256(text) }));
      return folder({ ...files, 'manifest.json': { schemaVersion: 1, files: listed }, ...changes });
    };
    const config = {
      predicate: { kind: 'stdout_regex', pattern: '^sum: 12 kg', flags: 'i' },
      environment: { UNIT: 'kg', X: null },
    };
    const root = folder();
    const suite = suiteIn(root);
    const reason = async (source) => (await suite('import', source, ...quick())).json.cases[0].reason;
    expect(await reason(failtrace(config, { 'input/rows.json': '[12]' }))).toMatch(
      /not added. input\/rows.json: is missing, or/,
    );
    expect(await reason(failtrace({}))).toMatch(/held in none of 2 runs. The last exited 0/);
    expect(await reason(failtrace({ requiredEnvironment: [{ key: 'TOKEN', state: 'set' }] }))).toMatch(
      /needs the variable TOKEN/,
    );
    expect(await reason(failtrace(config))).toMatch(/reproduced in 2 of 2 runs/);
    const mended = folder({
      'sum.js': "console.log('Sum: ' + require(process.argv[2]).reduce((a, b) => a + +b), process.env.UNIT);",
    });
    const { json } = await suite('check', '--source', mended, '--accept');
    expect([rows(json), json.cases[0].reason]).toEqual([
      ['failtrace-run-1: failed fixed'],
      'It is known to be open, and now passes.',
    ]);
  });

  // The peers' own files are not ours to ship.
  const samples = join(PROJECT, '../shared/samples');
  for (const at of existsSync(samples) ? [samples] : []) {
    test("takes the peers' own packs and reports", async () => {
      const suite = suiteIn(folder());
      await suite('import', join(at, 'failpack'), join(at, 'entropy-loop/json_agent_guard.pack.json'));
      expect((await suite('check')).json.counts).toMatchObject({ passed: 5, failed: 0 });
      const [now, before] = ['current', 'baseline'].map((name) =>
        join(at, `entropy-loop/${name}_regression_report.json`),
      );
      const { json } = await suite('merge', now, '--baseline', before);
      expect(json.cases.map(({ change }) => change)).toEqual(['newly_failing', 'fixed', 'unchanged']);
    });
  }
});
