import { readdirSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { sameBug } from '../../src/signature/same-bug.ts';
import { matchSuite } from '../../src/suite/match.ts';
import { file, fixture, folder } from '../support/files.js';
import { trace } from '../support/tickets.js';
import { suiteIn } from './support.js';

function projectOf(signatures) {
  const common = { format_version: 1, kind: 'bundle', added: '2026-01-01', expect: 'patched', sha256: '0'.repeat(64) };
  const cases = Object.entries(signatures).map(([id, signature]) => [
    `.faultcase/suite/cases/${id}/case.json`,
    { ...common, key: id, title: `\u001b[2J${id}`, signature },
  ]);
  return folder({ '.faultcase/suite/suite.json': { format_version: 1 }, ...Object.fromEntries(cases) });
}

const log = (message, ...frames) => file('error.log', trace(message, ...frames));
const signatureOf = async (...lines) => (await readLogFailure(log(...lines), {})).signature;
const READING = (name) => `TypeError: Cannot read properties of undefined (reading '${name}')`;

let suite;
beforeAll(async () => {
  suite = suiteIn(
    projectOf({
      same: await signatureOf(READING('map'), 'list src/orders.js:3', 'main src/app.js:9'),
      elsewhere: await signatureOf(READING('map'), 'draw src/chart.js:3'),
      nearby: await signatureOf(READING('length'), 'list src/orders.js:4', 'main src/app.js:9'),
      unrelated: await signatureOf('TypeError: fetch failed', 'sync src/sync.js:1'),
    }),
  );
});

test('ranks the same bug first, and says how the near ones differ', async () => {
  const path = log(READING('map'), 'list dist/orders.js:31', 'main dist/app.js:2');
  const { exit, json } = await suite('match', path);
  expect([exit, json.matches.map(({ id, same_bug }) => `${id} ${same_bug}`)]).toEqual([
    0,
    ['same true', 'nearby false', 'elsewhere false'],
  ]);
  const { stdout } = await suite.text('match', path);
  expect(stdout).toMatch(/^SEEN .*\n1 of 4 cases is the same bug\.[\s\S]*nearby.*\n.*\n +differs message/);
  expect(stdout).not.toContain('\u001b');
});

test('knows a bug in a bundled file, and tells it from another field of its function', async () => {
  const pair = (name) => fixture('pairs', `row-${name}.log`);
  const known = async (name) => (await readLogFailure(pair(name), {})).signature;
  const root = projectOf({ customer: await known('customer-report'), plan: await known('plan') });
  expect((await matchSuite(pair('customer-esbuild'), { suite: `${root}/.faultcase/suite` })).matches).toMatchObject([
    { id: 'customer', same_bug: true, confidence: 'high' },
    { id: 'plan', same_bug: false, confidence: 'high' },
  ]);
});

test('is exit 1 for a new failure, and 3 for none', async () => {
  expect(await suite('match', log('RangeError: too far', 'go src/x.js:1'))).toMatchObject({
    exit: 1,
    json: { matches: [] },
  });
  expect((await suite('match', file('quiet.log', 'all is well\n'))).exit).toBe(3);
});

test('finds every case that `compare` would, whatever its pattern', async () => {
  const logs = ['tickets', 'reports'].flatMap((kind) =>
    readdirSync(fixture(kind), { withFileTypes: true }).flatMap((each) =>
      each.isDirectory() ? fixture(kind, each.name, 'input') : [],
    ),
  );
  const odd = [
    'colou?r is off',
    'shade|color',
    '(?i)COLOR',
    'col\\x6fr',
    'colors* is',
    '^the (?:dark )?color',
    'col{1,2}or',
  ];
  logs.push(log('Error: the color is off', 'paint src/a.js:1'));
  const found = (await Promise.all(logs.map(async (path) => ({ path, ...(await readLogFailure(path, {})) })))).filter(
    ({ failure }) => failure,
  );
  const signatures = [
    ...found.map(({ signature }) => signature),
    ...odd.map((message_regex) => ({ comparator_version: 3, exception_type: 'Error', message_regex, top_frames: [] })),
  ];
  const root = projectOf(Object.fromEntries(signatures.map((each, i) => [`c${i}`, each])));
  expect(found.length).toBeGreaterThan(10);
  for (const { path, failure, signature } of found) {
    const { matches } = await matchSuite(path, { suite: `${root}/.faultcase/suite` });
    const wanted = signatures.flatMap((each, i) => (sameBug(each, failure, signature.site).matches ? `c${i}` : []));
    expect(matches.flatMap(({ id, same_bug }) => (same_bug ? id : [])).sort()).toEqual(wanted.sort());
  }
});
